"""Who mentions what, in a form small enough to hold for a whole archive."""

import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from hashlib import sha256

from bingli.annotation.dates import Date, time_order
from bingli.annotation.formats.layout import plain
from bingli.annotation.records import Record
from bingli.annotation.roles import Role
from bingli.annotation.spans import ASSERTIONS
from bingli.annotation.text import fold
from bingli.core.study.findings import Matcher
from bingli.core.terminology.names import Names

Mention = tuple[Role, str]
"""An entity's role and text."""

UNCLEAR = "unclear"
"""A denial that may not reach this mention."""
_SAID = (*ASSERTIONS, UNCLEAR)
_ADMISSION = re.compile(
    "(住院|入院|就诊)(次数|次序)|住院次|第?几?次住院|(入院|就诊)日期|入院时间|admi(ssion|t)(date|time)"
)
_SERIAL = ("序号", "编号", "no", "id")


@lru_cache(maxsize=1024)
def _tells_admissions(column: str) -> bool:
    return bool(_ADMISSION.fullmatch(plain(column)))


@dataclass(frozen=True, slots=True)
class Note:
    id: int
    key: str
    """The same for this patient's text in any run or export. Corrections hang on it."""
    about: Record
    """The record without its text."""

    @property
    def visit(self) -> object:
        record, source = self.about, self.about.source
        if not (number := record.visit):
            return (source.file, source.sheet, source.row) if source.file else self.id
        # Each file counts its serial numbers from 1.
        is_serial = plain(source.id_column or "") in _SERIAL
        # Many hospitals keep one number for all of a patient's admissions.
        admission = [record.value(name) for name in record.meta if _tells_admissions(name)]
        return record.patient, number, is_serial and (source.file, source.sheet), *admission

    @property
    def day(self) -> tuple[Date, Date]:
        """What notes are sorted by. A note without a date comes last."""
        return time_order(self.about)


class MentionIndex:
    def __init__(self) -> None:
        self.notes: list[Note] = []
        # Each number is a note's index and an assertion's, in one.
        self._postings: defaultdict[Mention, array[int]] = defaultdict(lambda: array("I"))
        self._names: Names | None = None
        self._wordings: dict[Mention, str] = {}

    def add(self, record_id: int, record: Record) -> None:
        if record.spans is None:
            return
        for span in record.spans:
            mention = span.role, record.mention(span)
            unclear = span.assertion == "absent" and bool(span.doubt)
            said = _SAID.index(UNCLEAR if unclear else str(span.assertion))
            self._postings[mention].append(len(self.notes) * len(_SAID) + said)
        source = record.source
        # Two patients may have the same text, so something must tell them apart.
        # Stored corrections depend on this key, so it uses the numbers as they were typed.
        who = record.value(source.patient_column), record.value(source.id_column)
        if who[0] and plain(source.id_column or "") in _SERIAL:
            who = who[0], ""
        key = sha256(
            repr((who if any(who) else source.row or source.file, record.text)).encode()
        ).hexdigest()[:16]
        self.notes.append(
            Note(record_id, key, replace(record, text="", spans=None, observations=()))
        )

    def rows(self, *, by_visit: bool) -> list[list[int]]:
        """The notes of each patient or visit, earliest first."""
        rows: defaultdict[object, list[int]] = defaultdict(list)
        for index, note in enumerate(self.notes):
            rows[note.visit if by_visit else note.about.patient or note.visit].append(index)
        return [sorted(row, key=lambda index: self.notes[index].day) for row in rows.values()]

    @property
    def mentions(self) -> list[Mention]:
        return list(self._postings)

    def matching(self, matches: Matcher) -> list[Mention]:
        """An archive has too many different mentions to try the whole definition on each."""
        if self._names is not matches.names:
            self._names = matches.names
            self._wordings = {m: matches.wordings(m[0], fold(m[1])) for m in self._postings}
        likely = (
            mention for mention, text in self._wordings.items() if matches.contains.search(text)
        )
        return [mention for mention in likely if matches(mention[0], fold(mention[1]))]

    def occurrences(self, mention: Mention) -> Iterator[tuple[int, str]]:
        """The note's index and the assertion, for each."""
        for posting in self._postings[mention]:
            note, assertion = divmod(posting, len(_SAID))
            yield note, _SAID[assertion]

    def tally(self, mention: Mention) -> Counter[str]:
        return Counter(said.replace(UNCLEAR, "absent") for _note, said in self.occurrences(mention))
