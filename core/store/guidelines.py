"""The versions of the guideline. Each change to its text or to what is labelled adds one."""

from dataclasses import dataclass

from sqlalchemy import Connection, delete, insert, select, update

from bingli.annotation.schema import Schema
from bingli.core.store import schemas
from bingli.core.store.database import Database
from bingli.core.store.tables import guidelines, history, now

Name = tuple[str, str]
"""Something to label: "type", "attribute", "relation" or "label", and its name."""


@dataclass(frozen=True)
class Guideline:
    """One version of the guideline, with the names of all that could then be labelled."""

    number: int
    created: str
    text: str
    names: tuple[Name, ...]
    note: str = ""
    """What the lead tells annotators about this version."""


class Guidelines:
    """The versions of one project's guideline."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def versions(self) -> list[Guideline]:
        """The oldest comes first, and the last is the one in force."""
        with self._database.transaction() as connection:
            return _with_current(connection, _stored(connection))

    def set_note(self, number: int, note: str) -> None:
        with self._database.transaction() as connection:
            keep_current(connection)
            chosen = update(guidelines).where(guidelines.c.id == number)
            connection.execute(chosen.values(note=note))


def keep_current(connection: Connection) -> int:
    """Store the guideline that is in force if it is new, and give its number."""
    stored = _stored(connection)
    current = _with_current(connection, stored)[-1]
    if current not in stored:
        added = insert(guidelines).values(id=current.number, text=current.text, names=current.names)
        connection.execute(added)
    return current.number


def change_schema(connection: Connection, snapshot: schemas.Snapshot) -> None:
    """Change the schema, and keep the guideline as it was and as it becomes."""
    keep_current(connection)
    schemas.restore(connection, snapshot)
    keep_current(connection)


def step_schema(connection: Connection, snapshot: schemas.Snapshot, note: str) -> str:
    """Undo or redo a change to the schema.

    If that restores the previous version and no task was given the latest one, the latest is
    removed. Its note is returned, and must be passed as `note` when the step is reversed.
    """
    latest = keep_current(connection)
    schemas.restore(connection, snapshot)
    stored = _stored(connection)
    earlier = stored[:-1]
    if _with_current(connection, earlier) == earlier and _last_handed_out(connection) < latest:
        connection.execute(delete(guidelines).where(guidelines.c.id == latest))
        return stored[-1].note
    if (number := keep_current(connection)) > latest:
        connection.execute(update(guidelines).where(guidelines.c.id == number).values(note=note))
    return ""


def _last_handed_out(connection: Connection) -> int:
    """The version that the most recent task was given. Tasks of format 0001 have version 1."""
    query = select(history.c.details).where(history.c.action == "hand out")
    details = connection.execute(query.order_by(history.c.id.desc()).limit(1)).scalar() or {}
    return int(details.get("guideline", 1))


def _stored(connection: Connection) -> list[Guideline]:
    return [
        Guideline(row.id, row.created, row.text, tuple(map(tuple, row.names)), row.note)
        for row in connection.execute(select(guidelines).order_by(guidelines.c.id))
    ]


def _with_current(connection: Connection, stored: list[Guideline]) -> list[Guideline]:
    """Add the current version if it is not stored yet, as in a new project or after an import."""
    schema = schemas.read(connection)
    names = _names(schema)
    if stored and (stored[-1].text, set(stored[-1].names)) == (schema.guideline, set(names)):
        return stored
    return [*stored, Guideline(len(stored) + 1, now(), schema.guideline, names)]


def _names(schema: Schema) -> tuple[Name, ...]:
    names = [("type", name) for name in schema.names]
    names += [("relation", each.name) for each in schema.relations]
    for kind, defined in (("attribute", schema.attributes), ("label", schema.labels)):
        for each in defined:
            values = [f"{each.name} = {value.name}" for value in each.values]
            names += [(kind, name) for name in values or [each.name]]
    return tuple(names)
