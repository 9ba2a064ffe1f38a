"""What the words around a value say of it: whose it is, its specimen, and when it was measured."""

from bisect import bisect_right
from functools import cached_property

from bingli.annotation.roles import Role
from bingli.core.extraction.note import Note
from bingli.core.extraction.stages.assertions import assertion_at
from bingli.core.extraction.stages.measurements.names import PATTERNS
from bingli.core.extraction.stages.measurements.pairing import Reading
from bingli.core.terminology.patterns import start_after
from bingli.core.terminology.scanner import scanner

_CLAUSE_REACH = 30
_SPECIMEN_REACH = 200
_OPENING_WORDS = 30
"""This many characters at a note's start are searched for the kind of note."""


class Context:
    """Answers questions about the readings of one note. It scans the note only when it must."""

    def __init__(self, note: Note) -> None:
        self._note, self._text = note, note.folded

    def clause(self, reading: Reading) -> str:
        """The text from the start of the reading's clause to its value."""
        start = start_after(PATTERNS.clause_break, self._text, reading.start, _CLAUSE_REACH)
        return self._text[start : reading.value.start]

    def is_result(self, reading: Reading, clause: str) -> bool:
        """Whether it was measured in this patient. A target, a threshold or a relative's is not."""
        name, value = reading.name, reading.value
        section = self._note.sections.around(name.start).kind
        if section == "family" or PATTERNS.not_a_result.search(clause):
            return False
        if section in ("plan", "advice") and (value.sign or PATTERNS.fluctuates.search(clause)):
            return False
        if value.sign and PATTERNS.condition_after.match(self._text, value.end):
            return False
        return not (
            self._mentions_relatives
            and assertion_at(self._note, name.start, name.end, Role.TEST)[0] == "family"
        )

    def specimen(self, reading: Reading) -> str:
        """The specimen that was last named, unless it is blood."""
        text, name = self._text, reading.name
        number = bisect_right(self._specimen_words, (name.start, 0))
        if not number or name.start - self._specimen_words[number - 1][0] > _SPECIMEN_REACH:
            return ""
        found = PATTERNS.specimen.match(text, self._specimen_words[number - 1][0])
        if not found or name.is_bedside or text.startswith("血", name.start):
            return ""
        if found["routine"] and (
            reading.value.unit.startswith(("×10^9", "×10^12", "%"))
            or not PATTERNS.in_urine_or_stool.search(text[name.start : name.end])
        ):
            return ""
        return found[0].removesuffix("液") if found["routine"] else found[0]

    def occasion(self, reading: Reading, clause: str) -> str:
        """One of "admission", "discharge" and "history", or nothing if the note does not say."""
        if PATTERNS.usual_value.search(clause):
            return "history"
        section = self._note.sections.around(reading.start)
        starts, occasions = self._occasions
        number = bisect_right(starts, reading.value.start)
        latest = occasions[number - 1] if number and starts[number - 1] >= section.start else None
        if section.kind == "past":
            return latest or "history"
        if latest is None and section.kind in ("admission", "discharge"):
            return section.kind
        if latest is None and section.kind == "examination" and not self._is_later_note:
            return "admission"
        return latest or ""

    @cached_property
    def _occasions(self) -> tuple[list[int], list[str]]:
        """Where each of the words about time starts, and the occasion that it opens."""
        text, starts = self._text, []
        occasions: list[str] = []
        is_first_examination, elsewhere = not self._is_later_note, -1
        for start, _end in scanner("measurements", "time_words").ranges(text):
            occasion = ""
            if PATTERNS.at_admission.match(text, start):
                occasion, is_first_examination = "admission", False
            elif PATTERNS.at_discharge.match(text, start):
                occasion = "discharge"
            elif PATTERNS.examination.match(text, start):
                under = self._note.sections.around(max(start - 1, 0)).kind
                if occasions and occasions[-1]:
                    occasion = occasions[-1]
                elif under == "discharge":
                    occasion = under
                elif is_first_examination and elsewhere < self._note.sentence(start)[0]:
                    occasion, is_first_examination = "admission", False
            else:
                elsewhere = start if PATTERNS.another_time.match(text, start) else -1
            starts.append(start)
            occasions.append(occasion)
        return starts, occasions

    @cached_property
    def _is_later_note(self) -> bool:
        titles = (*self._note.sections.titles, self._text[:_OPENING_WORDS])
        return any(map(PATTERNS.later_note.search, titles))

    @cached_property
    def _specimen_words(self) -> list[tuple[int, int]]:
        return scanner("measurements", "specimen_words").ranges(self._text)

    @cached_property
    def _mentions_relatives(self) -> bool:
        return bool(scanner("assertions", "relative").ranges(self._text))
