"""The words that are shown under spans and on arcs."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from bingli.annotation.definitions import ASSERTION, FLAG
from bingli.annotation.labelling import Link
from bingli.annotation.language import N_, Language, _, language
from bingli.annotation.schema import EntityType, Schema
from bingli.annotation.spans import ASSERTION_NAMES, Span
from bingli.annotation.suggestions import AttributeValue, Detail

LONGEST_VALUE, LONGEST_MENTION = 12, 6
_MARKS = {
    "family": N_("·kin"),
    "absent": N_("·no"),
    "planned": N_("·plan"),
    "possible": N_("·maybe"),
    "past": N_("·past"),
}
"""These are short, so that the tags of a list of denied symptoms fit on one line."""


def _type_tag(kind: EntityType) -> str:
    """The type's tag. English uses its short name, since its label is wider than the span."""
    return kind.name if language() is Language.EN and kind.name.isascii() else kind.label


def shortened(text: str, most: int) -> str:
    words = " ".join(text.split())
    return words if len(words) <= most else words[: most - 1] + "…"


def attribute_words(name: str, value: str) -> str:
    """An attribute with its name, as in "side: left"."""
    if name == ASSERTION:
        return _(ASSERTION_NAMES[value])
    return name if value == FLAG else f"{name}: {shortened(value, LONGEST_VALUE)}"


class Tags:
    """Builds the tag of each span, relation and suggested attribute of one note."""

    def __init__(
        self, text: str, schema: Schema, captions: Mapping[Any, str], suggested: Iterable[Detail]
    ) -> None:
        self._text, self._captions = text, captions
        self._types = {kind.name: _type_tag(kind) for kind in schema.types}
        self._assertions = {name: _(mark) for name, mark in _MARKS.items()}
        self._attributes = [kind.name for kind in schema.attributes[1:]]
        self._suggested: defaultdict[Span, list[AttributeValue]] = defaultdict(list)
        for each in suggested:
            if isinstance(each, AttributeValue):
                self._suggested[each.span].append(each)

    def _caption(self, item: Span | Detail) -> str:
        return self._captions.get(item, "") if self._captions else ""

    def of_span(self, span: Span) -> str:
        """The span's type and assertion, and the values of its attributes in the schema."""
        tag = self._types[span.type] + self._assertions.get(span.assertion or "", "")
        for name in self._attributes:
            if value := span.attributes.get(name):
                tag += "·" + shortened(name if value == FLAG else value, LONGEST_VALUE)
        return tag + self._caption(span)

    def chips(self, span: Span) -> list[tuple[AttributeValue, str]]:
        if not self._suggested:
            return []
        return [
            (each, attribute_words(each.name, each.value) + self._caption(each))
            for each in self._suggested.get(span, ())
        ]

    def of_link(self, link: Link) -> str:
        return link.type + self._caption(link)

    def of_end(self, link: Link, other: Span | int, is_above: bool) -> str:
        """The label at one end of a relation between lines. It names or counts the other ends."""
        if isinstance(other, int):
            mention = f"×{other}"
        else:
            mention = shortened(self._text[other.start : other.end], LONGEST_MENTION)
        if is_above:
            return f"↑{mention} · {self.of_link(link)}"
        return f"{self.of_link(link)} · {mention}↓"
