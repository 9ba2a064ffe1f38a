"""Whether an entity is affirmed, denied, planned, suspected, past or someone else's.

The method is ConText's (Harkema et al., 2009): cues with a direction and a reach. The cues are in
`assets/rules/assertions.toml`, which also explains their keys.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from bingli.annotation import doubts
from bingli.annotation.roles import Role
from bingli.annotation.spans import ASSERTIONS, Span
from bingli.core.extraction.note import ENTITY_MARK, Entity, Note
from bingli.core.extraction.stage import Stage
from bingli.core.terminology.rules import any_of, rules

ENTITY, BLANK = ENTITY_MARK, "▢"
_RANKS = {value: rank for rank, value in enumerate(ASSERTIONS)}
ACROSS_COMMA = "…"
"""Ends the cue of a denial that may not reach so far: 无发热，咳嗽、咳痰 can be read either way."""
FARTHEST = 150


@dataclass(frozen=True)
class _Rule:
    value: str
    roles: Sequence[str]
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
                rule.get("roles", ()),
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


class Assertions(Stage):
    """Gives each entity that has no assertion one, with the cue that decided it.

    In 否认高血压、糖尿病史, the cue 否认 reaches through the list, so both are absent.
    """

    name = "assertions"
    data_files = ("rules/assertions.toml",)

    def read(self, note: Note) -> None:
        if waiting := [entity for entity in note.entities if not entity.assertion]:
            cues = _NoteCues(note)
            for entity in waiting:
                entity.assertion, entity.cue = min(
                    cues.claims(entity), key=lambda claim: _RANKS[claim[0]]
                )
                entity.doubt = doubts.ACROSS_COMMA if entity.cue.endswith(ACROSS_COMMA) else ""


def assertion_at(note: Note, start: int, end: int, role: Role) -> tuple[str, str, str]:
    """The assertion of any words of a note, with its cue and its doubt."""
    entity = Entity(Span(start, end, "", type_role=role), note.text)
    value, cue = min(_NoteCues(note, start, end).claims(entity), key=lambda c: _RANKS[c[0]])
    return value, cue, doubts.ACROSS_COMMA if cue.endswith(ACROSS_COMMA) else ""


class _NoteCues:
    def __init__(self, note: Note, start: int = 0, end: int = 0) -> None:
        self._text, self._cues, self._sections = note.text, _cues(), note.sections
        masked = note.masked[:start] + ENTITY * (end - start) + note.masked[end:]
        # Some write a space for a comma.
        masked = re.sub(f"(?<=[{ENTITY}史详天年]) (?= *{ENTITY})", ",", masked)
        self._masked = self._cues.false.sub(lambda found: BLANK * len(found[0]), masked)
        self._before = [
            [found.span() for found in rule.before.finditer(self._masked)]
            for rule in self._cues.rules
        ]

    def claims(self, span: Entity) -> Iterator[tuple[str, str]]:
        """Every value that applies, each with its cue."""
        role, section = span.role, self._sections.around(span.start)
        for rule, cues in zip(self._cues.rules, self._before, strict=True):
            if (rule.roles and role not in rule.roles) or rule.unless.match(self._masked, span.end):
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
        if section.value and (not section.roles or role in section.roles):
            yield section.value, section.heading
        yield "present", ""

    def _is_closed(self, span: Entity) -> bool:
        """Whether its list ends in 等."""
        return bool(self._cues.closed_list.match(self._masked, span.start))

    def _end_of(self, span: Entity) -> int:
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
