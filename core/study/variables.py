"""A variable: one column of a study's table, and how its cells are filled."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from enum import StrEnum
from functools import cached_property
from typing import Any

from bingli.annotation.language import N_


class ValueSource(StrEnum):
    """Where a variable's values come from."""

    ENTITIES = "entities"
    WORDS = "words"
    MEASUREMENT = "measurement"
    ATTRIBUTE = "attribute"
    COLUMN = "column"
    FORMULA = "formula"


class ValueType(StrEnum):
    """What a variable's cells hold."""

    YES_NO = "yes_no"
    NUMBER = "number"
    CATEGORY = "category"
    DATE = "date"
    TEXTS = "texts"


class Pick(StrEnum):
    """Which value a cell takes when the notes give several."""

    ANY = "any"
    FIRST = "first"
    LAST = "last"
    HIGHEST = "highest"
    LOWEST = "lowest"
    NEAREST = "nearest"
    STANDARD = "standard"
    """The rule of `tumour_picks` for stages, pathology and operations, and else the first."""


SOURCE_NAMES = {
    ValueSource.ENTITIES: N_("Entities"),
    ValueSource.WORDS: N_("Words in the text"),
    ValueSource.MEASUREMENT: N_("A measurement or other value"),
    ValueSource.ATTRIBUTE: N_("A detail of an entity"),
    ValueSource.COLUMN: N_("A column of the export"),
    ValueSource.FORMULA: N_("A formula"),
}
TYPE_NAMES = {
    ValueType.YES_NO: N_("Yes/no"),
    ValueType.NUMBER: N_("Numeric"),
    ValueType.CATEGORY: N_("Category"),
    ValueType.DATE: N_("Date"),
    ValueType.TEXTS: N_("List of texts"),
}
PICK_NAMES = {
    Pick.ANY: N_("Any value"),
    Pick.FIRST: N_("The first"),
    Pick.LAST: N_("The last"),
    Pick.HIGHEST: N_("The highest"),
    Pick.LOWEST: N_("The lowest"),
    Pick.NEAREST: N_("The nearest to the index date"),
    Pick.STANDARD: N_("The first, with pathology before other reports"),
}
TYPE_GROUP_NAMES = {
    "condition": N_("Diseases, symptoms and abnormal results"),
    "treatment": N_("Treatments and drugs"),
    "test": N_("Tests"),
    "": N_("All types"),
}
USUAL_GROUP = "usual"
"""Stands for the group of types in which the variable's words are most often found."""

DAILY_DOSE = "daily_dose"
"""The detail that a study works out from a drug's dose and its frequency."""

FROM_MENTIONS = (ValueSource.ENTITIES, ValueSource.WORDS, ValueSource.ATTRIBUTE)
NAME_IN_FORMULA = re.compile(r"[\[【]([^\[\]【】]+)[\]】]")
LIST_FIELDS = ("contains", "excludes", "sites", "only", "prefer", "hints")


@dataclass(frozen=True)
class Variable:
    """The definition of a column. With only a name and words, it is a yes/no finding."""

    name: str
    contains: tuple[str, ...] = ()
    """The words to look for, or the names of the measurements or columns to read.

    A word stands for its synonyms too. * is any characters, and =词 is exactly 词.
    """
    excludes: tuple[str, ...] = ()
    type_group: str = "condition"
    """The group of entity types to search, "" for all, or `USUAL_GROUP`."""
    history: bool = True
    """Whether a mention that is stated as history counts."""
    source: ValueSource = ValueSource.ENTITIES
    type: ValueType = ValueType.YES_NO
    pick: Pick = Pick.ANY
    sites: tuple[str, ...] = ()
    """If given, a mention must be at one of these body sites."""
    codes: str = ""
    """Codes and ranges, such as I20-I25. A mention with one of them counts, whatever its words."""
    attribute: str = ""
    """The detail that gives the value, such as dose. "second" is a diastolic pressure."""
    only: tuple[str, ...] = ()
    """Conditions on details that a value must meet: procedure=operation, context!=history."""
    prefer: tuple[str, ...] = ()
    """Conditions in order of preference. Values that meet none count only if no other does."""
    unit: str = ""
    formula: str = ""
    index_date: str = ""
    """The name of the date variable from which the window and "nearest" are counted."""
    first_day: int | None = None
    """The window's first day, counted from the index date. Days before it are negative."""
    last_day: int | None = None
    hints: tuple[str, ...] = ()
    """Words that never count, but flag a cell that would otherwise say nothing."""
    short_name: str = ""
    """A column name that SPSS and R accept."""

    @cached_property
    def definition(self) -> "Variable":
        """The variable without its names and hints. Corrections are tied to this value."""
        lists: dict[str, Any] = {
            name: tuple(sorted(getattr(self, name))) for name in ("excludes", "sites", "only")
        }
        return replace(self, name="", short_name="", hints=(), **lists)

    @cached_property
    def needs(self) -> tuple[str, ...]:
        """The names of the variables that its cells are worked out from."""
        if self.source is ValueSource.FORMULA:
            return tuple(dict.fromkeys(NAME_IN_FORMULA.findall(self.formula)))
        return (self.index_date,) if self.index_date else ()

    @property
    def has_window(self) -> bool:
        return self.first_day is not None or self.last_day is not None

    def after_renaming(self, names: Mapping[str, str]) -> "Variable":
        """The same definition, once other variables have been given these new names."""
        return replace(
            self,
            formula=renamed_in_formula(self.formula, names),
            index_date=names.get(self.index_date, self.index_date),
        )

    def as_json(self) -> dict[str, Any]:
        """The fields that differ from their defaults."""
        values = ((each, getattr(self, each.name)) for each in fields(self))
        return {each.name: value for each, value in values if value != each.default}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Variable":
        values = dict(stored)
        for name, kind in (("source", ValueSource), ("type", ValueType), ("pick", Pick)):
            if name in values:
                values[name] = kind(values[name])
        values |= {name: tuple(values.get(name, ())) for name in LIST_FIELDS}
        return cls(**values)


def renamed_in_formula(formula: str, names: Mapping[str, str]) -> str:
    return NAME_IN_FORMULA.sub(
        lambda found: f"[{names[found[1]]}]" if found[1] in names else found[0], formula
    )
