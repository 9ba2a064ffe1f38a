"""Entity types in the store."""

from collections.abc import Iterable
from dataclasses import asdict, replace

from sqlalchemy import Connection, func, insert, select, update

from bingli.annotation.schema import EntityType, Schema
from bingli.core.store.tables import entity_types, project


def read(connection: Connection, *, offered: bool = True) -> Schema:
    """The types offered for labelling, or those and the ones that only predictions have."""
    query = select(entity_types).order_by(entity_types.c.position.nulls_last(), entity_types.c.id)
    types = tuple(
        EntityType(row.name, row.chinese, row.english, row.colour, row.key)
        for row in connection.execute(query)
        if row.position is not None or not offered
    )
    return Schema(types, connection.execute(select(project.c.guideline)).scalar_one())


def create(connection: Connection, schema: Schema) -> None:
    connection.execute(insert(project).values(guideline=schema.guideline))
    for position, kind in enumerate(schema.types):
        connection.execute(insert(entity_types).values(**asdict(kind), position=position))


def ids(connection: Connection, names: Iterable[str]) -> dict[str, int]:
    """Each type's id. One that is new is added, but not yet offered."""
    found = {row.name: row.id for row in connection.execute(select(entity_types))}
    if missing := sorted(set(names) - set(found)):
        grown = read(connection, offered=False).with_types(missing)
        for name in missing:
            added = insert(entity_types).values(asdict(replace(grown[name], key="")))
            found[name] = connection.execute(added.returning(entity_types.c.id)).scalar_one()
    return found


def offer(connection: Connection, names: Iterable[str]) -> list[str]:
    """Offer these types for labelling, and say which of them were not before."""
    schema = read(connection)
    added = schema.with_types(sorted(names)).types[len(schema.types) :]
    after_last = select(func.coalesce(func.max(entity_types.c.position) + 1, 0))
    for position, kind in enumerate(added, connection.execute(after_last).scalar_one()):
        changed = update(entity_types).where(entity_types.c.name == kind.name)
        connection.execute(changed.values(position=position, key=kind.key, colour=kind.colour))
    return [kind.name for kind in added]
