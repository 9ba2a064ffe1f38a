"""Reads the files and folders that the user chose, and recognises each file by its content."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

from bingli.annotation.formats import (
    brat,
    ccks,
    columns,
    delimited,
    json_records,
    limits,
    notes,
    spreadsheet,
    web_tables,
    webanno,
    yedda,
)
from bingli.annotation.formats.collecting import LabelReport
from bingli.annotation.formats.documents import html
from bingli.annotation.formats.documents import reading as documents
from bingli.annotation.formats.file import File, Unreadable, printable
from bingli.annotation.formats.options import Options, Unusable
from bingli.annotation.formats.read_report import ReadReport, Warn, abridged
from bingli.annotation.formats.role_columns import RoleColumns, zeros_warning
from bingli.annotation.formats.table import Table, sheet_tables, text_table
from bingli.annotation.language import _
from bingli.annotation.problems import Problem, reading
from bingli.annotation.records import Record, text_key
from bingli.annotation.text import natural

SUFFIXES = (
    ".txt",
    ".ann",
    *documents.SUFFIXES,
    *delimited.SUFFIXES,
    *spreadsheet.SUFFIXES,
    *json_records.SUFFIXES,
    *columns.SUFFIXES,
)


class Inputs:
    """The records of some files and folders, in order.

    After iterating, `reports` says what became of every file and row.
    """

    def __init__(self, paths: Iterable[Path], options: Options, warn: Warn) -> None:
        self.options = options
        self._warn = warn
        self._paths = dict.fromkeys(paths)
        self.reports: list[ReadReport] = []
        self._labels = LabelReport(options.assertions)
        self.name = abridged([printable(p.resolve().name) for p in islice(self._paths, 4)], 3)
        try:
            "".encode(options.encoding or "utf-8")
        except LookupError as error:
            raise Problem(
                _("There is no encoding called {name}.", name=options.encoding)
            ) from error
        self._files = dict(self._find())

    def tables(self, *, any_web_table: bool = False) -> Iterator[Table]:
        """The tables among the inputs. With `any_web_table`, every table of a web page counts."""
        for path, name in self._files.values():
            if not self._is_wanted(path):
                continue
            file = self._open(path, name)
            if (any_web_table and path.suffix.lower() in html.SUFFIXES) or not documents.reader(
                file
            ):
                yield from _tables(file)

    def unknown_assertions(self, check: Callable[[], None]) -> Counter[str]:
        """Count the assertion values that need mapping. `check` is called for each record."""
        labels = LabelReport(self.options.assertions, is_dry_run=True)
        for path, name in self._files.values():
            if self._is_wanted(path):
                file = replace(
                    self._open(path, name), warn=lambda _m: None, reports=[], labels=labels
                )
                if _may_have_attributes(file):
                    for _record in self._read(file):
                        check()
        return labels.unknown

    def _open(self, path: Path, name: str) -> File:
        file = File(path, name, self.options.encoding, self._warn, self.reports, self._labels)
        if file.head.startswith(b"SQLite format 3"):
            raise file.problem(_("it is a project or a database. Export its records first"))
        return file

    def __iter__(self) -> Iterator[Record]:
        self.reports, self._labels = [], LabelReport(self.options.assertions)
        seen: Counter[str] = Counter()
        patients: set[str] = set()
        for path, name in self._files.values():
            file = File(path, name, self.options.encoding, self._warn, self.reports)
            if not self._is_wanted(path):
                file.new_report().skipped = _("it is not a kind of file that Bingli reads")
                continue
            for record in self._read(self._open(path, name)):
                if len(record.text) > limits.RECORD:
                    cause = _("it is over {count:,} characters long", count=limits.RECORD)
                    raise file.problem(cause, _("record {number}", number=record.source.row or 1))
                if not record.id:
                    key = text_key(record.text)
                    seen[key] += 1
                    record = replace(record, id=f"{key}-{seen[key]}" if seen[key] > 1 else key)
                patients.add(record.patient)
                yield record
        if not any(report.read for report in self.reports):
            raise self._nothing_read()
        if warning := zeros_warning(patients):
            self._warn(warning)
        for warning in self._labels.warnings():
            self._warn(warning)
        # The user has seen the warnings, so a second reading does not repeat them.
        self._warn = lambda _message: None

    def _find(self) -> Iterator[tuple[Path, tuple[Path, str]]]:
        """Yield each file and its name under its resolved path, so that none is read twice."""
        for given in self._paths:
            with reading(given):
                given.stat()
                found = _walk(given) if given.is_dir() else [given]
                for path in map(self._text_file, found):
                    name = path.relative_to(given).as_posix() if given.is_dir() else path.name
                    yield path.resolve(), (path, printable(name))

    def _text_file(self, path: Path) -> Path:
        """If the path is a pair's label file, return its text file. Otherwise return the path."""
        text = path.with_suffix(".txt") if path.suffix.lower() == ".ann" else None
        if (
            text
            and text.is_file()
            and brat.label_file(File(text, "", self.options.encoding, self._warn))
        ):
            return text
        return ccks.text_file(path)

    def _is_wanted(self, path: Path) -> bool:
        return path.suffix.lower() in SUFFIXES or path in self._paths

    def _read(self, file: File) -> Iterator[Record]:
        if read := documents.reader(file):
            try:
                yield from self._with_roles(file, read)
            except Unreadable as error:
                file.new_report().skipped = str(error)
            return
        if labelled := brat.label_file(file):
            if labelled.path == file.path:
                raise file.problem(
                    _("its text, {name}, is missing", name=file.path.with_suffix(".txt").name)
                )
            yield from brat.read(file, labelled)
            return
        if tables := _tables(file):
            yield from self._read_tables(file, tables)
            return
        head, suffix = file.text(4096), file.path.suffix.lower()
        if suffix == ".ann":
            yield from yedda.read(file)
        elif suffix in json_records.SUFFIXES or json_records.recognises(head):
            yield from self._with_roles(file, json_records.read)
        elif labels := ccks.label_file(file.path):
            yield from ccks.read_pair(file, labels)
        elif suffix in columns.SUFFIXES or columns.recognises(head):
            yield from columns.read(file)
        else:
            yield from notes.read(file, file.text())

    def _with_roles(self, file: File, read: documents.Reader) -> Iterator[Record]:
        """Read records that bring their own metadata, and check their numbers and dates."""

        def cells(column: str) -> Iterator[str]:
            dry_run = LabelReport(self.options.assertions, is_dry_run=True)
            silent = replace(file, warn=lambda _message: None, reports=[], labels=dry_run)
            return (record.value(column) for record in read(silent))

        checks = RoleColumns(cells, self.options.date_order)
        for record in read(file):
            try:
                yield checks.checked(self.options.assign_roles(record))
            except Unusable as error:
                place = _("record {number}", number=record.source.row or 1)
                raise file.problem(str(error), place) from error
        for cause in checks.warnings():
            file.warn_about(cause)

    def _read_tables(self, file: File, tables: list[Table]) -> Iterator[Record]:
        """One sheet may be a cover or a code list, but some sheet must have the notes."""
        filled = [table for table in tables if not table.is_empty]
        problems = []
        for table in filled:
            try:
                layout = self.options.layout_of(table)
            except Unusable as error:
                file.new_report(table.sheet).skipped = str(error)
                problems.append(file.problem(str(error), table.place()))
                continue
            if layout.text_columns:
                yield from table.records(layout)
            else:
                file.new_report(table.sheet).skipped = table.skip_reason or _(
                    "no text column was chosen"
                )
        if not filled:
            file.new_report()
        elif len(problems) == len(filled) and file.path in self._paths:
            raise problems[0]

    def _nothing_read(self) -> Problem:
        where = ", ".join(map(str, islice(self._paths, 3)))
        causes = [report.skipped for report in self.reports if report.skipped]
        cause = (
            causes[0] if len(causes) == len(self.reports) > 0 else _("it is empty, or has no text")
        )
        return Problem(_("No records in {path}: {cause}.", path=where, cause=cause))


def _may_have_attributes(file: File) -> bool:
    suffix = file.path.suffix.lower()
    if suffix in (".xml", *json_records.SUFFIXES) or brat.label_file(file):
        return True
    head = file.text(4096) if suffix in (".tsv", ".txt") else ""
    return webanno.recognises(head) or json_records.recognises(head)


def _tables(file: File) -> list[Table]:
    """The tables of a file that is not a document. The list is empty for a note or a corpus."""
    suffix = file.path.suffix.lower()
    if suffix == ".ann" or brat.label_file(file):
        return []
    if spreadsheet.recognises(file.head):
        return sheet_tables(file, spreadsheet.sheets(file))
    head = file.text(delimited.SAMPLE)
    if suffix in html.SUFFIXES or web_tables.recognises(head):
        return sheet_tables(file, web_tables.sheets(file))
    if (
        suffix in json_records.SUFFIXES
        or suffix in columns.SUFFIXES
        or json_records.recognises(head)
    ):
        return []
    # Hospital systems give the name .xls to tab-separated text.
    if suffix in delimited.SUFFIXES or (
        not head.lstrip().startswith("<") and delimited.recognises(head)
    ):
        return [text_table(file)]
    if suffix in spreadsheet.SUFFIXES and head:
        raise file.problem(
            _("it is damaged, or not a real workbook. Open it in Excel and save it as .xlsx")
        )
    return []


def _walk(folder: Path) -> list[Path]:
    """List the folder's files in natural order, without hidden files and lock files."""

    def fail(error: OSError) -> None:
        with reading(Path(error.filename)):
            raise error

    found = []
    for parent, folders, names in os.walk(folder, onerror=fail):
        folders[:] = [name for name in folders if not name.startswith(".")]
        found += [Path(parent, name) for name in names if not name.startswith((".", "~$"))]
    return sorted(found, key=lambda path: natural(str(path)))
