"""The questions that make up a record's gold, each with every annotator's answer.

Spans come first. Attributes and relations are then asked of the spans that the gold has, so a
difference in a boundary is settled once and hides no other difference.
"""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import sha256
from typing import Any, Generic, TypeVar

from bingli.annotation import editing
from bingli.annotation.definitions import ASSERTION
from bingli.annotation.labelling import Link
from bingli.annotation.spans import Span, span_order
from bingli.core.review.draft import Draft

Answer = TypeVar("Answer", bound=Hashable)
Drafts = Mapping[str, Draft]
"""Each annotator's version of one record, by their name."""
Key = tuple[str | int, ...]
SETTLED = "dispute"
"""Starts the key of a settled question, which is kept among the gold's `rejected_details`."""


@dataclass(frozen=True, eq=False)
class Question(ABC, Generic[Answer]):
    """One thing to decide about a record. An empty answer says that there is nothing to label."""

    spans: tuple[Span, ...]
    """The spans that it is about."""
    name: str
    """The attribute or record label that it is about, if any."""
    answers: Mapping[str, Answer]
    gold: Answer
    """What the gold says at present."""

    @abstractmethod
    def apply(self, draft: Draft, answer: Answer) -> None:
        """Make the draft give this answer."""

    @cached_property
    def key(self) -> Key:
        """The key that marks the question as settled. It changes if any annotator's answer does."""
        places = list(map(span_order, self.spans))
        said = repr(
            [type(self).__name__, places, self.name, sorted(map(self._plain, self.answers))]
        )
        return SETTLED, int.from_bytes(sha256(said.encode()).digest()[:6])

    def _plain(self, annotator: str) -> tuple[str, object]:
        return annotator, self.answers[annotator]

    @property
    def is_disputed(self) -> bool:
        """Whether the answers differ. An empty answer in the gold does not count."""
        return len({*self.answers.values(), *filter(None, [self.gold])}) > 1


class SpanQuestion(Question[tuple[Span, ...]]):
    """Which of some overlapping spans are right."""

    def apply(self, draft: Draft, answer: tuple[Span, ...]) -> None:
        for span in set(self.gold) - set(answer):
            draft.spans.pop(span, None)
        for span in answer:
            if span not in draft.spans:
                draft.put(Span(*span_order(span), extra=span.extra, origin=span.origin))

    def _plain(self, annotator: str) -> tuple[str, object]:
        return annotator, list(map(span_order, self.answers[annotator]))


@dataclass(frozen=True, eq=False)
class AttributeQuestion(Question[str]):
    """The value of one attribute of a span."""

    cues: Mapping[str | None, str]
    """For each assertion that was given, the words that it was read from."""

    def apply(self, draft: Draft, answer: str) -> None:
        span = editing.with_attribute(draft.spans[self.spans[0]], self.name, answer)
        if self.name == ASSERTION:
            span = replace(span, cue=self.cues.get(answer, ""))
        draft.put(span)


class CodeQuestion(Question[tuple[str, ...]]):
    """The code and the standard name of a span."""

    def apply(self, draft: Draft, answer: tuple[str, ...]) -> None:
        code, name = answer or ("", "")
        draft.put(replace(draft.spans[self.spans[0]], code=code, name=name))


@dataclass(frozen=True, eq=False)
class RelationQuestion(Question[tuple[Link, ...]]):
    """Which relations join two spans, in either direction."""

    extras: Mapping[Link, Mapping[str, Any]]

    def apply(self, draft: Draft, answer: tuple[Link, ...]) -> None:
        for link in set(self.gold) - set(answer):
            del draft.links[link]
        for link in answer:
            draft.links.setdefault(link, self.extras.get(link, {}))

    def _plain(self, annotator: str) -> tuple[str, object]:
        return annotator, [(span_order(each.head), each.type) for each in self.answers[annotator]]


class LabelQuestion(Question[str]):
    """The value of one label of the whole record."""

    def apply(self, draft: Draft, answer: str) -> None:
        draft.labels.pop(self.name, None)
        if answer:
            draft.labels[self.name] = answer


def span_questions(drafts: Drafts, gold: Draft) -> Iterator[SpanQuestion]:
    """A span that everyone has is a question of its own. The others are grouped by overlap."""
    in_all = set.intersection(*(set(draft.spans) for draft in drafts.values()))
    in_any = {span for draft in drafts.values() for span in draft.spans}
    only_in_gold = [span for span in gold.spans if span not in in_any]
    groups = [[span] for span in in_all] + _overlapping(sorted(in_any - in_all))
    asked: set[Span] = set()
    for group in groups:
        said = [span for span in group if span in gold.spans]
        if not (said and group[0] in in_all):
            said += [own for own in only_in_gold if any(map(own.overlap, group))]
        asked.update(said)
        answers = {
            name: tuple(draft.spans[span] for span in group if span in draft.spans)
            for name, draft in drafts.items()
        }
        yield SpanQuestion(tuple(group), "", answers, tuple(sorted(said)))
    for span in set(only_in_gold) - asked:
        yield SpanQuestion((span,), "", dict.fromkeys(drafts, ()), (span,))


def _overlapping(spans: Sequence[Span]) -> list[list[Span]]:
    groups: list[list[Span]] = []
    end = 0
    for span in spans:
        if span.start >= end:
            groups.append([])
        groups[-1].append(span)
        end = max(end, span.end)
    return groups


def detail_questions(drafts: Drafts, gold: Draft) -> list[Question[Any]]:
    """The questions about the gold's spans and about the whole record."""
    matches = {name: _counterparts(draft, gold) for name, draft in drafts.items()}
    questions: list[Question[Any]] = []
    for span in gold.spans.values():
        if theirs := {name: found[span] for name, found in matches.items() if span in found}:
            questions += _attribute_questions(span, theirs)
    questions += _relation_questions(drafts, gold, matches)
    for name in {*gold.labels}.union(*(draft.labels for draft in drafts.values())):
        answers = {who: draft.labels.get(name, "") for who, draft in drafts.items()}
        questions.append(LabelQuestion((), name, answers, gold.labels.get(name, "")))
    return questions


def _counterparts(theirs: Draft, gold: Draft) -> dict[Span, Span]:
    """For each gold span, the annotator's span: the same, or one of its type with other edges."""
    found = {span: theirs.spans[span] for span in gold.spans if span in theirs.spans}
    spare = [span for span in theirs.spans.values() if span not in gold.spans]
    for span in sorted(gold.spans.keys() - found.keys()):
        if near := [other for other in spare if other.type == span.type and other.overlap(span)]:
            found[span] = max(near, key=span.overlap)
            spare.remove(found[span])
    return found


def _attribute_questions(span: Span, theirs: Mapping[str, Span]) -> Iterator[Question[Any]]:
    own = span.all_attributes
    said = {who: other.all_attributes for who, other in theirs.items()}
    cues = {each.assertion: each.cue for each in (*theirs.values(), span) if each.cue}
    for name in set(own).union(*said.values()):
        answers = {who: values.get(name, "") for who, values in said.items()}
        # Many people mark only the assertions that are not "present".
        if name == ASSERTION and "present" in (own.get(name), *answers.values()):
            answers = {who: value or "present" for who, value in answers.items()}
        yield AttributeQuestion((span,), name, answers, own.get(name, ""), cues)
    codes = {who: _code_of(other) for who, other in theirs.items()}
    if _code_of(span) or any(codes.values()):
        yield CodeQuestion((span,), "", codes, _code_of(span))


def _code_of(span: Span) -> tuple[str, ...]:
    return (span.code, span.name) if span.code or span.name else ()


def _relation_questions(
    drafts: Drafts, gold: Draft, matches: Mapping[str, Mapping[Span, Span]]
) -> Iterator[RelationQuestion]:
    """Someone who lacks one of the two spans has no relation between them."""
    said: defaultdict[tuple[Span, ...], defaultdict[str | None, list[Link]]]
    said = defaultdict(lambda: defaultdict(list))
    extras = {}
    for link in gold.links:
        if link.head in gold.spans and link.tail in gold.spans:
            said[tuple(sorted((link.head, link.tail)))][None].append(link)
    for who, draft in drafts.items():
        in_gold = {theirs: span for span, theirs in matches[who].items()}
        for (head, tail, name), extra in draft.links.items():
            if head in in_gold and tail in in_gold:
                link = Link(in_gold[head], in_gold[tail], name)
                said[tuple(sorted((link.head, link.tail)))][who].append(link)
                extras[link] = extra
    for ends, links in said.items():
        answers = {who: tuple(sorted(links[who])) for who in drafts}
        yield RelationQuestion(ends, "", answers, tuple(sorted(links[None])), extras)
