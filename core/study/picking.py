"""From a row's candidates to its cell: the time window, the pick, and the reasons to check it."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

from bingli.annotation.dates import Date, parse_date
from bingli.core.study import cells
from bingli.core.study.cells import TEXT_SEPARATOR, Candidate, Cell, Code, empty_cell, urgency
from bingli.core.study.sources.finder import Finder
from bingli.core.study.variables import Pick, ValueSource, ValueType

OUTSIDE = "outside"
"""This replaces the doubt of a candidate outside the window. It never flags a cell."""


def flagged(value: cells.CellValue, flags: Iterable[str]) -> Cell:
    return Cell(value, _by_urgency(frozenset(flags)))


@cache
def _by_urgency(flags: frozenset[str]) -> tuple[str, ...]:
    return tuple(sorted(flags - {"", OUTSIDE}, key=lambda flag: (urgency(flag), flag)))


class Picker:
    """Applies one variable's window and pick."""

    def __init__(self, finder: Finder) -> None:
        self._finder, self._notes = finder, finder.index.notes
        self._variable = variable = finder.variable
        self._empty = empty_cell(variable)
        self._needs_index = variable.has_window or variable.pick is Pick.NEAREST
        self._known: dict[object, Cell] = {}

    def date_of(self, candidate: Candidate) -> Date | None:
        """Its own date or, without one, its note's."""
        return parse_date(candidate.date) if candidate.date else self._notes[candidate.note].date

    def in_window(self, found: Sequence[Candidate], index_date: Date | None) -> list[Candidate]:
        """The candidates in the order of the notes. Those outside the window lose their value."""
        ordered = sorted(found, key=self._place_in_notes) if len(found) > 1 else list(found)
        if not self._needs_index:
            return ordered
        return [self._windowed(candidate, index_date) for candidate in ordered]

    def _place_in_notes(self, candidate: Candidate) -> tuple[object, ...]:
        return self._notes[candidate.note].order, candidate.note, candidate.start

    def _windowed(self, candidate: Candidate, index_date: Date | None) -> Candidate:
        variable, date = self._variable, self.date_of(candidate)
        if candidate.value is None:
            return candidate
        if date is None or index_date is None:
            return candidate._replace(value=None, doubt=cells.UNDATED)
        soonest: float = (date.first_day - index_date.last_day).days
        latest = (date.last_day - index_date.first_day).days
        is_history = candidate.assertion == "past" and not candidate.date
        if is_history:
            # It happened at some time before the note was written.
            soonest, latest = -float("inf"), latest - 1
        first = -float("inf") if variable.first_day is None else variable.first_day
        last = float("inf") if variable.last_day is None else variable.last_day
        if latest < first or soonest > last:
            return candidate._replace(value=None, doubt=OUTSIDE)
        if first <= soonest and latest <= last:
            return candidate
        if is_history:
            return candidate._replace(value=None, doubt=cells.UNDATED)
        return candidate._replace(doubt=candidate.doubt or cells.PARTIAL_DATE)

    def cell(
        self, notes: Sequence[int], found: Sequence[Candidate], index_date: Date | None
    ) -> Cell:
        """The cell that these notes give, from their candidates. The notes are in order."""
        variable = self._variable
        prevails = variable.pick in (Pick.ANY, Pick.HIGHEST)
        if variable.type is ValueType.YES_NO and prevails:
            if self._needs_index:
                found = self.in_window(found, index_date)
            # Most rows have the same few sets of candidates, so the cell for each set is cached.
            said = frozenset([(each.value, each.doubt, each.assertion) for each in found])
            if said not in self._known:
                self._known[said] = _prevailing(found)
            cell = self._known[said]
            if cell.value is Code.YES and self._is_mostly_suspected(found):
                return flagged(Code.YES, (*cell.flags, cells.SUSPECTED_TOO))
            return cell
        if self._is_plain(found):
            return Cell(found[0].value)
        found = self.in_window(found, index_date)
        valued = [each for each in found if each.value is not None]
        if all(each.value == "" for each in valued):
            return flagged(self._empty.value, (each.doubt for each in found))
        picked = None
        if variable.pick is Pick.STANDARD and not self._needs_index:
            picked = self._finder.standard(notes, found)
        if picked is not None and not any(each.value is not None for each in picked):
            return flagged(self._empty.value, [each.doubt for each in picked] or [cells.CONFLICT])
        rank = picked[0].rank if picked else min(each.rank for each in valued)
        valued = [each for each in valued if each.rank == rank]
        if variable.type is ValueType.TEXTS and variable.pick in (Pick.ANY, Pick.STANDARD):
            return _joined(picked or valued, valued)
        chosen = picked[0] if picked else self._choose(valued, index_date)
        flags = self._flags(chosen, valued, found)
        return flagged(None if chosen.value == "" else chosen.value, flags)

    def _is_mostly_suspected(self, found: Sequence[Candidate]) -> bool:
        """Whether the finding is suspected, and stated at most once after the last suspicion."""
        suspected = [each for each in found if each.value is Code.SUSPECTED]
        if not suspected:
            return False
        latest = max(map(self._place_in_notes, suspected))
        confirmations = [
            each for each in found if each.value is Code.YES and self._place_in_notes(each) > latest
        ]
        # An entity and a rule often read the same words, which count once.
        return all(_overlap(each, confirmations[0]) for each in confirmations)

    def _is_plain(self, found: Sequence[Candidate]) -> bool:
        """Whether all candidates have one value and no doubt, so that there is nothing to pick."""
        if not found or self._needs_index or self._finder.reads_others:
            return False
        value = found[0].value
        if (
            value in (None, "")
            or value is Code.SUSPECTED
            or (isinstance(value, Date) and not value.day)
        ):
            return False
        return all(each.value == value and not each.doubt for each in found)

    def _choose(self, valued: Sequence[Candidate], index_date: Date | None) -> Candidate:
        variable = self._variable
        if len(valued) == 1:
            return valued[0]
        if variable.type is ValueType.DATE:
            # 2019-03 adds nothing to 2019-03-06.
            valued = [one for one in valued if not any(_refines(other, one) for other in valued)]
        match variable.pick:
            case Pick.HIGHEST:
                return max(valued, key=_size)
            case Pick.LOWEST:
                return min(valued, key=_size)
            case Pick.NEAREST if index_date:
                return min(valued, key=lambda each: self._distance(each, index_date))
        by_date = self._by_date(valued)
        return by_date[-1] if variable.pick is Pick.LAST else by_date[0]

    def _distance(self, candidate: Candidate, index_date: Date) -> tuple[int, int]:
        """A sort key by days from the index date. Of two equally near, the earlier wins."""
        days = ((self.date_of(candidate) or index_date).first_day - index_date.first_day).days
        return abs(days), days

    def _by_date(self, valued: Sequence[Candidate]) -> Sequence[Candidate]:
        """Sort the candidates by date. If any lacks a date, keep the order of the notes."""
        if self._variable.type is ValueType.DATE:
            return sorted(valued, key=_size)
        dates = [self.date_of(each) for each in valued]
        known = [date for date in dates if date]
        if len(known) < len(dates):
            return valued
        return [valued[at] for at in sorted(range(len(valued)), key=known.__getitem__)]

    def _flags(
        self, chosen: Candidate, valued: Sequence[Candidate], found: Sequence[Candidate]
    ) -> Iterable[str]:
        if all(each.doubt for each in valued if each.value == chosen.value):
            yield chosen.doubt
        if any(self._conflicts(chosen, other) for other in valued):
            yield cells.CONFLICT
        if isinstance(chosen.value, Date) and chosen.value.day is None:
            yield cells.PARTIAL_DATE
        if self._variable.pick is Pick.FIRST and any(_may_precede(o, chosen) for o in valued):
            yield cells.SEVERAL
        # A value that could not be used matters if it might have been the one to pick.
        place, pick = found.index(chosen), self._variable.pick
        if pick is Pick.STANDARD and self._variable.source is not ValueSource.MEASUREMENT:
            pick = Pick.FIRST
        rivals = {Pick.FIRST: found[:place], Pick.LAST: found[place:]}.get(pick, found)
        for other in rivals:
            if other.value is None and other.rank <= chosen.rank:
                yield other.doubt
            elif pick is Pick.STANDARD and other.value not in (None, "", chosen.value):
                # A pathological stage plainly prevails over a clinical one.
                is_settled = self._finder.reads_others and other.rank > chosen.rank
                yield "" if is_settled else cells.SEVERAL

    def _conflicts(self, chosen: Candidate, other: Candidate) -> bool:
        """Whether the two values differ in a way that the variable's pick does not resolve."""
        variable = self._variable
        if other.value in (chosen.value, "") or _refines(chosen, other):
            return False
        if variable.pick in (Pick.HIGHEST, Pick.LOWEST):
            return False
        if variable.pick is Pick.ANY:
            return True
        if variable.type is ValueType.DATE or variable.source is ValueSource.COLUMN:
            return False
        if variable.type is ValueType.CATEGORY and not variable.contains:
            return False
        if variable.type is ValueType.NUMBER and chosen.note == other.note:
            return bool(chosen.date) and chosen.date == other.date
        dates = self.date_of(chosen), self.date_of(other)
        if chosen.note == other.note:
            return not (chosen.date and other.date) or chosen.date == other.date
        return None in dates or dates[0] == dates[1]


def _may_precede(other: Candidate, chosen: Candidate) -> bool:
    """Whether the other value is written first, and lost only because it has no date of its own."""
    is_written_first = other.note == chosen.note and other.start < chosen.start
    is_undated = bool(chosen.date) and not other.date
    return is_written_first and is_undated and other.value not in (chosen.value, "")


def _overlap(one: Candidate, other: Candidate) -> bool:
    return one.note == other.note and one.start < other.end and other.start < one.end


def _size(candidate: Candidate) -> Any:
    return candidate.value


def _refines(finer: Candidate, coarser: Candidate) -> bool:
    """Whether both are dates, and the first is a day or a month within the second."""
    one, other = finer.value, coarser.value
    if not (isinstance(one, Date) and isinstance(other, Date)):
        return False
    return one != other and one.iso.startswith(other.iso)


def _prevailing(found: Sequence[Candidate]) -> Cell:
    """Yes prevails over suspected, and suspected over denied."""
    said = {each.value for each in found}
    code = next((code for code in Code if code in said), Code.UNMENTIONED)
    supporting = [each.doubt for each in found if each.value is code]
    flags = supporting if all(supporting) else []
    if code in (Code.YES, Code.SUSPECTED) and Code.DENIED in said:
        flags.append(cells.DENIED_TOO)
    if code is Code.SUSPECTED:
        flags.append(cells.SUSPECTED)
    if code is not Code.YES:
        # A further denial would change only a cell that says nothing yet.
        unused = (each for each in found if each.value is None)
        is_empty = code is Code.UNMENTIONED
        flags += [each.doubt for each in unused if is_empty or each.assertion != "absent"]
    return flagged(code, flags)


def _joined(chosen: Sequence[Candidate], valued: Sequence[Candidate]) -> Cell:
    sure = {each.value for each in valued if not each.doubt}
    texts = dict.fromkeys(str(each.value) for each in chosen if each.value)
    flags = (each.doubt for each in chosen if each.value not in sure)
    return flagged(TEXT_SEPARATOR.join(texts) or None, flags)
