"""What the readers of tumours share."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from operator import attrgetter
from typing import Any

from bingli.annotation.observations import Observation
from bingli.annotation.roles import Role
from bingli.core.extraction.note import Note
from bingli.core.extraction.stages.assertions import assertion_at
from bingli.core.terminology.patterns import Patterns, last_match
from bingli.core.terminology.scanner import scanner

PATTERNS = Patterns("tumours")
_REPORT_LENGTH = 400


def find_all(name: str, note: Note) -> Iterator[re.Match[str]]:
    """Every match of a named pattern in the whole note."""
    return scanner("tumours", name).matches(note.folded)


def observed(name: str, start: int, end: int, value: float | str = "", **more: Any) -> Observation:
    return Observation("tumour", name, start, end, value, **more)


def specimen_at(note: Note, offset: int) -> dict[str, str]:
    """The attribute that says whether a report is of a resection or a biopsy, if the note does."""
    found = last_match(PATTERNS.specimen, note.folded, offset - _REPORT_LENGTH, offset)
    return {"specimen": found.lastgroup} if found and found.lastgroup else {}


def assertion_of(note: Note, start: int, end: int) -> tuple[str, str]:
    """The assertion of some words, and its doubt.

    A model may take the whole of 未见癌转移 for an entity, which hides the denial from the usual
    cues. So a denial just before the words and a sign just after them are read here.
    """
    if sign := PATTERNS.sign_after.match(note.folded, end):
        if sign["unknown"]:
            return "possible", "unknown"
        return ("absent" if sign["no"] else "present"), ""
    assertion, doubt = _usual_assertion(note, start, end)
    if assertion in ("present", "past"):
        is_denied = PATTERNS.denial.search(note.folded, max(start - 18, 0), start)
        return ("absent" if is_denied else "present"), doubt
    return assertion, doubt


def _usual_assertion(note: Note, start: int, end: int) -> tuple[str, str]:
    """Words within a finding have the assertion that it was given already."""
    index = bisect_right(note.entities, start, key=attrgetter("start"))
    entity = note.entities[index - 1] if index else None
    if entity and entity.assertion and entity.end >= end:
        # 拟行胃癌根治术 plans only the operation, so a treatment with a cue says nothing.
        is_plain_treatment = entity.role is Role.TREATMENT and not entity.cue
        if is_plain_treatment or entity.role in (Role.DISEASE, Role.SIGN):
            return entity.assertion, entity.doubt
    assertion, _cue, doubt = assertion_at(note, start, end, Role.DISEASE)
    return assertion, doubt


def whose(note: Note, start: int, end: int) -> str:
    """The assertion of a value, which is "family" if it describes a relative's tumour."""
    may_be_family = note.sections.around(start).kind == "family" or PATTERNS.relative.search(
        note.folded, max(start - _REPORT_LENGTH, 0), end
    )
    if may_be_family and _usual_assertion(note, start, end)[0] == "family":
        return "family"
    return "present"
