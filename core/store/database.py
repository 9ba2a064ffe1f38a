"""The SQLite file: its connection, its transactions and its version."""

import shutil
import threading
import unicodedata
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from json import JSONDecodeError, dumps, loads
from pathlib import Path
from typing import Any, BinaryIO

from sqlalchemy import Connection, StaticPool, create_engine, event, exc
from sqlcipher3 import dbapi2

from bingli.annotation.language import N_, _
from bingli.annotation.problems import Problem, reading
from bingli.core.store.changes import Changes
from bingli.core.store.tables import checksum

APPLICATION_ID = int.from_bytes(b"BnLi")
REVISION = "0002"
PAGE = 4096
MIGRATIONS = Path(__file__).parent / "migrations"

_DAMAGED, _NO_PROJECT = N_("it is damaged"), N_("it is damaged, or not a Bingli project")
# SQLite's messages for failures of the disk or the file. Any other database error is a bug.
_ENVIRONMENT = {
    "disk is full": N_("the disk is full"),
    "readonly database": N_("it is read-only"),
    "database is locked": N_("another program is using it"),
    "disk I/O error": N_("the disk or the network drive failed"),
    "unable to open": N_("it cannot be opened"),
    "malformed": _DAMAGED,
    "Could not decode": _DAMAGED,
    "not a database": _NO_PROJECT,
}


class Damaged(Problem):
    """The project's file is damaged. A backup may help."""


class WrongChecksum(Exception):
    """A note is not the one that was stored. The transaction turns this into `Damaged`."""


class Locked(Problem):
    """The password is missing or wrong."""


def is_encrypted(path: Path) -> bool:
    """An encrypted file has no header, only whole pages of noise."""
    with reading(path), path.open("rb") as file:
        head = file.read(PAGE)
        return path.stat().st_size % PAGE == 0 and len(zlib.compress(head)) > len(head) == PAGE


def _checksum_in_sql(text: str | bytes) -> int:
    """Damaged text is not valid UTF-8, so `verify` passes it as bytes."""
    return checksum(text) if isinstance(text, str) else zlib.crc32(text)


def _quoted(password: str) -> str:
    """The password as an SQL string, after a letter, since SQLCipher takes x'…' for a raw key."""
    return "'p" + unicodedata.normalize("NFC", password).replace("'", "''") + "'"


def text_columns(connection: Connection) -> list[tuple[str, str, bool]]:
    """Each table and column of the file that can hold text, and whether it holds JSON."""
    rows = connection.exec_driver_sql(
        "SELECT tables.name, columns.name, columns.type = 'JSON' "
        "FROM sqlite_master AS tables, pragma_table_info(tables.name) AS columns "
        "WHERE tables.type = 'table' AND tables.name NOT LIKE 'sqlite%' "
        "AND columns.type NOT IN ('INTEGER', 'BOOLEAN', 'FLOAT')"
    )
    return [(table, column, bool(is_json)) for table, column, is_json in rows]


def has_checksums(connection: Connection) -> bool:
    """A backup in the first format has none."""
    query = "SELECT 1 FROM pragma_table_info('records') WHERE name = 'checksum'"
    return connection.exec_driver_sql(query).first() is not None


def _read_column(connection: Connection, table: str, column: str, *, is_json: bool) -> None:
    """Reading raises an error for text that is not UTF-8, and for JSON that is not JSON."""
    values = f'SELECT CAST("{column}" AS TEXT) FROM "{table}" WHERE "{column}" != \'\''
    for _some in connection.exec_driver_sql(values).partitions(1000):
        pass
    if is_json:
        # SQLite rejects NaN, which Python writes and reads, so Python checks what SQLite rejects.
        for (value,) in connection.exec_driver_sql(f'{values} AND NOT json_valid("{column}")'):
            loads(value)


class Database:
    """One connection, which threads take in turn. Every transaction must therefore be short."""

    def __init__(self, path: Path, shown_as: Path | None = None, password: str = "") -> None:
        self.path, self.password = path, password
        self._shown = shown_as or path
        self._turn = threading.Lock()
        self._changes = 0
        self._queue = threading.Lock()
        self.listeners: list[Callable[[Changes], None]] = []
        self.damage_listeners: list[Callable[[str], None]] = []
        """Each is called with the message, on the thread that met the damage."""
        self.backup_lock = threading.Lock()
        """Held while a backup is made or cleaned, so that erased text cannot slip into one."""
        self._engine = create_engine(
            "sqlite://",
            module=dbapi2,
            creator=self._connect,
            poolclass=StaticPool,
            json_serializer=partial(dumps, ensure_ascii=False),
            # An error's text would otherwise quote patients' notes.
            hide_parameters=True,
        )
        event.listen(self._engine, "begin", lambda connection: connection.exec_driver_sql("BEGIN"))

    def _connect(self) -> Any:
        connection = dbapi2.connect(str(self.path), isolation_level=None, check_same_thread=False)
        try:
            self._configure(connection)
        except dbapi2.Error:
            # Windows cannot remove or replace a damaged file while it is open.
            connection.close()
            raise
        return connection

    def _configure(self, connection: Any) -> None:
        if self.password:
            # SQLCipher would print each failure to decrypt.
            connection.execute("PRAGMA cipher_log_level=NONE")
            connection.execute(f"PRAGMA key={_quoted(self.password)}")
        # The rollback journal stays: WAL keeps commits in a side file, and fails on shares.
        for setting in (
            "foreign_keys=ON",
            "synchronous=FULL",
            "secure_delete=ON",
            "temp_store=MEMORY",
        ):
            connection.execute(f"PRAGMA {setting}")
        connection.create_function("checksum", 1, _checksum_in_sql)

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        # The queue lets a waiting edit go first, before a busy import takes the lock again.
        with self._queue:
            self._turn.acquire()
        try:
            with self._engine.begin() as connection:
                yield connection
                self._changes = connection.connection.total_changes
        except exc.DBAPIError as error:
            for words, cause in _ENVIRONMENT.items():
                if words in str(error.orig):
                    raise self._unusable(cause) from error
            raise
        except (JSONDecodeError, UnicodeDecodeError, WrongChecksum) as error:
            raise self._unusable(_DAMAGED) from error
        finally:
            self._turn.release()

    def announce(self, changes: Changes) -> Changes:
        """Tell the listeners of a write that has been committed. They run on this thread."""
        for listener in list(self.listeners):
            listener(changes)
        return changes

    def _unusable(self, cause: str) -> Problem:
        if cause == _NO_PROJECT and is_encrypted(self.path):
            if self.password:
                return Locked(_("That is not the password of {path}.", path=self._shown))
            return Locked(_("{path} is protected by a password.", path=self._shown))
        message = _("Cannot use the project {path}: {cause}.", path=self._shown, cause=_(cause))
        if cause not in (_DAMAGED, _NO_PROJECT):
            return Problem(message)
        for listener in list(self.damage_listeners):
            listener(message)
        return Damaged(message)

    def revision(self) -> str:
        with self.transaction() as connection:
            if connection.exec_driver_sql("PRAGMA application_id").scalar() != APPLICATION_ID:
                raise self._unusable(_NO_PROJECT)
            found = connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
        if str(found) > REVISION:
            raise Problem(_("{path} was made by a newer Bingli. Please upgrade.", path=self.path))
        return str(found)

    def migrate(self) -> None:
        """Upgrade the tables. Foreign keys are off, or rebuilding a table would delete spans."""
        from alembic import command
        from alembic.config import Config

        with self.transaction() as connection:
            driver: Any = connection.connection.driver_connection
        driver.execute("PRAGMA foreign_keys=OFF")
        try:
            with self.transaction() as connection:
                config = Config(attributes={"connection": connection})
                config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
                command.upgrade(config, "head")
                connection.exec_driver_sql(f"PRAGMA application_id={APPLICATION_ID}")
                if connection.exec_driver_sql("PRAGMA foreign_key_check").first():
                    raise self._unusable(_DAMAGED)
        finally:
            driver.execute("PRAGMA foreign_keys=ON")

    def verify(self) -> None:
        """Read every page, every text and every JSON value."""
        with self.transaction() as connection:
            if connection.exec_driver_sql("PRAGMA quick_check(1)").scalar() != "ok":
                raise self._unusable(_DAMAGED)
            for table, column, is_json in text_columns(connection):
                _read_column(connection, table, column, is_json=is_json)
            changed = "SELECT 1 FROM records WHERE checksum != checksum(CAST(text AS BLOB))"
            if has_checksums(connection) and connection.exec_driver_sql(changed).first():
                raise WrongChecksum

    def compact(self) -> None:
        """Rewrite the file. SQLite overwrites deleted rows, but not old copies of moved ones."""
        # SQLCipher does not promise to encrypt temporary files.
        store = "MEMORY" if self.password else "FILE"
        with self.transaction() as connection:
            # VACUUM cannot run inside a transaction.
            steps = ("COMMIT", f"PRAGMA temp_store={store}", "VACUUM", "PRAGMA temp_store=MEMORY")
            for statement in steps:
                connection.exec_driver_sql(statement)

    def copy_to(self, target: BinaryIO) -> bool:
        """Copy the file without blocking other threads. Return False if one wrote meanwhile."""
        # Closing any handle drops the process's POSIX locks, so it must not happen in a
        # transaction.
        with self._turn:
            source = self.path.open("rb")
            before = self._changes
        try:
            shutil.copyfileobj(source, target, 2**22)
        finally:
            with self._turn:
                source.close()
                unchanged = self._changes == before
        return unchanged

    def export_to(self, target: Path, password: str) -> None:
        """Write the same content under another password, or under none if it is ""."""
        with self.transaction() as connection:
            key = _quoted(password) if password else "''"
            connection.exec_driver_sql(f"ATTACH ? AS copy KEY {key}", (str(target),))
            connection.exec_driver_sql("SELECT sqlcipher_export('copy')")
            connection.exec_driver_sql(f"PRAGMA copy.application_id={APPLICATION_ID}")
        self.close()

    def close(self) -> None:
        with self._turn:
            self._engine.dispose()
