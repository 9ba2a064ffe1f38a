"""What the readers of other tools' labels share: assertions, relations, and what was left out."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from bingli.annotation.definitions import ASSERTION, FLAG
from bingli.annotation.formats.labels import non_blank_spans
from bingli.annotation.formats.read_report import SHOWN, Warn, abridged
from bingli.annotation.labelling import Labelling, Relation
from bingli.annotation.language import N_, _
from bingli.annotation.problems import Problem
from bingli.annotation.records import Record
from bingli.annotation.spans import ASSERTIONS, Span

KEEP = "keep"
"""An unknown assertion that is mapped to this stays as an ordinary attribute."""
UNTYPED = "related"
"""The type of a relation that came without one."""
BROKEN_LINKS = N_("relations or attributes with no entity")

_ASSERTION_NAMES = (ASSERTION, "断言")
_SIMILAR_NAMES = (
    *("certainty", "polarity", "negation", "negated", "speculation", "uncertain"),
    *("确定性", "否定", "修饰"),
)
"""Attributes that often hold an assertion. They become one only where the user maps them."""


def is_assertion_name(name: str) -> bool:
    return name.lower() in (*_ASSERTION_NAMES, *_SIMILAR_NAMES)


def assertion_mapping(pairs: Iterable[str]) -> dict[str, str]:
    """Read the user's choices, each of which is written as negated=absent."""
    mapping = {}
    for pair in pairs:
        value, _sign, meaning = (part.strip() for part in pair.rpartition("="))
        if not value or meaning not in (*ASSERTIONS, KEEP):
            raise Problem(
                _(
                    "“{given}” should be a value, then =, then one of {values}",
                    given=pair,
                    values=", ".join((*ASSERTIONS, KEEP)),
                )
            )
        mapping[value] = meaning
    return mapping


def names_with_counts(counts: Mapping[str, int]) -> str:
    """Names with their counts, the commonest first, as in "dose (12), route (3)"."""
    return abridged([f"{name} ({n})" for name, n in Counter(counts).most_common()], SHOWN)


@dataclass
class LabelReport:
    """Holds the user's mapping of assertion values, and counts what all the files lost."""

    assertions: Mapping[str, str] = field(default_factory=dict)
    """Maps another tool's values to Bingli's assertions, or to `KEEP`."""
    is_dry_run: bool = False
    """In a dry run, unknown assertion values are only counted, and are not errors."""
    unknown: Counter[str] = field(default_factory=Counter)
    left_out: Counter[str] = field(default_factory=Counter)

    def assertion(self, name: str, value: str) -> str | None:
        """The assertion that an attribute stands for, or `KEEP`, or None if it is not mapped."""
        word = name if value == FLAG else value
        if word in self.assertions:
            return self.assertions[word]
        if name.lower() in _ASSERTION_NAMES and value.lower() in ASSERTIONS:
            return value.lower()
        self.unknown[word] += 1
        return None

    def with_attributes(self, span: Span, attributes: Mapping[str, str]) -> Span:
        """Add the attributes. If several are assertions, the first in `ASSERTIONS` wins."""
        kept, assertions = dict(span.attributes), {span.assertion}
        for name, value in attributes.items():
            may_be_one = is_assertion_name(name) or (value == FLAG and name in self.assertions)
            if may_be_one and (assertion := self.assertion(name, value)) in ASSERTIONS:
                assertions.add(assertion)
            else:
                kept[name.capitalize() if name == ASSERTION else name] = value
        first = next((each for each in ASSERTIONS if each in assertions), None)
        return replace(span, assertion=first, attributes=kept)

    def warnings(self) -> Iterator[str]:
        if self.unknown:
            yield _(
                "These look like assertions, but are not Bingli's, so they became attributes: "
                "{values}. To map one, import with --assertion VALUE=absent or the like.",
                values=names_with_counts(self.unknown),
            )
        if lost := {_(what): count for what, count in self.left_out.items() if count}:
            yield _(
                "Left out, since Bingli cannot hold them: {things}.", things=names_with_counts(lost)
            )


class Collector:
    """Gathers one record's labels, which refer to each other by the file's own ids."""

    def __init__(self, report: LabelReport) -> None:
        self._report = report
        self._spans: dict[Hashable, list[Span]] = {}
        self._attributes: dict[Hashable, dict[str, str]] = {}
        self._relations: list[tuple[Hashable, Hashable, str, Mapping[str, Any]]] = []
        self._labels: dict[str, str] = {}

    def add(self, id_: Hashable, spans: Iterable[Span]) -> None:
        """Add an entity. If it has several pieces, all get its attributes and one its relations."""
        self._spans.setdefault(id_, []).extend(spans)

    def describe(self, id_: Hashable, name: str, value: str) -> None:
        if value.strip():
            _add_value(self._attributes.setdefault(id_, {}), name, value)

    def relate(
        self, head: Hashable, tail: Hashable, name: str, extra: Mapping[str, Any] | None = None
    ) -> None:
        self._relations.append((head, tail, " ".join(name.split()) or UNTYPED, extra or {}))

    def label(self, name: str, value: str) -> None:
        if value.strip():
            _add_value(self._labels, name, value)

    def leave_out(self, what: str, count: int = 1) -> None:
        self._report.left_out[what] += count

    def into(self, record: Record, warn: Warn, places: Sequence[int] | None = None) -> Record:
        """Return the record with these labels. `places` maps the file's offsets to the record's."""
        spans: dict[Span, Span] = {}
        ids: dict[Hashable, int] = {}
        for id_, pieces in self._spans.items():
            for piece in pieces:
                span = piece
                if places:
                    span = replace(piece, start=places[piece.start], end=places[piece.end])
                # An entity that is listed twice becomes one, with what both listings say.
                span = spans.get(span) or replace(span, id=len(spans) + 1)
                spans[span] = self._report.with_attributes(span, self._attributes.get(id_, {}))
                ids.setdefault(id_, span.id)
        relations = {
            Relation(ids.get(head, 0), ids.get(tail, 0), name, extra)
            for head, tail, name, extra in self._relations
        }
        labelling = Labelling(
            non_blank_spans(record.text, spans.values(), warn), relations, self._labels
        )
        stray = sum(len(values) for id_, values in self._attributes.items() if id_ not in ids)
        self.leave_out(BROKEN_LINKS, stray + len(relations) - len(labelling.relations))
        return record.with_labelling(labelling)


def _add_value(values: dict[str, str], name: str, value: str) -> None:
    """Several values under one name are joined, as the rules join theirs."""
    values[name] = value if values.get(name, value) == value else f"{values[name]}；{value}"
