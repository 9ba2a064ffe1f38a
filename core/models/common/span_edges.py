"""Corrects the edges of a model's spans. The patterns are in `assets/rules/assertions.toml`."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from bingli.annotation.roles import Role
from bingli.annotation.spans import Span
from bingli.core.terminology.denials import denial_in_name
from bingli.core.terminology.diagnoses import PATTERNS as DIAGNOSES
from bingli.core.terminology.patterns import Patterns
from bingli.core.terminology.rules import GROUPS

_patterns = Patterns("assertions")


def without_denial(text: str, span: Span) -> Span:
    """A finding without the list number and the denial at its start: 2.无心包积液 gives 心包积液.

    This holds for any model, since a table would otherwise gain a column 无心包积液.
    """
    if span.role not in GROUPS["condition"]:
        return span
    start = span.start
    if number := _patterns.leading_number.match(text, start, span.end - 1):
        start = number.end()
    denial = denial_in_name(text[start : span.end], span.role)
    if denial and denial.start() == 0:
        start += denial.end()
    elif start and text[start - 1] == "无":
        # The reverse fault: 症状性脑梗死 for 无症状性脑梗死.
        name = _patterns.name_with_denial.match(text, start - 1, span.end)
        if name and name[0].endswith(("性", "型")):
            start -= 1
    return span if start == span.start else replace(span, start=start)


def corrected_findings(text: str, spans: list[Span], terms: list[Span]) -> list[Span]:
    """Make each of the starter's spans name one finding, and widen part of a known term to all."""
    findings = [term for term in terms if term.role in GROUPS["condition"]]
    by_end = {term.end: term for term in findings}
    term_at = {offset: term for term in findings for offset in range(term.start, term.end)}
    spans_in_term = Counter(
        term for span in spans for term in {term_at.get(span.start), term_at.get(span.end - 1)}
    )
    corrected = []
    for span in spans:
        term = term_at.get(span.start)
        if span.role not in GROUPS["condition"]:
            corrected.append(span)
        elif term and span.end <= term.end and spans_in_term[term] == 1:
            # In 高血压病史 the 病 belongs to 病史, though 高血压病 is a term too.
            is_before_history = term.end == span.end + 1 and text.startswith("病史", span.end)
            end = span.end if is_before_history else term.end
            corrected.append(replace(span, start=term.start, end=end))
        elif _is_working_diagnosis(text, span, term):
            corrected.append(span)
        elif listed := _listed_terms(text, span, term_at):
            corrected += listed
        else:
            corrected += [
                _without_extra_words(text, part, by_end) for part in _parts(text, span, by_end)
            ]
    return corrected


def _is_working_diagnosis(text: str, span: Span, first_term: Span | None) -> bool:
    """Whether the span is a diagnosis such as 发热待查, which needs its ending to be one."""
    if span.role is not Role.DISEASE or not first_term or first_term.role is not Role.SYMPTOM:
        return False
    return bool(DIAGNOSES.cause_unknown.fullmatch(text, first_term.end, span.end))


def _listed_terms(text: str, span: Span, term_at: dict[int, Span]) -> list[Span]:
    """The known terms of a list with no commas, such as 头昏头痛, if that is what the span is."""
    listed, reached = [], span.start
    while reached < span.end:
        term = term_at.get(reached)
        if not term or term.start != reached or term.end > span.end:
            return []
        listed.append(replace(span, start=term.start, end=term.end, type=term.type))
        reached = term.end
    roles = {each.role for each in listed}
    # Two diseases are often one name, as in 高血压心脏病, unless a history is denied.
    is_denied_list = roles == {Role.DISEASE} and text.endswith("否认", 0, span.start)
    return listed if roles == {Role.SYMPTOM} or is_denied_list else []


def _parts(text: str, span: Span, terms_by_end: dict[int, Span]) -> Iterator[Span]:
    """Split a span that joins findings, such as 腹痛伴恶心 or 胆囊结石伴急性胆囊炎.

    胃溃疡伴穿孔 stays whole, since 穿孔 alone is no disease.
    """

    def term_ending(first: int, end: int) -> Span | None:
        term = terms_by_end.get(end)
        return term if term and term.start >= first else None

    joints = list(_patterns.joined_by.finditer(text[span.start : span.end]))
    ends = [*(span.start + joint.start() for joint in joints), span.end]
    start = span.start
    for joint, (end, next_end) in zip(joints, pairwise(ends), strict=True):
        resumed = span.start + joint.end()
        before, after = terms_by_end.get(end), term_ending(resumed, next_end)
        starts_with_symptom = before and before.role is Role.SYMPTOM and before.start <= start
        joins_diseases = before and after and after.role is Role.DISEASE
        is_one_diagnosis = span.role is Role.DISEASE and not (starts_with_symptom or joins_diseases)
        if not (joint["with"] and is_one_diagnosis):
            if end > start:
                yield replace(span, start=start, end=end)
            start = resumed
    last_term = term_ending(start, span.end) if start > span.start else None
    yield replace(span, start=start, type=last_term.type if last_term else span.type)


def _without_extra_words(text: str, span: Span, terms_by_end: dict[int, Span]) -> Span:
    """The span without the words around the name, such as 出现 and 待查."""
    span = without_denial(text, span)
    start, end = span.start, span.end
    if leading := _patterns.leading_words.match(text[start:end]):
        start += leading.end()
    if trailing := _patterns.trailing_words.search(text[start:end]):
        end = start + trailing.start()
    elif course := _patterns.trailing_course.search(text[start:end]):
        term = terms_by_end.get(start + course.start())
        if term and term.start >= start and term.role is Role.SYMPTOM:
            end = term.end
    return replace(span, start=start, end=end)
