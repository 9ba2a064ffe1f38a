"""Variables whose values are observations: laboratory values, stages, markers and habits."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import chain
from typing import NamedTuple

from bingli.annotation.dates import parse_date
from bingli.annotation.observations import Observation
from bingli.annotation.text import fold
from bingli.core.study import cells, tumour_picks
from bingli.core.study.cells import Candidate, CellValue, value_text
from bingli.core.study.index import IndexedValue, Notes, ResultIndex
from bingli.core.study.matching import study_pattern
from bingli.core.study.quantities import parse_quantity, rounded
from bingli.core.study.ready_made import STAGE_PREFIX
from bingli.core.study.sources.finder import Finder
from bingli.core.study.sources.text_search import text_pattern
from bingli.core.study.variables import ValueType, Variable
from bingli.core.terminology import units
from bingli.core.terminology.patterns import expanded
from bingli.core.terminology.rules import rules

SECOND = "second"
_READ_TOGETHER = (tumour_picks.STAGING, tumour_picks.NODE_COUNTS)


class _Hint(NamedTuple):
    """A word that suggests that a note states a value, with the pattern to confirm it."""

    word: str
    pattern: re.Pattern[str]
    is_faint: bool = False
    """Whether it matters only in a note that gave nothing else."""


def observation_name(word: str, index: ResultIndex) -> str:
    """The name under which the stages store what the user calls `word`."""
    stored = {fold(name): name for name in (*index.values, *rules("study")["hints"])}
    test = units.known_test(word)
    return stored.get(fold(word)) or (test.name if test else word)


class MeasurementFinder(Finder):
    """Finds a variable's observations in one unit, and places that name it but gave no value."""

    def __init__(self, variable: Variable, index: ResultIndex) -> None:
        super().__init__(variable, index)
        self._names = list(dict.fromkeys(observation_name(w, index) for w in variable.contains))
        self.reads_others = any(set(group) & set(self._names) for group in _READ_TOGETHER)
        self._asks_for_specimen = any("specimen" in each for each in variable.only)
        if variable.type is ValueType.NUMBER and self._names and not self.unit:
            self.unit = self._usual_unit(self._names[0])
        self._hints: list[_Hint] = []
        if variable.attribute in ("", SECOND):
            self._hints = [hint for name in self._names for hint in _hints(name)]
        self.words = [hint.word for hint in self._hints]

    def _usual_unit(self, name: str) -> str:
        if test := units.known_test(name):
            return test.unit
        written = Counter(each.unit for each in self.index.values_of(name, None))
        return max(written, key=written.__getitem__, default="")

    def candidates(self, notes: Notes) -> Iterator[Candidate]:
        # For each note, a bit for each character that a value was read from.
        covered: defaultdict[int, int] = defaultdict(int)
        for name in self._names:
            is_blood_test = name in units.known_tests() and not self._asks_for_specimen
            for each in self.index.values_of(name, notes):
                covered[each.note] |= (1 << each.end) - (1 << each.start)
                reading = each.reading
                is_other_fluid = is_blood_test and "specimen" in reading.attributes
                if is_other_fluid or not self.is_wanted(reading):
                    continue
                value, doubt = self.counted(reading, *self._value(name, each))
                yield Candidate(
                    each.note,
                    each.start,
                    each.end,
                    value,
                    each.date,
                    doubt,
                    reading.assertion,
                    self.rank(reading),
                )
        for word, pattern, is_faint in self._hints:
            for note, at in self.index.occurrences(word, notes):
                read = covered.get(note, 0)
                if read and (is_faint or read >> at & 1):
                    continue
                found = pattern.match(self.index.notes[note].folded, at)
                if found and not read & (1 << found.end()) - (1 << at):
                    covered[note] |= 1 << at
                    doubt = cells.HINTED if is_faint else cells.UNCOUNTED
                    yield Candidate(note, at, at + len(word), None, "", doubt)

    def standard(
        self, notes: Sequence[int], found: Sequence[Candidate]
    ) -> Sequence[Candidate] | None:
        variable, name = self.variable, self._names[0]
        if name in units.known_tests() or variable.only:
            return None
        names = next((group for group in _READ_TOGETHER if name in group), (name,))
        by_note = [self._observations(note, names) for note in notes]
        if variable.type is ValueType.TEXTS:
            picked = tumour_picks.pick_texts(name, chain.from_iterable(by_note))
        else:
            is_prefix = variable.attribute == "prefix"
            picked = list(
                filter(None, [tumour_picks.pick(STAGE_PREFIX if is_prefix else name, by_note)])
            )
        place = {id(each): note for note, own in zip(notes, by_note, strict=True) for each in own}
        by_place = {(each.note, each.start): each for each in reversed(found)}
        return [each for one in picked if (each := by_place.get((place[id(one)], one.start)))]

    def _observations(self, note: int, names: Sequence[str]) -> list[Observation]:
        found = [
            Observation(
                "tumour",
                name,
                each.start,
                each.end,
                each.value,
                assertion=each.reading.assertion,
                attributes=each.reading.attributes,
            )
            for name in names
            for each in self.index.values_in(name, note)
        ]
        return sorted(found, key=lambda each: each.start)

    def _value(self, name: str, each: IndexedValue) -> tuple[CellValue, str]:
        kind, attribute = self.variable.type, self.variable.attribute
        if kind is ValueType.DATE:
            date = parse_date(each.date)
            return date, "" if date else cells.UNDATED
        given: float | str | None = each.value
        if attribute == SECOND and name != self._names[0]:
            attribute = ""  # 舒张压 stands in for the second value of 血压.
        if attribute:
            given = each.second if attribute == SECOND else each.reading.attributes.get(attribute)
        if kind is not ValueType.NUMBER:
            # A stage with no prefix still takes part, so that the prefix is the picked stage's.
            lacks_prefix = (
                attribute == "prefix" and not given and "basis" in each.reading.attributes
            )
            return value_text(given), cells.NO_PREFIX if lacks_prefix else ""
        unit = each.unit if attribute in ("", SECOND) else ""
        if isinstance(given, str):
            if not (quantity := parse_quantity(given)):
                return None, cells.UNREADABLE
            given, unit = quantity[0], quantity[1] or unit
        return (None, "") if given is None else self._number(name, given, unit, each)

    def _number(
        self, name: str, given: float, unit: str, each: IndexedValue
    ) -> tuple[CellValue, str]:
        number = given if unit == self.unit else units.convert(name, given, unit, self.unit)
        if number is None:
            return None, cells.ODD_UNIT
        standard = (
            number if self.unit == units.standard_unit(name) else units.convert(name, given, unit)
        )
        if standard is not None and not units.is_possible(name, standard):
            return None, cells.IMPOSSIBLE
        is_limit = each.sign or each.reading.attributes.get("range")
        return rounded(number), cells.LIMIT if is_limit else ""


@lru_cache(maxsize=512)
def _hints(name: str) -> list[_Hint]:
    if given := rules("study")["hints"].get(name):
        return [
            _Hint(
                word,
                re.compile(re.escape(word) + expanded("study", group.get("after", "")), re.VERBOSE),
                "faint" in group,
            )
            for group in (given if isinstance(given, list) else [given])
            for word in group["words"]
        ]
    test = units.known_test(name)
    spellings = [fold(word) for word in (name, *(test.also if test else ())) if len(word) > 1]
    after, later = study_pattern("value_after").pattern, study_pattern("value_later").pattern
    # 白蛋白 is not meant in 前白蛋白.
    longer = [other for other in _all_spellings() if other not in spellings]
    hints = []
    for word in spellings:
        before = "".join(
            f"(?<!{re.escape(other.removesuffix(word))})"
            for other in longer
            if other.endswith(word)
        )
        hints.append(_Hint(word, re.compile(before + text_pattern(word) + after)))
        hints.append(_Hint(word, re.compile(before + text_pattern(word) + later), is_faint=True))
    return hints


@cache
def _all_spellings() -> list[str]:
    return [fold(word) for test in units.known_tests().values() for word in (test.name, *test.also)]
