"""Reads and writes a project's settings, by name."""

from typing import Any

from sqlalchemy import Connection, select
from sqlalchemy.dialects.sqlite import insert

from bingli.core.store.tables import settings


def read(connection: Connection, name: str, default: Any = None) -> Any:
    row = connection.execute(select(settings.c.value).where(settings.c.name == name)).first()
    return row.value if row else default


def write(connection: Connection, name: str, value: object) -> None:
    added = insert(settings).values(name=name, value=value)
    connection.execute(
        added.on_conflict_do_update(index_elements=["name"], set_={"value": added.excluded.value})
    )
