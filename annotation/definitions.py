"""The parts of a schema beside its entity types: attributes, relation types and record labels."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from string import ascii_uppercase
from typing import TypeVar
from uuid import uuid4

from bingli.annotation.language import _
from bingli.annotation.spans import ASSERTION_NAMES, ASSERTIONS

ASSERTION = "assertion"
"""The name of the built-in attribute."""
FLAG = "true"
"""The value of an attribute that is either set or not, as brat has them."""
RELATION_KEYS = tuple("1234567890QWETYUIOP")
"""Relation keys work only while a relation is being drawn, so they may repeat the types' keys."""
VALUE_KEYS = (
    *"ZXVBNMGHJK",
    *(f"Shift+{letter}" for letter in ascii_uppercase),
    *(f"Alt+{digit}" for digit in "123456789"),
)

TypeNames = tuple[str, ...] | None
"""The names of some entity types, or None for all types."""


@dataclass(frozen=True)
class Definition:
    """A named item of a schema, such as an attribute. It keeps its `uuid` when it is renamed."""

    name: str
    key: str = field(default="", kw_only=True)
    aliases: tuple[str, ...] = field(default=(), kw_only=True)
    """Its former names, which older models and files still use."""
    uuid: str = field(default_factory=lambda: uuid4().hex, kw_only=True, compare=False, repr=False)


@dataclass(frozen=True)
class Value(Definition):
    """One of the values that an attribute or a record label can have."""


@dataclass(frozen=True)
class AttributeType(Definition):
    """A property of a span, such as a side, or of a whole record, such as the kind of note.

    With no `values` it holds free text, and its own `key` opens the box for typing it.
    """

    values: tuple[Value, ...] = ()
    types: TypeNames = None

    @property
    def label(self) -> str:
        return _("Assertion") if self.uuid == ASSERTION else self.name

    def label_of(self, value: str) -> str:
        return _(ASSERTION_NAMES[value]) if self.uuid == ASSERTION else value

    def applies_to(self, type_name: str) -> bool:
        return self.types is None or type_name in self.types


@dataclass(frozen=True)
class RelationType(Definition):
    """A kind of link, with the entity types that it may start from and end at."""

    heads: TypeNames = None
    tails: TypeNames = None

    def joins(self, head_type: str, tail_type: str) -> bool:
        fits_head = self.heads is None or head_type in self.heads
        return fits_head and (self.tails is None or tail_type in self.tails)


ASSERTION_TYPE = AttributeType(
    ASSERTION,
    tuple(
        Value(name, key=f"Alt+{number}", uuid=name)
        for number, name in enumerate(reversed(ASSERTIONS), 1)
    ),
    uuid=ASSERTION,
)
"""The built-in attribute. Rules use its name and values, so only its keys and types can change."""

D = TypeVar("D", bound=Definition)


def named(definitions: Sequence[D], name: str) -> D | None:
    """The definition that has this name, or else the one that once had it."""
    current = next((each for each in definitions if each.name == name), None)
    return current or next((each for each in definitions if name in each.aliases), None)


def keys_of(attributes: Iterable[AttributeType]) -> list[str]:
    return [each.key for kind in attributes for each in kind.values or (kind,) if each.key]


def free_key(keys: Iterable[str], taken: Iterable[str]) -> str:
    used = set(taken)
    return next((key for key in keys if key not in used), "")
