"""Learning attributes and relations from the records that a person has finished."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from bingli.annotation.definitions import ASSERTION, AttributeType
from bingli.annotation.labelling import Link
from bingli.annotation.linking import gap
from bingli.annotation.records import Record
from bingli.annotation.schema import Schema
from bingli.annotation.spans import Span
from bingli.annotation.suggestions import AttributeValue, Detail
from bingli.annotation.text import fold
from bingli.core.models.quick.classifier import Case, Classifier

MOST_SPANS_APART, MOST_CHARACTERS_APART = 12, 120
"""Spans that are further apart get no relation, so the work is linear in a note's length."""
CONTEXT = 8
_NUMBER = re.compile(r"\d+(?:\.\d+)?")
_CLAUSE_END = re.compile(r"[,;。\n]")


class Hinted(NamedTuple):
    """A record with its spans, and the details that the rules suggest for them."""

    record: Record
    hints: Sequence[Detail]


def _shape(text: str) -> str:
    return _NUMBER.sub("0", text)


def _span_features(text: str, span: Span) -> list[str]:
    mention = _shape(text[span.start : span.end])
    before = _CLAUSE_END.split(text[max(0, span.start - CONTEXT) : span.start])[-1]
    after = _CLAUSE_END.split(text[span.end : span.end + CONTEXT])[0]
    return [
        f"type {span.type}",
        f"mention {mention}",
        f"first {mention[0]}",
        f"last {mention[-1]}",
        *(f"has {character}" for character in dict.fromkeys(mention[:CONTEXT])),
        *(f"before {size} {before[-size:]}" for size in (1, 2)),
        *(f"after {size} {after[:size]}" for size in (1, 2)),
        *(f"left {character}" for character in dict.fromkeys(_shape(before))),
        *(f"right {character}" for character in dict.fromkeys(_shape(after))),
    ]


def _pair_features(text: str, head: Span, tail: Span, between: Sequence[Span]) -> list[str]:
    first, second = sorted((head, tail))
    words, types = _shape(text[first.end : second.start]), Counter(s.type for s in between)
    heads, tails = min(types[head.type], 3), min(types[tail.type], 3)
    stops, commas = min(sum(map(words.count, "。;\n")), 2), min(words.count(","), 3)
    place = "inside" if head.overlap(tail) else "forwards" if head < tail else "backwards"
    shared = [
        "",
        f"gap {gap(head, tail).bit_length()}",
        f"spans between {heads} {tails}",
        f"heads between {heads} {stops}",
        f"marks {stops} {commas}",
    ]
    own = [
        f"words {words if len(words) <= 4 else 'many'}",
        f"opens {words[:1]}",
        f"closes {words[-1:]}",
        f"preceded {text[max(0, first.start - 1) : first.start]}",
        f"followed {text[second.end : second.end + 1]}",
        f"head {_shape(text[head.start : head.end])}",
        f"tail {_shape(text[tail.start : tail.end])}",
        *(f"between {each}" for each in dict.fromkeys(words[:CONTEXT] + words[-CONTEXT:])),
    ]
    typed = (f"{head.type} {tail.type} {place} {feature}" for feature in (*shared, *own))
    return [*(f"{place} {feature}" for feature in shared), *typed]


def _rivals(text: str, head: Span, tail: Span, around: Sequence[Span]) -> list[str]:
    """Whether another span of the same type would be a better partner for either end."""

    def distance(first: Span, second: Span) -> tuple[int, int]:
        words = text[min(first.end, second.end) : max(first.start, second.start)]
        return words.count("。"), gap(first, second)

    own, features = distance(head, tail), []
    for name, end, other in (("head", head, tail), ("tail", tail, head)):
        rivals = [span for span in around if span.type == end.type and span not in (head, tail)]
        is_nearest = all(distance(span, other) >= own for span in rivals)
        has_one_before = any(span < other and not distance(span, other)[0] for span in rivals)
        features.append(f"{name} {head < tail} {is_nearest} {has_one_before}")
    return features


def _pairs(given: Hinted, schema: Schema) -> Iterator[tuple[tuple[Span, Span], Case]]:
    """Each pair of spans that is near enough, in each direction that the schema allows."""
    text, spans = fold(given.record.text), given.record.spans or ()
    hints = {(each.head, each.tail): each.type for each in given.hints if isinstance(each, Link)}
    types = {span.type for span in spans}
    allowed = {(a, b) for a in types for b in types if schema.relations_between(a, b)}
    for at, first in enumerate(spans):
        following = spans[at + 1 : at + 1 + MOST_SPANS_APART]
        for count, second in enumerate(following):
            if gap(first, second) > MOST_CHARACTERS_APART:
                break
            for head, tail in ((first, second), (second, first)):
                if (head.type, tail.type) in allowed:
                    hint = hints.get((head, tail), "")
                    features = _pair_features(text, head, tail, following[:count])
                    rivals = _rivals(text, head, tail, spans[max(0, at - 3) : at + count + 5])
                    yield (head, tail), Case([*features, *rivals, f"hint {hint}"], hint)


def _spans(given: Hinted, kind: AttributeType) -> Iterator[tuple[Span, Case]]:
    text, values = (
        fold(given.record.text),
        (h for h in given.hints if isinstance(h, AttributeValue)),
    )
    hints = {each.span: each.value for each in values if each.name == kind.name}
    for span in given.record.spans or ():
        if kind.applies_to(span.type):
            hint = hints.get(span, "")
            yield span, Case([*_span_features(text, span), f"hint {hint}"], hint)


class DetailLearner:
    """Has a classifier for the relations, and one for each attribute that has a list of values.

    It learns a kind of detail only from records that have some of it, since the others may have
    been finished before the schema asked for it.
    """

    def __init__(self, examples: Sequence[Hinted], schema: Schema) -> None:
        self._schema = schema
        self._relations = self._learn_relations([e for e in examples if e.record.relations])
        self._attributes = [
            (kind, classifier)
            for kind in schema.attributes
            if kind.values and (classifier := self._learn_attribute(examples, kind))
        ]

    def _learn_relations(self, examples: Sequence[Hinted]) -> Classifier | None:
        cases, answers = [], []
        for example in examples:
            types = {(head, tail): name for head, tail, name in example.record.labelling.links()}
            for pair, case in _pairs(example, self._schema):
                cases.append(case)
                answers.append(types.get(pair, ""))
        return Classifier(cases, answers) if any(answers) else None

    @staticmethod
    def _learn_attribute(examples: Sequence[Hinted], kind: AttributeType) -> Classifier | None:
        cases, answers = [], []
        for example in examples:
            if any(kind.name in span.all_attributes for span in example.record.spans or ()):
                for span, case in _spans(example, kind):
                    answer = span.all_attributes.get(kind.name, "")
                    # Every entity has an assertion, so a blank one is unknown and not “none”.
                    if answer or kind.name != ASSERTION:
                        cases.append(case)
                        answers.append(answer)
        return Classifier(cases, answers) if any(answers) else None

    def details(self, given: Hinted) -> list[Detail]:
        """Predict the details. For those that no classifier covers, keep the rules' hints."""
        found: list[Detail] = []
        judged: set[tuple[Span, Span | str]] = set()
        if self._relations:
            pairs = dict(_pairs(given, self._schema))
            answers = zip(pairs, self._relations.classify(list(pairs.values())), strict=True)
            found += [Link(*pair, name) for pair, name in answers if name]
            judged.update(pairs)
        for kind, classifier in self._attributes:
            spans = dict(_spans(given, kind))
            values = zip(spans, classifier.classify(list(spans.values())), strict=True)
            found += [AttributeValue(span, kind.name, value) for span, value in values if value]
            judged.update((span, kind.name) for span in spans)
        return [*found, *(hint for hint in given.hints if hint[:2] not in judged)]
