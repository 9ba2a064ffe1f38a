"""A schema, its entity types, and the built-in schemas."""

import tomllib
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache

from bingli.annotation.definitions import ASSERTION_TYPE, AttributeType, RelationType, free_key
from bingli.annotation.language import Language, language
from bingli.annotation.roles import Role, usual_role
from bingli.assets import ASSETS

BUILT_IN = ("cemr", "ccks", "cmeee")
KEYS = "1234567890QWEDTYUIOP"
RELATE_KEY = "R"
COLOURS = (
    "#d9485f",
    "#e08a1e",
    "#2f80d0",
    "#2a9d6f",
    "#8a5cd0",
    "#1c9aa8",
    "#c653a5",
    "#8c8a2b",
    "#a2673f",
    "#64748b",
)


@dataclass(frozen=True)
class EntityType:
    """A kind of entity, such as a disease, with how it is shown and its clinical role."""

    name: str
    """The name that is used in files and tags."""
    chinese: str = ""
    english: str = ""
    colour: str = ""
    key: str = ""
    aliases: tuple[str, ...] = ()
    """Its former names, and the names of the types that were merged into it."""
    role: Role = Role.NONE

    @property
    def label(self) -> str:
        return (self.chinese if language() is Language.ZH else self.english) or self.name


@dataclass(frozen=True)
class Schema:
    """What a project or a model labels, and the guideline for labelling it."""

    types: tuple[EntityType, ...] = ()
    guideline: str = ""
    title: str = ""
    attributes: tuple[AttributeType, ...] = (ASSERTION_TYPE,)
    """The first is always the assertion."""
    relations: tuple[RelationType, ...] = ()
    labels: tuple[AttributeType, ...] = ()
    """The labels of a whole record."""

    def __getitem__(self, name: str) -> EntityType:
        return {kind.name: kind for kind in self.types}[name]

    @property
    def names(self) -> list[str]:
        return [kind.name for kind in self.types]

    @property
    def roles(self) -> dict[str, Role]:
        """Each type's role, under its name and under the names that it once had."""
        former = {alias: kind.role for kind in self.types for alias in kind.aliases}
        return former | {kind.name: kind.role for kind in self.types}

    def current_name(self, name: str) -> str | None:
        """What a model's or an older file's type is called now, if the schema has it."""
        successors = (kind.name for kind in self.types if name in kind.aliases)
        return name if name in self.names else next(successors, None)

    def attributes_of(self, type_name: str) -> list[AttributeType]:
        return [kind for kind in self.attributes if kind.applies_to(type_name)]

    def relations_between(self, head_type: str, tail_type: str) -> list[RelationType]:
        return [kind for kind in self.relations if kind.joins(head_type, tail_type)]

    def with_relate_key_free(self) -> "Schema":
        """Once the schema has relations, R draws them, so a type with that key gets another."""
        if not self.relations:
            return self
        spare = free_key(KEYS, (kind.key for kind in self.types))
        types = (replace(t, key=spare) if t.key == RELATE_KEY else t for t in self.types)
        return replace(self, types=tuple(types))

    def with_types(self, names: Iterable[str]) -> "Schema":
        """Add the types that the schema lacks. Well-known ones get their usual labels."""
        if not (missing := [name for name in dict.fromkeys(names) if name not in self.names]):
            return self
        known = {kind.name: kind for name in BUILT_IN for kind in built_in(name).types}
        added = [known.get(name, EntityType(name, role=usual_role(name))) for name in missing]
        return replace(self, types=_with_colours_and_keys(self.types, added))


@dataclass(frozen=True)
class SchemaEdit:
    """The changes that a person made to a schema in one step."""

    types: Sequence[tuple[str | None, EntityType]]
    """Pairs of each type's old name (None for a new type) and its new definition."""
    gone: Mapping[str, str | None]
    """Maps a dropped type's old name to the type that it was merged into, or to None if removed."""
    guideline: str
    details: Schema | None = None
    """The new attributes, relation types and record labels, or None if they do not change.

    They name entity types by their new names. A definition that keeps its `uuid` keeps its labels.
    """

    @property
    def new_names(self) -> dict[str, str | None]:
        """Maps each entity type's old name to its new name, or to None if it is removed."""
        names: dict[str, str | None] = {old: kind.name for old, kind in self.types if old}
        return names | {old: names.get(target or "") for old, target in self.gone.items()}


def _with_colours_and_keys(
    types: Sequence[EntityType], added: Iterable[EntityType]
) -> tuple[EntityType, ...]:
    """Each added type gets the next colour and the first free key."""
    result = list(types)
    for kind in added:
        key = free_key(KEYS, (other.key for other in result))
        result.append(replace(kind, colour=COLOURS[len(result) % len(COLOURS)], key=key))
    return tuple(result)


@cache
def _definition(name: str, written_in: Language) -> Schema:
    data = tomllib.loads((ASSETS / "schemas" / f"{name}.toml").read_text(encoding="utf-8"))
    types = _with_colours_and_keys(
        (), (EntityType(**kind, role=usual_role(kind["name"])) for kind in data["types"])
    )
    return Schema(types, data["guideline"][written_in].strip(), data["title"])


def built_in(name: str) -> Schema:
    return _definition(name, language())


def schema_for(names: Collection[str]) -> Schema:
    """The built-in schema that has all these types, or else a new one of just them."""
    schemas = (built_in(name) for name in BUILT_IN)
    fitting = (schema for schema in schemas if set(names) <= set(schema.names))
    return next(fitting, None) or Schema().with_types(sorted(names))


def model_schema(project: Schema, names: Collection[str]) -> Schema:
    """A schema of only a model's types. If the project has them all, its labels are used."""
    known = project if set(names) <= set(project.names) else schema_for(names)
    return Schema(tuple(kind for kind in known.types if kind.name in names))
