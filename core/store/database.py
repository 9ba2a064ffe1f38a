"""The SQLite file: its connection, its transactions and its version."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from json import dumps
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, StaticPool, create_engine, event, exc
from sqlcipher3 import dbapi2

from bingli.annotation.language import N_, _
from bingli.annotation.problems import Problem

APPLICATION_ID = int.from_bytes(b"BnLi")
REVISION = "0001"
MIGRATIONS = Path(__file__).parent / "migrations"

# SQLite's words for what the environment did. Any other database error is a fault of ours.
_ENVIRONMENT = {
    "disk is full": N_("the disk is full"),
    "readonly database": N_("it is read-only"),
    "database is locked": N_("another program is using it"),
    "disk I/O error": N_("the disk or the network drive failed"),
    "unable to open": N_("it cannot be opened"),
    "malformed": N_("it is damaged"),
    "not a database": N_("it is damaged, or not a Bingli project"),
}


class Database:
    """One connection, which threads take in turn. Every transaction must therefore be short."""

    def __init__(self, path: Path, shown_as: Path | None = None) -> None:
        self.path = path
        self._shown = shown_as or path
        self._turn = threading.Lock()
        self._queue = threading.Lock()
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
        except exc.DBAPIError as error:
            for words, cause in _ENVIRONMENT.items():
                if words in str(error.orig):
                    raise self._unusable(_(cause)) from error
            raise
        finally:
            self._turn.release()

    def _unusable(self, cause: str) -> Problem:
        return Problem(_("Cannot use the project {path}: {cause}.", path=self._shown, cause=cause))

    def revision(self) -> str:
        with self.transaction() as connection:
            if connection.exec_driver_sql("PRAGMA application_id").scalar() != APPLICATION_ID:
                raise self._unusable(_("it is damaged, or not a Bingli project"))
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
                    raise self._unusable(_("it is damaged"))
        finally:
            driver.execute("PRAGMA foreign_keys=ON")

    def close(self) -> None:
        with self._turn:
            self._engine.dispose()
