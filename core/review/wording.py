"""Describes a dispute in words, and cuts out the part of the note that shows a version."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from bingli.annotation.definitions import ASSERTION_TYPE, named
from bingli.annotation.labelling import Labelling, Link
from bingli.annotation.language import _
from bingli.annotation.schema import Schema
from bingli.annotation.spans import Span
from bingli.core.review.adjudication import Dispute
from bingli.core.review.questions import (
    AttributeQuestion,
    CodeQuestion,
    Question,
    RelationQuestion,
    SpanQuestion,
)
from bingli.core.store.values import GOLD

CONTEXT = 11
"""The characters on either side of a span. The two ends of a relation get half each."""
VERSION_KEYS = "ABCDEFGH"


def people(names: Sequence[str]) -> str:
    return "、".join(_("Gold") if name == GOLD else name for name in names)


def subject(question: Question[Any], text: str) -> str:
    mentions = [text[span.start : span.end] for span in question.spans]
    match question:
        case SpanQuestion():
            start, end = extent(question)
            return _("How is “{text}” labelled?", text=text[start:end])
        case AttributeQuestion():
            name = ASSERTION_TYPE.label if question.name == ASSERTION_TYPE.name else question.name
            return _("{name} of “{text}”", name=name, text=mentions[0])
        case CodeQuestion():
            return _("{name} of “{text}”", name=_("Code"), text=mentions[0])
        case RelationQuestion():
            return _(
                "How are “{first}” and “{second}” related?", first=mentions[0], second=mentions[1]
            )
    return _("Record label: {name}", name=question.name)


def answer_words(question: Question[Any], answer: Any, text: str, schema: Schema) -> str:
    def mention(span: Span) -> str:
        return text[span.start : span.end]

    if isinstance(question, SpanQuestion):
        known = schema.with_types(span.type for span in answer)
        said = (f"{mention(span)} · {known[span.type].label}" for span in answer)
        return " + ".join(said) or _("not labelled")
    if isinstance(question, RelationQuestion):
        said = (f"{mention(head)} → {mention(tail)} · {name}" for head, tail, name in answer)
        return " + ".join(said) or _("no relation")
    if not answer:
        return _("no value")
    if isinstance(question, CodeQuestion):
        return " ".join(answer).strip()
    kind = named(schema.attributes, question.name) if question.spans else None
    return kind.label_of(answer) if kind else str(answer)


def advice(dispute: Dispute | None) -> str:
    """Say whose version Space takes, or that it takes nobody's."""
    if not dispute:
        return ""
    if dispute.proposed is None:
        return _tie(dispute)
    names = people(dispute.versions[dispute.proposed].names)
    if dispute.is_settled:
        return _("Settled for {name}. Another letter changes that", name=names)
    return _("The majority is {name}. Space takes the marked version", name=names)


def _tie(dispute: Dispute) -> str:
    versions = zip(VERSION_KEYS, dispute.versions, strict=False)
    choices = (_("{key} for {name}", key=key, name=people(each.names)) for key, each in versions)
    return _("A tie. Press {choices}", choices=" / ".join(choices))


def extent(question: Question[Any]) -> tuple[int, int]:
    """The range of the note that the question is about."""
    starts, ends = [s.start for s in question.spans], [s.end for s in question.spans]
    return min(starts, default=0), max(ends, default=0)


class Excerpt(NamedTuple):
    """A short piece of a note, with labels at their offsets in it."""

    text: str
    spans: list[Span]
    links: list[Link]


def excerpt(question: Question[Any], answer: Any, text: str, result: Labelling) -> Excerpt:
    """The disputed place with the labels of `result`, which is the gold with this answer."""
    own = answer if isinstance(question, SpanQuestion) else question.spans
    reach = CONTEXT // 2 if isinstance(question, RelationQuestion) else CONTEXT
    pieces: list[list[int]] = []
    for span in sorted({*question.spans, *own}):
        start, end = max(0, span.start - reach), min(len(text), span.end + reach)
        if pieces and start <= pieces[-1][1]:
            pieces[-1][1] = max(pieces[-1][1], end)
        else:
            pieces.append([start, end])
    shown, moved = "", {}
    for start, end in pieces:
        if start:
            shown += "…"
        shift = len(shown) - start
        for span in result.spans:
            if span in own and start <= span.start < end:
                moved[span] = replace(span, start=span.start + shift, end=span.end + shift)
        shown += "".join(" " if each.isspace() else each for each in text[start:end])
    if pieces and pieces[-1][1] < len(text):
        shown += "…"
    links = answer if isinstance(question, RelationQuestion) else ()
    return Excerpt(shown, list(moved.values()), [Link(moved[a], moved[b], n) for a, b, n in links])
