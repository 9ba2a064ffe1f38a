"""The searches by label that a schema allows."""

from collections.abc import Iterator, Sequence

from bingli.annotation.definitions import AttributeType
from bingli.annotation.language import _
from bingli.annotation.schema import Schema
from bingli.core.store.values import Query


def label_filters(schema: Schema) -> list[tuple[str, Query]]:
    """A search for each entity type, relation type, attribute and record label, with its title."""
    return [
        (_("All types"), Query()),
        *((kind.label, Query(type=kind.name)) for kind in schema.types),
        *((f"→ {kind.name}", Query(relation=kind.name)) for kind in schema.relations),
        *((title, Query(attribute=pair)) for title, pair in _values(schema.attributes)),
        *((title, Query(label=pair)) for title, pair in _values(schema.labels)),
    ]


def _values(kinds: Sequence[AttributeType]) -> Iterator[tuple[str, tuple[str, str]]]:
    for kind in kinds:
        if not kind.values:
            yield f"{kind.label}: …", (kind.name, "")
        for value in kind.values:
            yield f"{kind.label}: {kind.label_of(value.name)}", (kind.name, value.name)
