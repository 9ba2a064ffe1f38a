"""Checks on the columns that hold the visit's number, the patient's number and the date."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache

from bingli.annotation import patients
from bingli.annotation.dates import DateColumn, has_bare_numbers, parse_date
from bingli.annotation.language import N_, _
from bingli.annotation.records import DateOrder, Record

_ROUNDED = N_(
    "Excel has rounded the numbers in {count} rows of “{column}”, such as {example}, so they "
    "count as unknown. Export the file again, and do not save it from Excel"
)
_MASKED = N_(
    "the numbers in {count} rows of “{column}” are partly hidden, such as {example}. Several "
    "patients may share one, so they count as unknown"
)
_PLACEHOLDER = N_(
    "{count} rows of “{column}” hold a placeholder such as {example}, so their numbers count "
    "as unknown"
)
AMBIGUOUS_DATES = N_(
    "the dates in {count} rows of “{column}”, such as {example}, are ambiguous: they could be "
    "day-first, month-first or year-first. They count as unknown until you choose the date "
    "order in the preview, or give --date-order dmy, mdy or ymd"
)
_UNREADABLE_DATES = N_(
    "{count} rows of “{column}” cannot be read as dates, such as {example}. Their notes count as "
    "undated, and come after the others in the order of the file"
)


class RoleColumns:
    """Checks the rows of one table or JSON file, and collects what the user must be told.

    Some cells can be understood only from their whole column. `cells` gives all the cells of
    a column, and is called only when such a cell is met.
    """

    def __init__(self, cells: Callable[[str], Iterable[str]], order: DateOrder | None) -> None:
        self._cells = cells
        self._numbers = cache(lambda column: set(map(patients.parse_number, cells(column))))
        self._chosen_order = order
        self._date_columns: dict[str, DateColumn] = {}
        self._is_truncated: dict[tuple[str, int], bool] = {}
        self._counts: Counter[tuple[str, str]] = Counter()
        self._examples: dict[tuple[str, str], str] = {}

    def checked(self, row: Record) -> Record:
        """The row, with what was decided from its columns written into its source."""
        source = row.source
        for column in dict.fromkeys((source.id_column, source.patient_column)):
            if column and self._check_number(column, row.value(column)):
                # The cell looks like any other number, so the row must not use the column.
                source = source.with_roles(None if c == column else c for c in source.roles)
        if column := source.date_column:
            order = self._check_date(column, row.value(column), source.date_order)
            if order != source.date_order:
                source = replace(source, date_order=order)
        return row if source is row.source else replace(row, source=source)

    def warnings(self) -> Iterator[str]:
        for (message, column), count in self._counts.items():
            example = self._examples[message, column]
            yield _(message, count=count, column=column, example=example)

    def _count(self, message: str, column: str, cell: str) -> None:
        self._counts[message, column] += 1
        self._examples.setdefault((message, column), f"“{cell[:30]}”")

    def _check_number(self, column: str, cell: str) -> bool:
        """Count an invalid number. Return True if it looks valid until its column is checked."""
        number = patients.parse_number(cell)
        if patients.may_be_truncated(number) and self._column_is_truncated(column, len(number)):
            self._count(_ROUNDED, column, cell)
            return True
        if number and not number.strip("0") and not self._counts_from(number, column):
            self._count(_PLACEHOLDER, column, cell)
            return True
        if number or not cell.strip():
            return False
        if patients.is_rounded(cell):
            self._count(_ROUNDED, column, cell)
        elif patients.is_masked(cell):
            self._count(_MASKED, column, cell)
        elif cell != "0":
            # Serial numbers often start at 0, which deserves no warning.
            self._count(_PLACEHOLDER, column, cell)
        return False

    def _counts_from(self, zeros: str, column: str) -> bool:
        """0000 is a real number only in a column that goes on with 0001."""
        return zeros[:-1] + "1" in self._numbers(column)

    def _column_is_truncated(self, column: str, length: int) -> bool:
        """Whether most numbers of this length end in zeros, which does not happen by chance."""
        if (column, length) not in self._is_truncated:
            alike = [number for number in self._numbers(column) if len(number) == length]
            self._is_truncated[column, length] = 2 * sum(
                map(patients.may_be_truncated, alike)
            ) > len(alike)
        return self._is_truncated[column, length]

    def _check_date(self, column: str, cell: str, known: DateOrder | None) -> DateOrder | None:
        """Count a cell that is unreadable or ambiguous, and return its date order."""
        if not has_bare_numbers(cell):
            if parse_date(cell) is None and not patients.is_placeholder(cell):
                self._count(_UNREADABLE_DATES, column, cell)
            return known
        if known and not self._chosen_order:
            return known
        if column not in self._date_columns:
            self._date_columns[column] = DateColumn(self._cells(column), self._chosen_order)
        if self._date_columns[column].is_ambiguous(cell):
            self._count(AMBIGUOUS_DATES, column, cell)
        return self._date_columns[column].order_of(cell)


def zeros_warning(numbers: Iterable[str]) -> str | None:
    """What to tell the user if some patients' numbers differ only by leading zeros."""
    if not (groups := patients.differing_by_zeros(numbers)):
        return None
    return _(
        "Some patients' numbers differ only by leading zeros, such as {examples} ({count} in "
        "all). They count as different patients, but may be the same one if Excel dropped the "
        "zeros. If so, correct the file and read it again.",
        examples=", ".join(" / ".join(group) for group in groups[:5]),
        count=len(groups),
    )
