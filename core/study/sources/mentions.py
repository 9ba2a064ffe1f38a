"""Variables whose values come from entities, their details, or words in the text."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from bingli.annotation.dates import parse_date
from bingli.annotation.roles import Role
from bingli.annotation.spans import Span
from bingli.annotation.text import fold
from bingli.core.extraction.note import Note
from bingli.core.extraction.sections import Sections
from bingli.core.extraction.stages.assertions import assertion_at
from bingli.core.study import cells, tumour_picks
from bingli.core.study.cells import Candidate, CellValue, Code
from bingli.core.study.index import IndexedNote, Notes, Reading, ResultIndex
from bingli.core.study.matching import Matcher, Wordings, study_pattern
from bingli.core.study.quantities import daily_dose, in_unit, parse_quantity
from bingli.core.study.sources import context
from bingli.core.study.sources.finder import Finder
from bingli.core.study.sources.text_search import TextSearch, gapped_words, overlaps
from bingli.core.study.variables import DAILY_DOSE, Pick, ValueSource, ValueType, Variable
from bingli.core.terminology.drugs import PATTERNS as DRUG_PATTERNS

_ROLES = {"treatment": Role.DRUG, "test": Role.TEST}
_OPERATIONS = "procedure=operation"
_CONTEXT_REACH = 1000
_SITE_REACH = 12
"""How many characters before an unmarked word may name its site."""


class MentionFinder(Finder):
    """Finds the entities that match a variable, and its words where no such entity is.

    Those words count if the source is the text. Otherwise they are given as uncounted.
    """

    def __init__(self, variable: Variable, index: ResultIndex, wordings: Wordings) -> None:
        super().__init__(variable, index)
        self._matcher = matcher = Matcher(variable, wordings.names)
        self._wordings = wordings
        self.matches = matcher.matches(wordings)
        self._broader = matcher.broader(wordings)
        self._asks_if_given = (
            variable.type is ValueType.YES_NO and variable.type_group == "treatment"
        )
        self._wants_operations = _OPERATIONS in variable.only
        self._counts_words = variable.source is ValueSource.WORDS
        self._search = TextSearch(index, matcher.spellings, gaps=self._counts_words)
        self._attribute = variable.attribute if variable.source is ValueSource.ATTRIBUTE else ""
        if variable.type is ValueType.DATE:
            self._attribute = "date"
        hints = variable.hints or gapped_words(variable)
        self._hints = TextSearch(index, dict.fromkeys(map(fold, hints), True), gaps=True)
        self.words = [*self._search.words, *self._hints.words]
        if variable.type is ValueType.NUMBER and not self.unit:
            self.unit = self._commonest_unit()

    def _commonest_unit(self) -> str:
        index = self.index
        written = Counter(
            self._detail(index.reading(entity)) for entity in index.entities(self.matches, None)
        )
        units: Counter[str] = Counter()
        for text, count in written.items():
            if quantity := parse_quantity(text):
                units[quantity[1]] += count
        return max(units, key=units.__getitem__, default="")

    def _detail(self, reading: Reading) -> str:
        details = reading.attributes
        if self._attribute == DAILY_DOSE:
            return daily_dose(details.get("dose", ""), details.get("frequency", ""))
        return details.get(self._attribute, "")

    def candidates(self, notes: Notes) -> Iterator[Candidate]:
        index, texts = self.index, self.index.notes
        # Most entities share their mention and their reading with many others.
        known: dict[tuple[int, int, str], tuple[CellValue, str, str, int] | None] = {}
        # For each note, a bit for each character that a candidate has taken.
        covered: defaultdict[int, int] = defaultdict(int)
        affirmed: set[int] = set()
        # The notes that already give a value, where a hint would add nothing.
        answered: set[int] = set()
        note_of, starts, ends = index.note_of, index.starts, index.ends
        mention_of, reading_of, date_of = index.mention_of, index.reading_of, index.date_of
        dates, readings, by_date = index.dates, index.readings, self._attribute == "date"
        for entity in index.entities(self.matches, notes):
            note, start, end = note_of[entity], starts[entity], ends[entity]
            reading, date = reading_of[entity], dates[date_of[entity]]
            covered[note] |= (1 << end) - (1 << start)
            key = mention_of[entity], reading, date if by_date else ""
            if key not in known:
                known[key] = self._judge(key[0], readings[reading], date)
            if judged := known[key]:
                value, doubt, assertion, rank = judged
                if self._asks_if_given and assertion == "planned":
                    value, doubt = context.planned_treatment(texts[note].folded, start)
                elif self._asks_if_given and not date and note not in affirmed:
                    doubt = doubt or self._doubt_if_given(
                        note, start, end, readings[reading], value
                    )
                elif by_date and value and context.lacks_year(texts[note].folded, start, date):
                    doubt = doubt or cells.GUESSED_YEAR
                if value is Code.YES and not doubt:
                    affirmed.add(note)
                if value is not None and value is not Code.DENIED and not by_date:
                    answered.add(note)
                yield Candidate(note, start, end, value, date, doubt, assertion, rank)
        yield from self._broader_denials(notes)
        # Another yes cannot change a cell that is already yes, so it is looked for only when a
        # person opens the cell.
        is_settled = (
            notes is None and self.variable.pick is Pick.ANY and not self.variable.has_window
        )
        for note, start, end in self._search.find(notes):
            bits = (1 << end) - (1 << start)
            if covered[note] & bits or (
                is_settled
                and note in affirmed
                and self._counts_words
                and not context.is_denied(texts[note].folded, start)
            ):
                continue
            if self._is_meant(note, start, end):
                covered[note] |= bits
                yield self._from_words(note, start, end)
        yield from self._hinted(notes, answered, covered)

    def _hinted(
        self, notes: Notes, answered: set[int], covered: Mapping[int, int]
    ) -> Iterator[Candidate]:
        """One hint is enough for a note, except for a date, where an earlier one may matter."""
        for note, start, end in self._hints.find(notes):
            text = self.index.notes[note].folded
            if (
                note in answered
                or covered.get(note, 0) & (1 << end) - (1 << start)
                or context.is_surely_denied(text, start)
                or overlaps(self._matcher.excluding_spellings, text, start, end)
            ):
                continue
            if self._attribute != "date":
                answered.add(note)
            yield Candidate(note, start, end, None, "", cells.HINTED)

    def _doubt_if_given(
        self, note: int, start: int, end: int, reading: Reading, value: CellValue
    ) -> str:
        text = self.index.notes[note].folded
        is_in_doubt = value is Code.YES and context.is_only_named(text, start, end, reading)
        return cells.ONLY_NAMED if is_in_doubt else ""

    def _broader_denials(self, notes: Notes) -> Iterator[Candidate]:
        index = self.index
        for entity in index.entities(self._broader, notes) if self._broader else ():
            reading = index.reading(entity)
            if reading.assertion == "absent" and self.is_wanted(reading):
                place = index.note_of[entity], index.starts[entity], index.ends[entity]
                yield Candidate(*place, Code.DENIED, index.date(entity), reading.doubt, "absent")

    def standard(
        self, notes: Sequence[int], found: Sequence[Candidate]
    ) -> Sequence[Candidate] | None:
        if not self._wants_operations:
            return None
        index = self.index
        by_place = {(each.note, each.start, each.end): each for each in found}
        candidates: dict[int, Candidate] = {}
        by_note: list[list[Span]] = []
        for note in notes:
            by_note.append([])
            for at in index.entities_in(note):
                start, end, reading = index.starts[at], index.ends[at], index.reading(at)
                if candidate := by_place.get((note, start, end)):
                    date = {"date": index.date(at)} if index.date(at) else {}
                    details = {**reading.attributes, **date}
                    by_note[-1].append(
                        Span(start, end, "", reading.assertion, id=at, attributes=details)
                    )
                    candidates[at] = candidate
        first = tumour_picks.first_operation(by_note)
        return [candidates[first.id]] if first else []

    def _judge(
        self, number: int, reading: Reading, date: str
    ) -> tuple[CellValue, str, str, int] | None:
        """The value, doubt, assertion and rank of an entity, or None if it does not count."""
        if not self.is_wanted(reading):
            return None
        match, mention = self.matches[number], self.index.mentions[number]
        written = mention.name or mention.text
        if self._attribute:
            written = date if self._attribute == "date" else self._detail(reading)
            if not written and self._attribute == DAILY_DOSE and "dose" in reading.attributes:
                value, doubt = self.counted(reading, None, cells.NO_DAILY_DOSE)
                return value, doubt, reading.assertion, self.rank(reading)
            if not written and self._attribute != "date":
                return None
        value, doubt = self.counted(reading, *self._value(written))
        if value is Code.DENIED and not match.can_deny:
            # Denying a narrower disease says nothing. For a symptom that is less clear, so the cell
            # is flagged.
            value, doubt = None, cells.NARROWER if mention.role is Role.SYMPTOM else ""
        elif match.is_by_site and value is not None:
            doubt = doubt or cells.BY_SITE
        elif mention.text.startswith("胎儿") and "胎" not in "".join(self.variable.contains):
            # 胎儿左肾积水 is not the mother's, but a study of fetuses may mean it.
            doubt = doubt or ("wording" if value is not None else "")
        elif self._wants_operations and study_pattern("minor_operation").search(fold(mention.text)):
            doubt = doubt or (cells.MINOR_OPERATION if cells.is_positive(value) else "")
        if match.is_proposed:
            value, doubt = None, cells.PROPOSED_CODE if cells.is_positive(value) else ""
        return value, doubt, reading.assertion, self.rank(reading)

    def _value(self, written: str) -> tuple[CellValue, str]:
        match self.variable.type:
            case ValueType.DATE:
                date = parse_date(written)
                return date, "" if date else cells.UNDATED
            case ValueType.NUMBER:
                if not (quantity := parse_quantity(written)):
                    return None, cells.UNREADABLE
                number = in_unit(*quantity, self.unit)
                return number, cells.ODD_UNIT if number is None else ""
        return written, ""

    def _is_meant(self, note: int, start: int, end: int) -> bool:
        """Whether an unmarked word is the variable's, and not part of what it excludes."""
        index, variable = self.index, self.variable
        text = index.notes[note].folded
        if variable.sites:
            clause = study_pattern("clause_end").split(text[max(0, start - _SITE_REACH) : end])[-1]
            if not self._matcher.is_at_site(clause) or self._matcher.excludes.search(clause):
                return False
        if not variable.excludes:
            return True
        around = (
            e for e in index.entities_in(note) if index.starts[e] < end and start < index.ends[e]
        )
        wordings = (self._wordings.all[index.mention_of[entity]] for entity in around)
        if any(map(self._matcher.excludes.search, wordings)):
            return False
        return not overlaps(self._matcher.excluding_spellings, text, start, end)

    def _is_ambiguous(self, text: str, start: int, end: int) -> bool:
        """Whether an unmarked abbreviation may mean something else, as EPI does in CKD-EPI.

        It is trusted if the user typed it, or if directions or a + follow it.
        """
        return bool(
            not self._matcher.spellings.get(text[start:end])
            and study_pattern("short_abbreviation").fullmatch(text, start, end)
            and not DRUG_PATTERNS.shows_a_drug.match(text, end)
            and not text.startswith("+", end)
        )

    def _from_words(self, note: int, start: int, end: int) -> Candidate:
        variable, indexed = self.variable, self.index.notes[note]
        if (
            not self._counts_words
            or variable.only
            or self._is_ambiguous(indexed.folded, start, end)
        ):
            assertion = "absent" if context.is_denied(indexed.folded, start) else "present"
            return Candidate(note, start, end, None, "", cells.UNCOUNTED, assertion)
        role = _ROLES.get(variable.type_group, Role.DISEASE)
        assertion, doubt = _assertion(self.index, note, start, end, role)
        reading, word = Reading(assertion, doubt, {}), indexed.text[start:end]
        value, doubt = self.counted(reading, *self._value("" if self._attribute else word))
        if value is Code.DENIED and not self._matcher.can_deny_in_text(fold(word)):
            value, doubt = None, ""
        if self._asks_if_given and assertion == "planned":
            value, doubt = context.planned_treatment(indexed.folded, start)
        elif self._asks_if_given:
            doubt = doubt or self._doubt_if_given(note, start, end, reading, value)
        return Candidate(note, start, end, value, "", doubt, assertion, self.rank(reading))


def _assertion(index: ResultIndex, note: int, start: int, end: int, role: Role) -> tuple[str, str]:
    """The assertion of words that match no entity, and its doubt."""
    key = note, start, end, role
    if key not in index.word_assertions:
        for entity in index.entities_in(note):
            if index.starts[entity] <= start and end <= index.ends[entity]:
                index.word_assertions[key] = index.reading(entity)[:2]
                break
        else:
            first, last = _passage(index.notes[note], start, end)
            record = index.excerpt(note, first, last)
            read = Note(record)
            read.set_entities(list(record.spans or ()))
            assertion, _cue, doubt = assertion_at(read, start - first, end - first, role)
            index.word_assertions[key] = assertion, doubt
    return index.word_assertions[key]


def _passage(note: IndexedNote, start: int, end: int) -> tuple[int, int]:
    """The context of a word: its sentence, from the heading above it if there is one."""
    text = note.folded
    section = Sections(text, note.record).around(start)
    first = section.start if section.heading else text.rfind("。", 0, start) + 1
    return max(first, start - _CONTEXT_REACH), min(
        text.find("。", end) + 1 or len(text), end + _CONTEXT_REACH
    )
