"""Which value belongs to which name."""

import re
from dataclasses import dataclass, replace

from bingli.annotation.roles import Role
from bingli.core.extraction.note import Note
from bingli.core.extraction.stages.measurements.names import (
    LONGEST_NAME,
    PATTERNS,
    Name,
    find_names,
    in_full,
    word_start,
)
from bingli.core.extraction.stages.measurements.values import Value, read_pressure, read_value
from bingli.core.terminology.patterns import last_match
from bingli.core.terminology.rules import rules
from bingli.core.terminology.scanner import scanner
from bingli.core.terminology.units import KnownTest, convert, is_possible, known_tests, spelled

MOST_VALUES = 12
"""The longest list of values that one name, or one list of names, can have."""
_PRESSURE_REACH = 40
_SHORTEST_SAFE_NAME = 3
"""A shorter abbreviation with a bare number may be anything: pT3, TC 4."""


@dataclass(slots=True)
class Reading:
    """A name with its value. `test` is the listed test that they belong to, if any."""

    name: Name
    value: Value
    test: KnownTest | None
    start: int
    """The name's start, or where the words about a later value of the same name start."""
    doubt: str = ""


def readings(note: Note) -> list[Reading]:
    """Every value of a note that has a name, in the order of the text."""
    reader = _Reader(note)
    reader.read_named_values()
    reader.read_other_results()
    reader.read_later_pressures()
    return sorted(reader.found, key=lambda reading: reading.value.start)


class _Reader:
    def __init__(self, note: Note) -> None:
        self._text, self._names = note.folded, find_names(note)
        self._name_starts = {name.start for name in self._names}
        self._drug_ends = {entity.end for entity in note.entities if entity.role is Role.DRUG}
        self._reached = 0
        self.found: list[Reading] = []

    def read_named_values(self) -> None:
        text, joined_end, is_header = self._text, 0, False
        joined: list[Name] = []
        for name in self._names:
            if name.end <= self._reached:
                continue
            name.start = max(name.start, self._reached) if not name.tests else name.start
            joint = joined and PATTERNS.name_joint.fullmatch(text, joined_end, name.start)
            # A name that comes again, as in CEA、CA125，CEA分别为…, starts a new statement.
            if not joint or (name.tests and any(name.tests == each.tests for each in joined)):
                joined = []
            else:
                is_header = bool(joint["spaces"])
            joined = [*joined[1 - MOST_VALUES :], name]
            joined_end = name.end
            if brackets := PATTERNS.name_brackets.match(text, name.end):
                name.unit, joined_end = spelled(brackets["unit"] or ""), brackets.end()
            if found := self._values_after(joined, joined_end, is_header=is_header):
                self.found += found
                self._reached, joined = found[-1].value.end, []

    def _values_after(self, names: list[Name], end: int, *, is_header: bool) -> list[Reading]:
        text = self._text
        if len(names) > 1 and is_header and (row := PATTERNS.next_row.match(text, end)):
            return self._one_each(names, row.end(), PATTERNS.cell_joint)
        link = PATTERNS.link.match(text, end)
        if not link or not PATTERNS.start_of_value.match(text, link.end()):
            return []
        if not is_header:
            for first in range(len(names) - 1):
                if found := self._one_each(names[first:], link.end(), PATTERNS.value_joint):
                    # The earlier names have no value, so a value may have been left out.
                    if first and names[first - 1].tests:
                        return [replace(reading, doubt="pairing") for reading in found]
                    return found
        name = in_full(names[-1], text, self._reached)
        name.unit = name.unit or spelled(link["unit"] or "")
        value = self._value_of(name, link.end())
        if value and not value.unit and text[name.start - 1 : name.start] == "/":
            return self._after_slash(names, value)
        return self._series(name, value) if value else []

    def _after_slash(self, names: list[Name], value: Value) -> list[Reading]:
        """白蛋白/球蛋白 1.5 is a ratio. In XX/AST 120/88 the second value is the known name's."""
        name, text = names[-1], self._text
        if not text.startswith("/", value.end):
            start = word_start(text, name.start - 1, self._reached)
            return self._series(Name(start, name.end, is_marked=True), value)
        second = self._value_of(name, value.end + 1)
        return self._series(name, second) if second else []

    def _one_each(self, names: list[Name], start: int, joint: re.Pattern[str]) -> list[Reading]:
        """Pair each name with one value. Return nothing if the two counts differ."""
        text, values, at = self._text, [], start
        for name in names:
            if not (value := self._value_of(name, at)):
                return []
            values.append(value)
            following = joint.match(text, value.end)
            at = following.end() if following else len(text)
        if read_value(text, at) and not PATTERNS.date.match(text, at):
            return []
        names = [in_full(names[0], text, self._reached), *names[1:]]
        found = []
        for name, value in zip(names, values, strict=True):
            shared = replace(value, unit=value.unit or values[-1].unit)
            if not name.tests or any(_suits(test, shared) for test in name.tests):
                value.unit = shared.unit
            found.append(self._reading(name, value, is_listed=True))
        return [reading for reading in found if reading] if all(found) else []

    def _series(self, name: Name, first: Value) -> list[Reading]:
        """A name's value, and any that follow it as the result changes."""
        text, values, starts = self._text, [first], [name.start]
        confirmed = 1
        while len(values) < MOST_VALUES and (
            link := PATTERNS.next_value.match(text, values[-1].end)
        ):
            value, previous = self._value_of(name, link.end()), values[-1]
            if not value or not self._name_starts.isdisjoint(range(previous.end, link.end())):
                break
            if value.unit:
                if previous.unit not in ("", value.unit):
                    break
            elif not PATTERNS.end_of_value.match(text, value.end):
                break
            values.append(value)
            words = "dated" if link["dated"] else "change"
            starts.append(link.start(words) if link[words] else name.start)
            if value.unit or not link["list"]:
                # A bare number after a comma counts only if a later one gives their unit.
                confirmed = len(values)
        del values[confirmed:], starts[confirmed:]
        unit = next((value.unit for value in values if value.unit), "")
        # In 5,8ng/ml the comma may be a mistyped point.
        is_one_number = PATTERNS.comma_for_point.fullmatch(text, first.start, values[-1].end)
        found = []
        for value, start in zip(values, starts, strict=True):
            value.unit = value.unit or unit
            if not (reading := self._reading(name, value)):
                break
            reading.start = start
            if is_one_number:
                reading.doubt = reading.doubt or "wording"
            found.append(reading)
        return found

    def _value_of(self, name: Name, start: int) -> Value | None:
        text = self._text
        if text.endswith(("血压", "bp"), name.start, name.end) and (
            pair := read_pressure(text, start)
        ):
            return pair
        is_signed = "-" in text[start : start + 2] and PATTERNS.signed.search(
            text[name.start : name.end]
        )
        return read_value(text, start, is_signed=bool(is_signed))

    def _reading(self, name: Name, value: Value, *, is_listed: bool = False) -> Reading | None:
        """The reading, unless the number is something other than this name's result."""
        text, doubt = self._text, ""
        written = text[name.start : name.end]
        fractions = tuple(test for test in name.tests if test.fraction)
        if name.unit == "%" and value.number < 1 and fractions:
            # 中性粒细胞% 0.83 is a fraction, in spite of its name.
            name = replace(name, tests=fractions)
        else:
            value.unit = value.unit or name.unit
        if value.unit in ("度", "°") and is_possible("体温", value.number) and "角" not in written:
            value.unit = "℃"
        suited = [test for test in name.tests if _suits(test, value)]
        test = suited[0] if suited else None
        if value.start == name.end and not _is_sure_edge(written, text[value.start], value, test):
            return None
        if not value.unit:
            if not self._is_bare_result(name, value, test, is_listed=is_listed):
                return None
        elif not test and not _may_have_unit(name, written, value):
            return None
        if name.is_ambiguous and len(suited) > 1:
            # 中性粒细胞 0.78 may be a count or a fraction.
            test, doubt = None, "unit"
        elif name.tests and not name.is_ambiguous and not (test and value.unit):
            test = name.tests[0]
        return Reading(name, value, test, name.start, doubt)

    def _is_bare_result(
        self, name: Name, value: Value, test: KnownTest | None, *, is_listed: bool
    ) -> bool:
        """With no unit, a number may as well be a date, a stage or the first item of a report."""
        text = self._text
        if value.is_pressure_pair:
            return value.number > (value.second or 0)
        is_whole = "." not in text[value.start : value.end]
        if not name.tests:
            # After an unlisted name a whole number is too often a code, a count or a date.
            is_spaced = text[value.start - 1] in " :=" and value.number >= 10
            if not name.is_marked or (is_whole and not is_spaced and not is_listed):
                return False
            if PATTERNS.valueless.search(text, name.start, name.end):
                return False
        if PATTERNS.date.match(text, value.start) and not (
            test and PATTERNS.fluctuates.search(text, name.end, value.start)
        ):
            return False
        if is_listed:
            return True
        # Values may run together, as in T36.5P80, but neither pT3N1 nor 10mg has a second name.
        meets_name = (
            value.end in self._name_starts
            and value.end - value.start > 1
            and not text.startswith("mg", value.end)
        )
        ends_well = meets_name or PATTERNS.end_of_value.match(text, value.end)
        if not ends_well or (not test and PATTERNS.first_item.match(text, value.start)):
            return False
        written = text[name.start : name.end]
        if name.is_ambiguous:
            follows_result = (
                self.found
                and name.start - self._reached <= 2
                and self.found[-1].name.is_bedside == name.is_bedside
            )
            return bool(test and (follows_result or not is_whole or text[value.start - 1] in ":="))
        is_short = written.isascii() and len(written) < _SHORTEST_SAFE_NAME
        return bool(test) or not (is_short and is_whole)

    def read_other_results(self) -> None:
        """A value in a laboratory's unit is a result even if its name is in no list."""
        text, earlier = self._text, iter(self.found.copy())
        reached, upcoming = 0, next(earlier, None)
        for start, end in scanner("measurements", "other_result").ranges(text):
            while upcoming and upcoming.value.start < end:
                reached, upcoming = upcoming.value.end, next(earlier, None)
            if start < reached or not (value := read_value(text, start)):
                continue
            link = PATTERNS.link_at_end.search(text, max(reached, start - LONGEST_NAME), start)
            name_end = link.start() if link else start
            name = Name(word_start(text, name_end, reached), name_end)
            written, since_result = text[name.start : name.end], name.start - reached
            if (
                name_end not in self._drug_ends
                and _is_other_name(
                    written, value, follows_result=bool(reached) and since_result <= 3
                )
                and (link or _is_sure_edge(written, text[start], value, None))
            ):
                self.found.append(Reading(name, value, None, name.start))
                reached = value.end

    def read_later_pressures(self) -> None:
        """In 血压控制可，维持在130/80mmHg other words stand between the name and its value."""
        text = self._text
        if "mmhg" not in text:
            return
        ends = {reading.value.end for reading in self.found}
        for pair in PATTERNS.later_pressure.finditer(text):
            start = pair.start()
            named = last_match(PATTERNS.pressure_name, text, start - _PRESSURE_REACH, start)
            value = read_pressure(text, start)
            if named and named["blood"] and value and value.end not in ends:
                name = Name(*named.span(), (known_tests()["血压"],))
                self.found.append(Reading(name, value, name.tests[0], start))


def _suits(test: KnownTest, value: Value) -> bool:
    """Whether the unit is one of the test's or, with no unit, whether the number is possible."""
    if not value.unit and test.needs_unit:
        return True
    return convert(test.name, value.number, value.unit) is not None and (
        bool(value.unit or test.unit) or is_possible(test.name, value.number)
    )


def _is_sure_edge(written: str, following: str, value: Value, test: KnownTest | None) -> bool:
    """Whether a name ends where its number starts. In CA12535U/ml only the list says so."""
    if not (written[-1].isdigit() and following.isdigit()):
        return bool(test) or not written[-1].isascii() or value.end - value.start > len("1%")
    standard = convert(test.name, value.number, value.unit) if test and value.unit else None
    return bool(test and standard and following != "0" and is_possible(test.name, standard))


def _may_have_unit(name: Name, written: str, value: Value) -> bool:
    """Whether a name takes a unit that suits no listed test of that name."""
    if value.has_bound_unit:
        return (name.is_marked or bool(name.tests)) and any(
            re.fullmatch(units, value.unit) and re.search(names, written)
            for units, names in rules("measurements")["bound_units"].items()
        )
    if name.tests and value.unit == "%":
        # 白蛋白 20% is a drug and 体重 10% a loss, but PCT 0.2% is another test of that name.
        return written.isascii() and name.is_marked
    if name.is_ambiguous and not name.is_marked:
        return written.isascii() and bool(PATTERNS.lab_unit.fullmatch(value.unit.lower()))
    return name.is_marked or bool(name.tests)


def _is_other_name(written: str, value: Value, *, follows_result: bool) -> bool:
    """Whether the words before a value name a test."""
    if PATTERNS.no_name.match(written) or PATTERNS.valueless.search(written):
        return False
    if value.unit == "%":
        return follows_result and bool(PATTERNS.percentage_name.search(written))
    return value.unit != "分" or written.endswith("评分")
