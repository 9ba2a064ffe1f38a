"""What became of every row of the inputs, and how the user is told."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from bingli.annotation.language import _

Warn = Callable[[str], None]

SHOWN = 30


@dataclass
class ReadReport:
    """Says what became of every row of a file or sheet. A note's file counts as one row."""

    file: str
    path: str
    sheet: str | None = None
    columns: list[str] = field(default_factory=list)
    """The columns that were read as notes."""
    diagnoses: list[str] = field(default_factory=list)
    """The columns of diagnoses that were not searched."""
    diagnosis_codes: list[str] = field(default_factory=list)
    """The columns of diagnosis codes, when no column of diagnoses in words was searched."""
    read: int = 0
    empty: list[int] = field(default_factory=list)
    """The numbers of the rows that had no text."""
    skipped: str | None = None
    """Why it was not read at all."""


def abridged(items: Sequence[str], most: int, separator: str = ", ") -> str:
    """The first items in one line, with “…” if there are more."""
    return separator.join([*items[:most], "…"] if len(items) > most else items)


def _totals(reports: Sequence[ReadReport], old: int) -> str:
    read = sum(report.read for report in reports)
    empty = sum(len(report.empty) for report in reports)
    line = _(
        "Rows and notes: {total}. Read: {read}. Empty: {empty}.",
        total=read + empty,
        read=read - old,
        empty=empty,
    )
    return _("{totals} Already there: {count}.", totals=line, count=old) if old else line


def report_lines(reports: Sequence[ReadReport], already_there: int = 0) -> Iterator[str]:
    """The totals, then each file or sheet that was not read whole."""
    if reports:
        yield _totals(reports, already_there)
    if columns := dict.fromkeys(name for report in reports for name in report.columns):
        yield _("Columns read as notes: {names}", names=", ".join(columns))
    if columns := dict.fromkeys(name for report in reports for name in report.diagnoses):
        yield _("Not searched, unless you choose them as notes: {names}", names=", ".join(columns))
    if columns := dict.fromkeys(name for report in reports for name in report.diagnosis_codes):
        yield _(
            "These columns hold codes, so diseases are not searched for in them: {names}",
            names=", ".join(columns),
        )
    for report in reports:
        name = f"{report.file} › {report.sheet}" if report.sheet else report.file
        if report.skipped:
            yield _("{name} was not read: {cause}.", name=name, cause=report.skipped)
        elif not report.read:
            yield _("{name} has no text.", name=name)
        elif report.empty:
            rows = abridged([str(number) for number in report.empty], SHOWN)
            yield _("{name} has no text in these rows: {rows}", name=name, rows=rows)
