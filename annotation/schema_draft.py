"""A schema while a person edits it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import count
from typing import Any, Literal
from uuid import uuid4

from bingli.annotation.definitions import (
    ASSERTION,
    RELATION_KEYS,
    VALUE_KEYS,
    AttributeType,
    Definition,
    RelationType,
    Value,
    free_key,
    keys_of,
)
from bingli.annotation.language import _
from bingli.annotation.roles import Role, usual_role
from bingli.annotation.schema import EntityType, Schema, SchemaEdit
from bingli.annotation.schema_changes import LabelCounts, Renaming, with_types_renamed

Group = Literal["attributes", "relations", "labels"]


def _free_name(stem: str, taken: Sequence[str]) -> str:
    names = (f"{stem}{number}" for number in count(len(taken) + 1))
    return next(name for name in names if name not in taken)


class SchemaDraft:
    """Holds the changes until they are saved as one `SchemaEdit`.

    An entity type's name changes with each letter typed. So the other definitions refer to a type
    by its handle, which is its old name, or a random string for a new type.
    """

    def __init__(self, schema: Schema, counts: LabelCounts) -> None:
        self._before, self._counts = schema, counts
        self.types: list[EntityType] = list(schema.types)
        self.handles = schema.names
        self._gone: dict[str, str | None] = {}
        self._details = schema
        self.guideline = schema.guideline

    # Entity types

    def old_name(self, at: int) -> str | None:
        return self.handles[at] if self.handles[at] in self._before.names else None

    def labels_of_type(self, at: int) -> int:
        handle = self.handles[at]
        absorbed = [name for name, target in self._gone.items() if target == handle]
        return sum(self._counts.types[name] for name in (handle, *absorbed))

    def add_type(self) -> None:
        schema = Schema(tuple(self.types))
        name = _free_name("Type", schema.names)
        self.types.append(schema.with_types([name])[name])
        self.handles.append(uuid4().hex)

    def change_type(self, at: int, **parts: Any) -> None:
        """Change a type. If its new key is in use, the two types swap keys.

        A type that was just added also gets the usual role for its name.
        """
        for place, other in enumerate(self.types):
            if other.key and other.key == parts.get("key"):
                self.types[place] = replace(other, key=self.types[at].key)
        if not self.old_name(at) and (role := usual_role(parts.get("name", ""))) is not Role.NONE:
            parts["role"] = role
        self.types[at] = replace(self.types[at], **parts)

    def drop_type(self, at: int, target: str | None = None) -> None:
        """Remove a type, or merge it into the one whose old name is `target`."""
        if old := self.old_name(at):
            self._gone = {name: target if to == old else to for name, to in self._gone.items()}
            self._gone[old] = target
        del self.types[at]
        self._details = with_types_renamed(self._details, {self.handles.pop(at): target})

    # Attributes, relation types and record labels

    def group(self, group: Group) -> tuple[Any, ...]:
        definitions: tuple[Any, ...] = getattr(self._details, group)
        return definitions

    def _set(self, group: Group, definitions: Iterable[Definition]) -> None:
        changes: dict[str, Any] = {group: tuple(definitions)}
        self._details = replace(self._details, **changes)

    def _next_value_key(self) -> str:
        return free_key(VALUE_KEYS, keys_of([*self._details.attributes, *self._details.labels]))

    def add(self, group: Group) -> None:
        known = self.group(group)
        names = [each.name for each in known]
        if group == "relations":
            key = free_key(RELATION_KEYS, (each.key for each in known))
            self._set(group, [*known, RelationType(_free_name(_("Relation"), names), key=key)])
        else:
            name = _free_name(_("Attribute") if group == "attributes" else _("Label"), names)
            self._set(group, [*known, AttributeType(name, key=self._next_value_key())])

    def remove(self, group: Group, at: int) -> None:
        self._set(group, (each for place, each in enumerate(self.group(group)) if place != at))

    def change(self, group: Group, at: int, **parts: Any) -> None:
        if parts.get("key"):
            self._swap_key(group, parts["key"], self.group(group)[at].key)
        definitions = list(self.group(group))
        definitions[at] = replace(definitions[at], **parts)
        self._set(group, definitions)

    def _swap_key(self, group: Group, key: str, in_exchange: str) -> None:
        """Find the item that has `key`, and give it the key `in_exchange`."""

        def exchanged(each: Any) -> Any:
            if isinstance(each, AttributeType):
                each = replace(each, values=tuple(map(exchanged, each.values)))
            return replace(each, key=in_exchange) if each.key == key else each

        rivals: tuple[Group, ...] = (group,) if group == "relations" else ("attributes", "labels")
        for rival in rivals:
            self._set(rival, map(exchanged, self.group(rival)))

    def add_value(self, group: Group, at: int) -> None:
        """The first value takes the key that opened the box for free text."""
        kind = self.group(group)[at]
        name = _free_name(_("Choice"), [value.name for value in kind.values])
        value = Value(name, key=kind.key or self._next_value_key())
        self.change(group, at, values=(*kind.values, value), key="")

    def change_value(self, group: Group, at: int, place: int, **parts: Any) -> None:
        if parts.get("key"):
            self._swap_key(group, parts["key"], self.group(group)[at].values[place].key)
        values = list(self.group(group)[at].values)
        values[place] = replace(values[place], **parts)
        self.change(group, at, values=tuple(values))

    def remove_value(self, group: Group, at: int, place: int) -> None:
        """With no value left, the attribute holds free text, and its labels stay."""
        values = list(self.group(group)[at].values)
        removed = values.pop(place)
        self.change(group, at, values=tuple(values), key="" if values else removed.key)

    def labels_of(self, group: Group, kind: Definition, value: Value | None = None) -> int:
        """How many labels a definition has, or one of its values has."""
        old = next((o for o in getattr(self._before, group) if o.uuid == kind.uuid), None)
        if not old:
            return 0
        if group == "relations":
            return self._counts.relations[old.name]
        counts = self._counts.attributes if group == "attributes" else self._counts.labels
        if value:
            name = next((each.name for each in old.values if each.uuid == value.uuid), value.name)
            return counts[old.name, name]
        return sum(n for (name, _value), n in counts.items() if name == old.name)

    # Saving

    @property
    def edit(self) -> SchemaEdit:
        names = dict(zip(self.handles, (kind.name for kind in self.types), strict=True))
        types = [(self.old_name(at), kind) for at, kind in enumerate(self.types)]
        details = with_types_renamed(self._details, names)
        return SchemaEdit(types, self._gone, self.guideline, details)

    def faults(self) -> Iterator[tuple[Group | None, int, str]]:
        """Yield each error that prevents saving: its group (None for a type), row and message."""
        names = [kind.name for kind in self.types]
        for at, name in enumerate(names):
            if len(name.split()) != 1 or name in names[:at]:
                yield None, at, _("Each type needs a name of its own, with no spaces in it.")
        for group in ("attributes", "relations", "labels"):
            names = [kind.name for kind in self.group(group)]
            for at, kind in enumerate(self.group(group)):
                values = [value.name for value in getattr(kind, "values", ())]
                is_reserved = kind.name == ASSERTION and kind.uuid != ASSERTION
                if not kind.name or kind.name in names[:at] or is_reserved:
                    yield group, at, _("Each item of this list needs a name of its own.")
                if not all(values) or len(set(values)) < len(values):
                    yield group, at, _("Each value needs a name of its own.")

    def consequences(self) -> list[str]:
        """A line for each way in which saving would change labels, with how many."""
        counts, edit = self._counts, self.edit
        renamed = [old for old, kind in edit.types if old and old != kind.name]
        removed = [name for name, target in self._gone.items() if not target]
        merged = [name for name, target in self._gone.items() if target]
        deleted, carried = Renaming(self._before, self._details).count(counts)
        totals = {
            _("Labels to be deleted"): sum(counts.types[name] for name in removed),
            _("Labels to be given another type"): sum(counts.types[name] for name in merged),
            _("Labels whose type is renamed"): sum(counts.types[name] for name in renamed),
            _("Attributes, relations and record labels to be deleted"): deleted,
            _("Attributes, relations and record labels to be renamed"): carried,
        }
        lines = [f"{what}: {total}" for what, total in totals.items() if total]
        if counts.relations and any(counts.types[name] for name in removed):
            lines.append(_("A deleted label takes its attributes and relations with it."))
        return lines
