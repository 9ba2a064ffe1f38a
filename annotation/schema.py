"""Entity types, and the built-in sets of them."""

import tomllib
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache

from bingli.annotation.language import Language, language
from bingli.annotation.roles import Role, usual_role
from bingli.assets import ASSETS

BUILT_IN = ("cemr", "ccks", "cmeee")
KEYS = "1234567890QWERTYUIOP"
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
    """What files and tags call it."""
    chinese: str = ""
    english: str = ""
    colour: str = ""
    key: str = ""
    aliases: tuple[str, ...] = ()
    """Names that it once had, and those of the types merged into it."""
    role: Role = Role.NONE

    @property
    def label(self) -> str:
        return (self.chinese if language() is Language.ZH else self.english) or self.name


@dataclass(frozen=True)
class Schema:
    """The entity types of a project or a model, and the guideline for labelling them."""

    types: tuple[EntityType, ...] = ()
    guideline: str = ""
    title: str = ""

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

    def with_types(self, names: Iterable[str]) -> "Schema":
        """With any of these that it lacks, under their usual labels if they are well known."""
        if not (missing := [name for name in dict.fromkeys(names) if name not in self.names]):
            return self
        known = {kind.name: kind for name in BUILT_IN for kind in built_in(name).types}
        added = [known.get(name, EntityType(name, role=usual_role(name))) for name in missing]
        return replace(self, types=_with_colours_and_keys(self.types, added))


@dataclass(frozen=True)
class SchemaEdit:
    """The changes that a person made to a schema in one step."""

    types: Sequence[tuple[str | None, EntityType]]
    """Each type as it is to be, after its old name if it had one."""
    gone: Mapping[str, str | None]
    """By old names: the type that each was merged into, or None if it was removed."""
    guideline: str


def _with_colours_and_keys(
    types: Sequence[EntityType], added: Iterable[EntityType]
) -> tuple[EntityType, ...]:
    """Each added type gets the next colour and the first free key."""
    result = list(types)
    for kind in added:
        key = next((key for key in KEYS if key not in {other.key for other in result}), "")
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
    """Just a model's types, named and coloured as the project has them if it has them all."""
    known = project if set(names) <= set(project.names) else schema_for(names)
    return Schema(tuple(kind for kind in known.types if kind.name in names))
