"""How far a variable can be trusted, from cells that a person read at random.

A variable's cells are in two groups: those that Bingli called yes (or gave a value), and the rest.
Each group is sampled by itself and weighted by its size, so a rare outcome needs few cells. Every
answer stores the sizes of the groups that it was drawn from, so the report stays true when the
table changes afterwards.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from random import Random
from typing import NamedTuple

from bingli.annotation.language import _
from bingli.core.study.cells import CellValue, Code, is_positive, value_text
from bingli.core.study.corrections import Correction, rows_of
from bingli.core.study.identities import digest
from bingli.core.study.table import StudyTable
from bingli.core.study.validation import share, wilson
from bingli.core.study.variables import ValueType, Variable

_YES = value_text(Code.YES)


class Sampler:
    """Draws the cells of some variables, in turn from each variable and each group."""

    def __init__(self, table: StudyTable, names: Sequence[str], random: Random) -> None:
        self._table = table
        self._draws: dict[str, dict[str, object]] = {}
        self._unread: dict[tuple[str, bool], list[int]] = {}
        self._read: dict[tuple[str, bool], int] = {}
        keys = [sorted(table.rows.note_keys(row)) for row in table.included]
        rows_digest = digest(keys)
        for name in names:
            column = table.columns[name]
            positive = [is_positive(column.automatic(row).value) for row in table.included]
            frame = digest((rows_digest, positive))
            self._draws[name] = {"frame": frame, "sizes": [sum(positive), positive.count(False)]}
            earlier = _answers(table, column.variable).get(frame, ())
            read = {row for answer in earlier for row in rows_of(answer, table.rows)}
            for group in (True, False):
                rows = [
                    row for row, it in zip(table.included, positive, strict=True) if it == group
                ]
                unread = [row for row in rows if row not in read]
                random.shuffle(unread)
                self._unread[name, group], self._read[name, group] = unread, len(rows) - len(unread)
        self._random = random

    def draw(self) -> tuple[int, str] | None:
        """The row and the variable of a cell that has not been read, or None if all have been."""
        groups = [group for group, rows in self._unread.items() if rows]
        if not groups:
            return None
        # A strict rotation would tell the reader which group a cell is from.
        fewest = min(self._read[group] for group in groups)
        group = self._random.choice([each for each in groups if self._read[each] <= fewest + 2])
        self._read[group] += 1
        return self._unread[group].pop(), group[0]

    def answer(self, row: int, name: str, value: CellValue) -> Correction:
        return replace(self._table.correction(row, name, value), sample=self._draws[name])


def _answers(table: StudyTable, variable: Variable) -> dict[str, list[Correction]]:
    """The latest answer for each sampled cell, grouped by the state of the table at the draw."""
    latest = {
        (each.sample.get("frame", ""), each.owner, each.notes): each
        for each in table.columns[variable.name].corrections
        if each.sample is not None and each.is_for(variable)
    }
    frames: defaultdict[str, list[Correction]] = defaultdict(list)
    for (frame, *_cell), answer in latest.items():
        frames[frame].append(answer)
    return frames


class _Group(NamedTuple):
    """One group of cells: its size, how many were read, and how many of those were hits."""

    size: int
    read: int
    hits: int

    def estimates(self) -> tuple[float, float, float]:
        """The hits in the whole group, with their limits. Only its unread cells are uncertain."""
        if not self.size:
            return 0, 0, 0
        low, high = wilson(self.hits, self.read)
        rest = self.size - self.read
        return (
            self.hits + rest * self.hits / self.read,
            self.hits + rest * low,
            self.hits + rest * high,
        )

    def opposite(self) -> "_Group":
        return self._replace(hits=self.read - self.hits)


def _interval(groups: Sequence[_Group], estimate: float, low: float, high: float) -> str:
    if all(group.read == group.size for group in groups):
        return _("{share:.1%} (all the relevant cells were read)", share=estimate)
    if low == high:
        return _("{share:.1%} (no interval, since one group is empty)", share=estimate)
    return _("{share:.1%} (95% CI {low:.1%}–{high:.1%})", share=estimate, low=low, high=high)


def _ratio(right: _Group, wrong: _Group) -> str:
    """Right hits as a share of all hits, with an interval from the limits of both groups."""
    (good, good_low, good_high), (bad, bad_low, bad_high) = right.estimates(), wrong.estimates()
    if not good + bad:
        return _("not known yet")
    low = good_low / (good_low + bad_high) if good_low else 0
    return _interval((right, wrong), good / (good + bad), low, good_high / (good_high + bad_low))


def sample_reports(table: StudyTable) -> Iterator[str]:
    """Sentences for a paper's methods, on the automatic values as they were before correction."""
    older: list[tuple[bool, bool]] = []
    for variable in table.variables:
        for frame, answers in _answers(table, variable).items():
            if frame:
                yield _report(variable, answers)
                continue
            automatic = table.columns[variable.name].automatic
            older += [
                (answer.value == _YES, automatic(row).value is Code.YES)
                for answer in answers
                for row in rows_of(answer, table.rows)
            ]
    if older:
        yield _(
            "With an earlier Bingli, {count} cells were drawn at random and read without sight of "
            "the automatic code. For “yes”, sensitivity is {sensitivity}, positive predictive "
            "value {value} and specificity {specificity}.",
            count=len(older),
            sensitivity=share(older.count((True, True)), sum(true for true, _found in older)),
            value=share(older.count((True, True)), sum(found for _true, found in older)),
            specificity=share(older.count((False, False)), sum(not true for true, _f in older)),
        )


def _report(variable: Variable, answers: Sequence[Correction]) -> str:
    is_yes_no = variable.type is ValueType.YES_NO
    sizes = (answers[0].sample or {})["sizes"]

    def group(*, positive: bool, is_hit: Callable[[Correction], bool]) -> _Group:
        read = [
            a
            for a in answers
            if (a.automatic == _YES if is_yes_no else bool(a.automatic)) == positive
        ]
        return _Group(sizes[0] if positive else sizes[1], len(read), sum(map(is_hit, read)))

    def is_right(answer: Correction) -> bool:
        if is_yes_no:
            return (answer.value == _YES) == (answer.automatic == _YES)
        return answer.value == answer.automatic

    found, rest = group(positive=True, is_hit=is_right), group(positive=False, is_hit=is_right)
    counts = {"read": found.read, "size": found.size, "other_read": rest.read, "other": rest.size}
    if is_yes_no:
        drawn = _(
            "For {name}, {read} of the {size} cells coded yes and {other_read} of the {other} "
            "other cells were drawn at random and read without sight of the automatic value.",
            name=variable.name,
            **counts,
        )
    else:
        drawn = _(
            "For {name}, {read} of the {size} filled cells and {other_read} of the {other} empty "
            "cells were drawn at random and read without sight of the automatic value.",
            name=variable.name,
            **counts,
        )
    if any(each.size and not each.read for each in (found, rest)):
        return drawn
    if is_yes_no:
        figures = _(
            "Weighted by the sizes of the two groups, sensitivity was {sensitivity}, specificity "
            "{specificity} and positive predictive value {value}.",
            sensitivity=_ratio(found, rest.opposite()),
            specificity=_ratio(rest, found.opposite()),
            value=_mean([found]),
        )
    else:
        figures = _(
            "The filled cells were right in {filled}. Weighted by the sizes of the two groups, all "
            "cells were right in {overall}.",
            filled=_mean([found]),
            overall=_mean([found, rest]),
        )
    return _("{first} {second}", first=drawn, second=figures)


def _mean(groups: Sequence[_Group]) -> str:
    if not (total := sum(group.size for group in groups)):
        return _("not known yet")
    parts = zip(*(group.estimates() for group in groups), strict=True)
    return _interval(groups, *(sum(part) / total for part in parts))
