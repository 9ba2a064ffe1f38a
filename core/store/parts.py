"""Which part of the corpus each patient is in: train, dev or test."""

from collections.abc import Mapping
from enum import StrEnum

from sqlalchemy import bindparam, select, update

from bingli.annotation.language import N_
from bingli.core.store import history
from bingli.core.store.database import Database
from bingli.core.store.tables import records


class Part(StrEnum):
    """A part of a split corpus."""

    TRAIN = "train"
    DEV = "dev"
    TEST = "test"


PART_NAMES = {Part.TRAIN: N_("Training set"), Part.DEV: N_("Dev set"), Part.TEST: N_("Test set")}


class Parts:
    """The stored parts of a project's records. A record's part never changes."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def read(self) -> dict[int, Part]:
        """Each record that has a part. It is empty until the corpus is first split."""
        query = select(records.c.id, records.c.part).where(records.c.part.is_not(None))
        with self._database.transaction() as connection:
            return {id_: Part(part) for id_, part in connection.execute(query)}

    def add(self, parts: Mapping[int, Part]) -> None:
        its = (records.c.id == bindparam("of")) & records.c.part.is_(None)
        rows = [{"of": id_, "part": part.value} for id_, part in parts.items()]
        if rows:
            with self._database.transaction() as connection:
                connection.execute(update(records).where(its), rows)
                history.audit(connection, "split", records=len(rows))
