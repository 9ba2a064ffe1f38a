"""Whether an entity is affirmed, denied, planned, suspected, past or someone else's.

The method is ConText's (Harkema et al., 2009): cues with a direction and a reach. The cues are in
`assets/rules/assertions.toml`, which also explains their keys.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache

from bingli.annotation.records import ASSERTIONS, Record, Span
from bingli.annotation.text import fold
from bingli.core.extraction.sections import Sections
from bingli.core.models.dictionary.extractor import built_in_dictionary
from bingli.core.terminology.rules import any_of, kind_of, rules

ENTITY, BLANK = "■", "▢"
ACROSS_COMMA = "…"
"""Ends the cue of a denial that may not reach so far: 无发热，咳嗽、咳痰 can be read either way."""
FARTHEST = 150


@dataclass(frozen=True)
class _Rule:
    value: str
    kinds: Sequence[str]
    before: re.Pattern[str]
    passes_commas: bool
    until: re.Pattern[str]
    after: re.Pattern[str]
    unless: re.Pattern[str]


@dataclass(frozen=True)
class _Cues:
    rules: list[_Rule]
    false: re.Pattern[str]
    plain_list: re.Pattern[str]
    closed_list: re.Pattern[str]


@cache
def _cues() -> _Cues:
    data = rules("assertions")
    item = f"(?:{ENTITY}|{data['joints']})"
    return _Cues(
        [
            _Rule(
                rule["value"],
                rule.get("kinds", ()),
                any_of(rule.get("before", ())),
                rule.get("reach") == "sentence",
                any_of([*data["stops"], *rule.get("until", ())]),
                any_of(rule.get("after", ()), f"{_rest_of_list(rule.get('list'))}({{}})"),
                any_of(rule.get("unless", ())),
            )
            for rule in data["rule"]
        ],
        any_of(data["false"]),
        re.compile(f"{item}+(?:{data['tails']})*"),
        re.compile(f"(?:{item}|,)+等(?:{item}|{data['tails']})*(?![^,。;\\s])"),
    )


def _rest_of_list(wanted: bool | None) -> str:
    return f'(?:[”"]?(?:[、/及和与或]|以及)[“"]?{ENTITY}+){{0,12}}?' if wanted else ""


def with_assertions(record: Record, *, again: bool = False) -> Record:
    """Each span with an assertion, and under `cue` the words that decided it.

    A span that has one keeps it, unless `again`.
    """
    if not record.spans or (not again and all(span.assertion for span in record.spans)):
        return record
    note = _Note(record)

    def decided(span: Span) -> Span:
        value, cue = min(note.claims(span), key=lambda claim: ASSERTIONS.index(claim[0]))
        extra = {key: given for key, given in span.extra.items() if key != "cue"}
        return replace(span, assertion=value, extra=extra | ({"cue": cue} if cue else {}))

    spans = (decided(span) if again or not span.assertion else span for span in record.spans)
    return replace(record, spans=tuple(spans))


class _Note:
    def __init__(self, record: Record) -> None:
        self._text, self._cues = record.text, _cues()
        characters = list(fold(record.text).replace(ENTITY, "☑"))
        # A list may have members that nobody labelled, so known terms count as entities too.
        [terms] = built_in_dictionary().extract([record.text])
        for span in (*(record.spans or ()), *terms):
            characters[span.start : span.end] = ENTITY * span.length
        masked = "".join(characters)
        self._sections = Sections(masked, record)
        # Some write a space for a comma.
        masked = re.sub(f"(?<=[{ENTITY}史详天年]) (?= *{ENTITY})", ",", masked)
        self._masked = self._cues.false.sub(lambda found: BLANK * len(found[0]), masked)
        self._before = [
            [found.span() for found in rule.before.finditer(self._masked)]
            for rule in self._cues.rules
        ]

    def claims(self, span: Span) -> Iterator[tuple[str, str]]:
        """Every value that applies, each with its cue."""
        kind, section = kind_of(span.type), self._sections.around(span.start)
        for rule, cues in zip(self._cues.rules, self._before, strict=True):
            if (rule.kinds and kind not in rule.kinds) or rule.unless.match(self._masked, span.end):
                continue
            if found := rule.after.match(self._masked, self._end_of(span)):
                yield rule.value, self._text[found.start(1) : found.end(1)].strip(' ，,：:”"')
            if nearest := bisect_right(cues, span.start, key=lambda cue: cue[1]):
                start, end = cues[nearest - 1]
                if start >= section.start and self._reaches(rule, end, span.start):
                    passed = self._masked[end : span.start]
                    unclear = rule.value == "absent" and "," in passed and not self._is_closed(span)
                    if not (unclear and self._masked.startswith("未见", start)):
                        yield rule.value, self._text[start:end] + ACROSS_COMMA * unclear
        if section.value and (not section.kinds or kind in section.kinds):
            yield section.value, section.heading
        yield "present", ""

    def _is_closed(self, span: Span) -> bool:
        """Whether its list ends in 等."""
        return bool(self._cues.closed_list.match(self._masked, span.start))

    def _end_of(self, span: Span) -> int:
        """What follows a name also follows the parts of it, and the names run together with it."""
        end = span.end
        while self._masked.startswith(ENTITY, end):
            end += 1
        return end

    def _reaches(self, rule: _Rule, start: int, target: int) -> bool:
        if target - start > FARTHEST or rule.until.search(self._masked, start, target + 1):
            return False
        first, *others = self._masked[start:target].split(",")
        if rule.passes_commas or not others:
            return True
        if not first.rstrip(' ”"').endswith(ENTITY):
            return False
        if self._cues.closed_list.match(self._masked, start + len(first)):
            return True
        # 无发热，咳嗽，咳痰 is a list, and 无发热，咳嗽3天 is not.
        others[-1] += re.split("[,。;.!\r\n]", self._masked[target : target + FARTHEST])[0]
        return all(map(self._cues.plain_list.fullmatch, others))
