"""The SQLite file: its connection, its transactions and its version."""

import shutil
import threading
import unicodedata
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from json import dumps
from pathlib import Path
from typing import Any, BinaryIO

from sqlalchemy import Connection, StaticPool, create_engine, event, exc
from sqlcipher3 import dbapi2

from bingli.annotation.language import N_, _
from bingli.annotation.problems import Problem, reading
from bingli.core.store.changes import Changes

APPLICATION_ID = int.from_bytes(b"BnLi")
REVISION = "0002"
PAGE = 4096
MIGRATIONS = Path(__file__).parent / "migrations"

_DAMAGED, _NO_PROJECT = N_("it is damaged"), N_("it is damaged, or not a Bingli project")
# SQLite's words for what the environment did. Any other database error is a fault of ours.
_ENVIRONMENT = {
    "disk is full": N_("the disk is full"),
    "readonly database": N_("it is read-only"),
    "database is locked": N_("another program is using it"),
    "disk I/O error": N_("the disk or the network drive failed"),
    "unable to open": N_("it cannot be opened"),
    "malformed": _DAMAGED,
    "not a database": _NO_PROJECT,
}


class Damaged(Problem):
    """A backup may help."""


class Locked(Problem):
    """The password is missing or wrong."""


def is_encrypted(path: Path) -> bool:
    """Such a file has no header, only whole pages of noise."""
    with reading(path), path.open("rb") as file:
        head = file.read(PAGE)
        return path.stat().st_size % PAGE == 0 and len(zlib.compress(head)) > len(head) == PAGE


def _quoted(password: str) -> str:
    """With a mark in front, since SQLCipher takes x'…' for a raw key."""
    return "'p" + unicodedata.normalize("NFC", password).replace("'", "''") + "'"


class Database:
    """One connection, which threads take in turn. Every transaction must therefore be short."""

    def __init__(self, path: Path, shown_as: Path | None = None, password: str = "") -> None:
        self.path, self.password = path, password
        self._shown = shown_as or path
        self._turn = threading.Lock()
        self._changes = 0
        self._queue = threading.Lock()
        self.listeners: list[Callable[[Changes], None]] = []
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
        return connection

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        # The queue lets a waiting label in before a busy import can take its next turn.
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
        return Damaged(message) if cause in (_DAMAGED, _NO_PROJECT) else Problem(message)

    def revision(self) -> str:
        with self.transaction() as connection:
            if connection.exec_driver_sql("PRAGMA application_id").scalar() != APPLICATION_ID:
                raise self._unusable(_NO_PROJECT)
            found = connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
        if str(found) > REVISION:
            raise Problem(_("{path} was made by a newer Bingli. Please upgrade.", path=self.path))
        return str(found)

    def migrate(self) -> None:
        """With foreign keys off, or rebuilding a table would cascade and delete the spans."""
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
        """Read every page."""
        with self.transaction() as connection:
            if connection.exec_driver_sql("PRAGMA quick_check(1)").scalar() != "ok":
                raise self._unusable(_DAMAGED)

    def copy_to(self, target: BinaryIO) -> bool:
        """The file's bytes, while others go on writing. False if one did, which spoils the copy."""
        # Closing any handle drops the process's POSIX locks, so that waits for its turn too.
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
        """The same content under another password, or with "" none."""
        with self.transaction() as connection:
            key = _quoted(password) if password else "''"
            connection.exec_driver_sql(f"ATTACH ? AS copy KEY {key}", (str(target),))
            connection.exec_driver_sql("SELECT sqlcipher_export('copy')")
            connection.exec_driver_sql(f"PRAGMA copy.application_id={APPLICATION_ID}")
        self.close()

    def close(self) -> None:
        with self._turn:
            self._engine.dispose()
