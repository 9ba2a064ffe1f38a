"""Attributes, relation types and record labels in the store.

They are one JSON object in the project's row, with an item for each definition under its UUID.
Undoing an edit puts back only the items that it changed, so what an import added since then stays.
"""

from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any

from sqlalchemy import Connection, select, update

from bingli.annotation.definitions import ASSERTION_TYPE, AttributeType, RelationType, Value
from bingli.annotation.schema import Schema
from bingli.core.store.tables import project

Items = Mapping[str, dict[str, Any] | None]
"""Definitions by their UUIDs. None stands for one that does not exist."""

_GROUPS = ("attributes", "relations", "labels")


def _stored(connection: Connection) -> Items:
    return connection.execute(select(project.c.definitions)).scalar_one() or {}


def _fields(item: Mapping[str, Any]) -> dict[str, Any]:
    return {key: tuple(value) if isinstance(value, list) else value for key, value in item.items()}


def read(connection: Connection, schema: Schema) -> Schema:
    """The schema with the project's definitions."""
    groups: dict[str, dict[str, Any]] = {group: {} for group in _GROUPS}
    groups["attributes"][ASSERTION_TYPE.name] = ASSERTION_TYPE
    for item in sorted(filter(None, _stored(connection).values()), key=lambda i: i["position"]):
        given = _fields(item["definition"])
        kind: AttributeType | RelationType
        if item["group"] == "relations":
            kind = RelationType(**given)
        else:
            values = tuple(Value(**_fields(value)) for value in given.pop("values", ()))
            kind = AttributeType(**given, values=values)
        groups[item["group"]][kind.name] = kind
    attributes, relations, labels = (tuple(groups[group].values()) for group in _GROUPS)
    return replace(schema, attributes=attributes, relations=relations, labels=labels)


def items(schema: Schema) -> Items:
    return {
        kind.uuid: {"group": group, "position": position, "definition": asdict(kind)}
        for group in _GROUPS
        for position, kind in enumerate(getattr(schema, group))
    }


def difference(before: Schema, after: Schema) -> tuple[Items, Items]:
    """The items that differ, as each of the two has them."""
    old, new = items(before), items(after)
    changed = [uuid for uuid in {**old, **new} if old.get(uuid) != new.get(uuid)]
    return {uuid: old.get(uuid) for uuid in changed}, {uuid: new.get(uuid) for uuid in changed}


def write(connection: Connection, changed: Items) -> None:
    if changed:
        merged = {uuid: item for uuid, item in {**_stored(connection), **changed}.items() if item}
        connection.execute(update(project).values(definitions=merged))
