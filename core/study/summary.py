"""Describing variables: the distribution of one, and Table 1."""

import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from decimal import ROUND_HALF_UP, Decimal, localcontext
from typing import NamedTuple

from bingli.annotation.dates import Date
from bingli.annotation.language import _
from bingli.annotation.text import natural
from bingli.core.study.cells import CODE_NAMES, TEXT_SEPARATOR, CellValue, Code, value_text
from bingli.core.study.columns import VariableColumn
from bingli.core.study.table import StudyTable
from bingli.core.study.variables import ValueType, Variable

MOST_LEVELS = 12
"""A category shows this many values at most. The rest are counted together."""


class Description(NamedTuple):
    """A descriptive table as text. A row that belongs under another begins with spaces."""

    titles: list[str]
    rows: list[list[str]]


def value_label(value: CellValue) -> str:
    if isinstance(value, Code):
        return f"{value:d} {_(CODE_NAMES[value])}"
    return value_text(value) or _("Missing")


def can_group_by(variable: Variable) -> bool:
    return variable.type in (ValueType.YES_NO, ValueType.CATEGORY)


def table_one(
    table: StudyTable, hidden: Collection[str] = (), show: Callable[[str], str] = str
) -> Description:
    """Each variable that is not hidden, over the included rows and by `Study.group_by`.

    `show` may mask the values that are texts.
    """
    groups = {_("Overall"): table.included}
    name = table.study.group_by
    if name in table.columns and name not in hidden:
        by_value: defaultdict[CellValue, list[int]] = defaultdict(list)
        for row in table.included:
            by_value[table.cell(row, name).value].append(row)
        commonest = sorted(by_value, key=lambda value: -len(by_value[value]))[:MOST_LEVELS]
        for value in sorted(commonest, key=_level_order):
            groups[f"{name}: {show(value) if isinstance(value, str) else value_label(value)}"] = (
                by_value.pop(value)
            )
        if by_value:
            groups[f"{name}: {_('Other values')}"] = [r for rows in by_value.values() for r in rows]
    rows = [["n", *(str(len(members)) for members in groups.values())]]
    for variable in table.variables:
        if variable.name != name and variable.name not in hidden:
            rows += describe(table.columns[variable.name], list(groups.values()), show)
    return Description([_("Characteristic"), *groups], rows)


def table_one_remarks() -> str:
    return _(
        "Percentages of yes/no variables are of all rows, and those of other variables are of the "
        "rows that have a value. Not mentioned does not mean absent. Quartiles are those of R "
        "and of Excel's QUARTILE.INC, and SPSS may differ slightly."
    )


def describe(
    column: VariableColumn, groups: Sequence[Sequence[int]], show: Callable[[str], str] = str
) -> Iterator[list[str]]:
    """One variable's rows of Table 1. The first group holds the rows of all the others."""
    name, kind, cells, empty = (
        column.variable.name,
        column.variable.type,
        column.cells,
        column.empty,
    )
    values = [[cells.get(row, empty).value for row in rows] for rows in groups]
    known = [[value for value in group if value is not None] for group in values]
    blanks = [""] * len(groups)
    if kind is ValueType.YES_NO:
        counts = list(map(Counter, values))
        yield [_("{name}: yes, n (%)", name=name), *_percentages(counts, Code.YES, values)]
        for code in (Code.SUSPECTED, Code.DENIED, Code.UNMENTIONED):
            if counts[0][code] or code is Code.UNMENTIONED:
                yield [f"    {_(CODE_NAMES[code])}", *_percentages(counts, code, values)]
        return
    if kind is ValueType.NUMBER:
        numbers = [[value for value in group if isinstance(value, int | float)] for group in known]
        yield [f"{name} ({column.unit})" if column.unit else name, *blanks]
        decimals = _decimals(numbers[0])
        yield ["    " + _("Mean (SD)"), *(_mean(each, decimals) for each in numbers)]
        yield ["    " + _("Median [Q1, Q3]"), *(_median(each, decimals) for each in numbers)]
    elif kind is ValueType.DATE:
        dates = [[value for value in group if isinstance(value, Date)] for group in known]
        ranges = (f"{min(each).iso} ~ {max(each).iso}" if each else "" for each in dates)
        yield [_("{name}: earliest ~ latest", name=name), *ranges]
    else:
        yield [f"{name}, n (%)", *blanks]
        yield from _levels(known, show, is_list=kind is ValueType.TEXTS)
    missing = (str(len(group) - len(filled)) for group, filled in zip(values, known, strict=True))
    yield ["    " + _("Missing"), *missing]


def _levels(
    known: Sequence[Sequence[CellValue]], show: Callable[[str], str], *, is_list: bool
) -> Iterator[list[str]]:
    def items(value: CellValue) -> set[CellValue]:
        return set(str(value).split(TEXT_SEPARATOR)) if is_list else {value}

    counts = [Counter(item for value in group for item in items(value)) for group in known]
    ranked = sorted(counts[0], key=lambda level: (-counts[0][level], _level_order(level)))
    shown, rare = ranked[:MOST_LEVELS], set(ranked[MOST_LEVELS:])
    for level in shown if is_list else sorted(shown, key=_level_order):
        yield [f"    {show(str(level))}", *_percentages(counts, level, known)]
    if rare:
        others = [
            Counter[CellValue](None for value in group if items(value) & rare) for group in known
        ]
        yield ["    " + _("Other values"), *_percentages(others, None, known)]


_GRADE_ORDER = str.maketrans("高中低未分-", "abcdab")
"""Sorts grades from 高分化 through 高-中分化 to 未分化."""


def _level_order(value: CellValue) -> tuple[bool, str]:
    text = str(list(Code).index(value)) if isinstance(value, Code) else value_text(value)
    if text.endswith("分化"):
        text = text.translate(_GRADE_ORDER)
    return value is None, natural(text)


def _percentages(
    counts: Sequence[Counter[CellValue]], level: CellValue, groups: Sequence[Sequence[CellValue]]
) -> Iterator[str]:
    for count, group in zip(counts, groups, strict=True):
        number = count[level]
        yield f"{number} ({_figure(100 * number / len(group))})" if group else "0"


def _decimals(numbers: Sequence[float]) -> int:
    """One number of decimals for all of a variable's figures, to give about three digits."""
    size = statistics.fmean(map(abs, numbers)) if numbers else 0
    return max(1, 2 - math.floor(math.log10(size))) if size else 1


def _figure(number: float, decimals: int = 1) -> str:
    """A half is rounded up, as Excel and SPSS do it."""
    with localcontext(rounding=ROUND_HALF_UP):
        return f"{Decimal(f'{number:.12g}'):.{decimals}f}"


def _mean(numbers: Sequence[float], decimals: int) -> str:
    if len(numbers) < 2:
        return _figure(numbers[0], decimals) if numbers else ""
    mean = statistics.fmean(numbers)
    variance = sum((number - mean) ** 2 for number in numbers) / (len(numbers) - 1)
    return f"{_figure(mean, decimals)} ({_figure(variance**0.5, decimals)})"


def _median(numbers: Sequence[float], decimals: int) -> str:
    """The quartiles are those that R gives by default."""
    if len(numbers) < 2:
        return _mean(numbers, decimals)
    quartiles = statistics.quantiles(numbers, method="inclusive")
    first, median, third = (_figure(each, decimals) for each in quartiles)
    return f"{median} [{first}, {third}]"


def flow_table(table: StudyTable) -> list[tuple[str, int | None, int | None, int]]:
    """Each step, with the rows that it removed, those that lacked a value, and those left."""
    start = _("All visits") if table.study.by_visit else _("All patients")
    steps = [(s.criterion.description, s.removed, s.missing, s.remaining) for s in table.flow]
    return [(start, None, None, len(table.rows)), *steps]


def flow_titles() -> list[str]:
    return [_("Step"), _("Removed"), _("Lacking a value"), _("Remaining")]


def flow_description(table: StudyTable) -> Description:
    steps = [["" if part is None else str(part) for part in step] for step in flow_table(table)]
    return Description(flow_titles(), steps)


def usual_values(column: VariableColumn) -> list[CellValue]:
    """The values to offer in a condition. Numbers and dates are typed instead."""
    if column.variable.type is ValueType.YES_NO:
        return list(Code)
    if column.variable.type in (ValueType.NUMBER, ValueType.DATE):
        return []
    counts = Counter(cell.value for cell in column.cells.values() if cell.value is not None)
    return sorted((value for value, _count in counts.most_common(40)), key=_level_order)
