"""The cues of a passage, and how far each of them reaches."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from itertools import accumulate
from operator import attrgetter

from bingli.annotation import doubts
from bingli.annotation.roles import Role
from bingli.core.extraction.note import Note
from bingli.core.extraction.stages.assertions.cues import (
    RANKS,
    Rule,
    all_rules,
    cues_after,
    patterns,
    section_value,
)
from bingli.core.extraction.stages.assertions.layout import NEW_ITEM, Layout
from bingli.core.terminology.denials import denial_in_name
from bingli.core.terminology.scanner import scanner

FARTHEST = 150
"""No cue reaches further than this many characters."""
MOST_CUES = 20
"""At most this many cues before an entity are tried, nearest first."""
LONGEST_DENIED_SIGN = 4
BLANK = "▢"
"""What each character of a false cue reads as."""

_PRESENT_RANK = RANKS["present"]
_NO_CUE_STARTS = "。;、"
_ANSWERED_BY_YES = ("absent", "possible")


@dataclass(slots=True)
class _Cue:
    start: int
    end: int
    limit: int
    """Where its sentence or list item ends."""
    rule: Rule


@dataclass(slots=True)
class _Target:
    start: int
    end: int
    role: Role
    name: str


@dataclass(slots=True)
class _Claim:
    rule: Rule
    start: int
    end: int
    doubt: str


class Passage:
    """A note, or a part of one that starts at `offset`, with the cues that reach forward in it."""

    def __init__(self, note: Note, masked: str, offset: int = 0) -> None:
        self._note, self._offset = note, offset
        self._layout = Layout(masked, note.text[offset : offset + len(masked)])
        self._text = text = scanner("assertions", "false_cues").blank(self._layout.text, BLANK)
        self._has_items = NEW_ITEM in text
        self._stops = [
            *(start for start, _end in scanner("assertions", "stops").ranges(text)),
            len(text),
        ]
        self._cues = sorted(
            (
                _Cue(start, end, self._limit(end), rule)
                for rule in all_rules()
                if rule.before
                for start, end in rule.before.ranges(text)
            ),
            key=attrgetter("end"),
        )
        self._cue_ends = [cue.end for cue in self._cues]
        self._farthest_limits = list(accumulate((cue.limit for cue in self._cues), max))

    def assertion(self, start: int, end: int, role: Role) -> tuple[str, str, str]:
        """The assertion, cue and doubt of this range of the note, which must be masked."""
        note, section = self._note, self._note.sections.around(start)
        name = note.folded[start:end]
        offset, layout = self._offset, self._layout
        first, last, earliest = start - offset, end - offset, section.start - offset
        if layout.has_joined_lines:
            first, last, earliest = map(layout.from_masked, (first, last, earliest))
        best = self._claim_after(last, role, name)
        if cues := self._cues_reaching(first):
            best = self._claim_before(cues, _Target(first, last, role, name), earliest, best)
        rank = best.rule.rank if best else _PRESENT_RANK
        if section.kind and (value := section_value(section.kind, role)) and RANKS[value] < rank:
            found, rank = (value, section.heading, ""), RANKS[value]
        elif best:
            found = (best.rule.value, self._cue_as_written(best), best.doubt)
        else:
            found = ("present", "", "")
        if rank > RANKS["absent"] and (denial := denial_in_name(name, role)):
            return "absent", denial[0], ""
        return found

    def _cue_as_written(self, claim: _Claim) -> str:
        start = self._offset + self._layout.to_masked(claim.start)
        end = self._offset + self._layout.to_masked(claim.end - 1) + 1
        cue = self._note.text[start:end].strip(' \t，,：:”"')
        return f"{cue}…" if claim.doubt == doubts.ACROSS_COMMA else cue

    def _limit(self, cue_end: int) -> int:
        """The next stop. A cue that heads a list, as in 考虑：1.…2.…, passes its numbers."""
        following = bisect_left(self._stops, cue_end)
        if self._has_items and patterns.heads_numbered_list.match(self._text, cue_end):
            while self._stops[following] < cue_end + FARTHEST and self._text.startswith(
                NEW_ITEM, self._stops[following]
            ):
                following += 1
        return min(self._stops[following], cue_end + FARTHEST)

    def _claim_after(self, end: int, role: Role, name: str) -> _Claim | None:
        """The best cue straight after the entity, or after the list that it is in."""
        text, best = self._text, None
        rest = patterns.rest_of_list.match(text, end)
        if not rest:
            return None
        for place, for_list in {rest.end(): True, rest.end("run"): False}.items():
            if text[place : place + 1] in _NO_CUE_STARTS:
                continue
            cues, by_group = cues_after(role, for_list=for_list)
            if found := cues.match(text, place):
                rule = by_group[found.lastgroup]
                if not rule.except_names.search(name) and (not best or rule.rank <= best.rule.rank):
                    best = _Claim(rule, *found.span(), rule.doubt)
        return best

    def _cues_reaching(self, start: int) -> list[_Cue]:
        """The cues before an offset whose sentence may still hold it, nearest first."""
        last = bisect_right(self._cue_ends, start)
        first = max(bisect_left(self._farthest_limits, start), last - MOST_CUES)
        return self._cues[first:last][::-1]

    def _claim_before(
        self, cues: list[_Cue], target: _Target, earliest: int, best: _Claim | None
    ) -> _Claim | None:
        """The best of `best` and the cues before the entity. Each rule has its nearest cue."""
        text, tried = self._text, set()
        start, end, role = target.start, target.end, target.role
        for cue in cues:
            rule = cue.rule
            if cue.limit < start or cue.start < earliest or role not in rule.roles or rule in tried:
                continue
            tried.add(rule)
            if best and (rule.rank, bool(rule.doubt)) >= (best.rule.rank, bool(best.doubt)):
                continue
            if rule.until.search(text, cue.end, start + 1) or rule.unless.match(text, end):
                continue
            if rule.value in _ANSWERED_BY_YES and patterns.answer_yes.match(text, end):
                continue
            if (doubt := self._doubt_of_reach(cue, target)) is not None:
                if self._layout.may_be_two_lines(cue.end, start):
                    doubt = "line"
                best = _Claim(rule, cue.start, cue.end, doubt or rule.doubt)
        return best

    def _doubt_of_reach(self, cue: _Cue, target: _Target) -> str | None:
        """Return None if a comma stops the cue, "" if it surely reaches, or else the doubt."""
        text, start = self._text, target.start
        if cue.rule.reach == "sentence" or not (
            found := patterns.comma.search(text, cue.end, start)
        ):
            return ""
        if patterns.opens_quotation.match(text, cue.end, start):
            return ""
        comma = found.start()
        if cue.rule.reach == "clause" or not patterns.item_end.match(text, comma):
            return None
        # 无发热，咳嗽等 is surely a list, 无发热，咳嗽 may be one, and 无发热，咳嗽3天 is not.
        farthest = start + FARTHEST
        closed = patterns.closed_list.match(text, comma, farthest)
        if closed and closed.end() > start:
            return ""
        plain = patterns.plain_list.match(text, comma, farthest)
        if not plain or plain.end() <= start:
            return None
        if cue.rule.value != "absent" or patterns.denied_history.match(text, cue.start, farthest):
            return ""
        if patterns.denies_one_clause.match(text, cue.start):
            return None
        # An examination lists its findings with commas, and few of the denied ones have long names.
        is_long_sign = target.role is Role.SIGN and len(target.name) > LONGEST_DENIED_SIGN
        if is_long_sign or patterns.own_statement.search(target.name):
            return None
        return doubts.ACROSS_COMMA
