"""The schema in the store."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, replace
from typing import Any

from sqlalchemy import Connection, func, insert, select, update

from bingli.annotation.roles import Role
from bingli.annotation.schema import EntityType, Schema, SchemaEdit
from bingli.annotation.schema_changes import with_former_names, with_types_renamed
from bingli.annotation.schema_growth import Usage, additions
from bingli.core.store import definitions
from bingli.core.store.tables import entity_types, new_uuid, project


def read(connection: Connection, *, offered: bool = True) -> Schema:
    """Read the schema. With `offered=False`, it includes the types that only predictions have."""
    query = select(entity_types).order_by(entity_types.c.position.nulls_last(), entity_types.c.id)
    types = tuple(
        EntityType(
            row.name,
            row.chinese,
            row.english,
            row.colour,
            row.key,
            tuple(row.aliases),
            Role(row.role),
        )
        for row in connection.execute(query)
        if row.position is not None or not offered
    )
    schema = Schema(types, connection.execute(select(project.c.guideline)).scalar_one())
    return definitions.read(connection, schema).with_relate_key_free()


def create(connection: Connection, schema: Schema) -> None:
    connection.execute(insert(project).values(guideline=schema.guideline))
    definitions.write(connection, definitions.items(schema))
    for position, kind in enumerate(schema.types):
        connection.execute(insert(entity_types).values(**asdict(kind), position=position))


def ids(connection: Connection, roles: Mapping[str, Role]) -> dict[str, int]:
    """Each type's id, by name. A type in `roles` that is new is added, but not yet offered."""
    found = {row.name: row.id for row in connection.execute(select(entity_types))}
    if missing := sorted(set(roles) - set(found)):
        grown = read(connection, offered=False).with_types(missing)
        for name in missing:
            added = insert(entity_types).values(
                asdict(replace(grown[name], key="", role=roles[name]))
            )
            found[name] = connection.execute(added.returning(entity_types.c.id)).scalar_one()
    return found


def offer(connection: Connection, names: Iterable[str]) -> list[str]:
    """Make these types available for labelling, and return those that were not before."""
    schema = read(connection)
    added = schema.with_types(sorted(names)).types[len(schema.types) :]
    after_last = select(func.coalesce(func.max(entity_types.c.position) + 1, 0))
    for position, kind in enumerate(added, connection.execute(after_last).scalar_one()):
        changed = update(entity_types).where(entity_types.c.name == kind.name)
        connection.execute(changed.values(position=position, key=kind.key, colour=kind.colour))
    return [kind.name for kind in added]


def define(connection: Connection, usage: Usage) -> list[str]:
    """Define the attributes, relations and record labels that are in use, and name the new ones."""
    before = read(connection)
    after = usage.grown(before)
    definitions.write(connection, definitions.difference(before, after)[1])
    return additions(before, after)


def edited_details(before: Schema, edit: SchemaEdit) -> Schema:
    """The attributes, relation types and record labels as the edit leaves them."""
    after = edit.details or with_types_renamed(before, edit.new_names)
    return replace(
        before,
        attributes=with_former_names(before.attributes, after.attributes),
        relations=with_former_names(before.relations, after.relations),
        labels=with_former_names(before.labels, after.labels),
    )


Snapshot = dict[str, Any]
"""The guideline, and some types' rows and some definitions by their UUIDs."""


def uuids(connection: Connection) -> dict[str, str]:
    return {row.name: row.uuid for row in connection.execute(select(entity_types))}


def planned(connection: Connection, edit: SchemaEdit) -> tuple[Snapshot, Snapshot]:
    """Snapshots from before and after the edit. No row is deleted, so the edit can be undone."""
    ids(connection, {kind.name: kind.role for old, kind in edit.types if old is None})
    parts = ("name", "chinese", "english", "colour", "key", "position", "aliases", "role")
    rows = connection.execute(select(entity_types)).mappings()
    before = {row["uuid"]: {part: row[part] for part in parts} for row in rows}
    named, after = uuids(connection), {}
    claimed = {old for old, _kind in edit.types}
    for position, (old, kind) in enumerate(edit.types):
        if old is None and (kind.name in claimed or kind.name in edit.gone):
            # A new type under a name that another is giving up.
            free = new_uuid()
            ids(connection, {free: kind.role})
            uuid = uuids(connection)[free]
            before[uuid] = asdict(EntityType(free)) | {"position": None}
        else:
            uuid = named[old or kind.name]
        absorbed = [name for name, target in edit.gone.items() if target and target == old]
        former = [*filter(None, [old]), *absorbed]
        aliases = {a for name in former for a in (name, *before[named[name]]["aliases"])}
        after[uuid] = asdict(kind) | {
            "position": position,
            "aliases": sorted(aliases - {kind.name}),
        }
    taken = {row["name"] for row in after.values()}
    for uuid, row in before.items():
        if uuid not in after:
            name = _aside(row["name"], uuid) if row["name"] in taken else row["name"]
            after[uuid] = row | {"name": name, "position": None, "key": ""}
    changed = [uuid for uuid in before if before[uuid] != after[uuid]]
    schema = read(connection)
    were, will_be = definitions.difference(schema, edited_details(schema, edit))
    undo = {"guideline": schema.guideline, "types": {uuid: before[uuid] for uuid in changed}}
    redo = {"guideline": edit.guideline, "types": {uuid: after[uuid] for uuid in changed}}
    return undo | {"definitions": were}, redo | {"definitions": will_be}


def _aside(name: str, uuid: str) -> str:
    return f"{name}~{uuid[:4]}"


def restore(connection: Connection, snapshot: Snapshot) -> None:
    def change(uuid: str, **values: Any) -> None:
        connection.execute(update(entity_types).where(entity_types.c.uuid == uuid).values(values))

    connection.execute(update(project).values(guideline=snapshot["guideline"]))
    definitions.write(connection, snapshot.get("definitions", {}))
    wanted = {row["name"] for row in snapshot["types"].values()}
    for name, uuid in uuids(connection).items():
        if name in wanted:
            change(uuid, name=_aside(name, uuid[::-1]))
    for uuid, row in snapshot["types"].items():
        change(uuid, **row, edited=True)
