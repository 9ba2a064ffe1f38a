"""De-identifying records: the review of what would be masked, and a masked copy of files."""

from collections.abc import Collection
from pathlib import Path

from bingli.annotation.formats.inputs import Inputs
from bingli.annotation.language import _
from bingli.annotation.problems import Problem
from bingli.annotation.records import Record
from bingli.core.operations.export import (
    export,
    format_of,
    refuse_missing_folder,
    refuse_overwriting,
)
from bingli.core.operations.reading import files_read, read_inputs
from bingli.core.privacy.deidentifier import Choices, Deidentifier, pseudonym_key
from bingli.core.privacy.gate import MASKED, records_gate
from bingli.core.privacy.review import Found
from bingli.core.runtime.files import replacing
from bingli.core.runtime.progress import Progress


def review(inputs: Inputs, choices: Choices, progress: Progress) -> Found:
    """List every identifier of the inputs, including those that the user has chosen to keep."""
    deidentifier = Deidentifier(pseudonym_key(), Choices(columns=choices.columns))
    with read_inputs(inputs, progress) as records:
        deidentifier.learn_all(records, progress)
        return _found(records, deidentifier, progress)


def deidentify_files(
    inputs: Inputs,
    output: Path,
    to: str | None,
    deidentifier: Deidentifier,
    progress: Progress,
    report: Path | None = None,
) -> Found:
    """Write a masked copy of the inputs, and a report of what was masked if one is wanted."""
    format_of(output, to)
    if report:
        format_of(report, "xlsx")
        if report.resolve() == output.resolve():
            raise Problem(_("The report lists the identifiers, so it needs a name of its own."))
    with read_inputs(inputs, progress) as records:
        for path in filter(None, (output, report)):
            refuse_missing_folder(path)
            refuse_overwriting(path, files_read(inputs))
        gate = records_gate(records, MASKED, progress, deidentifier)
        outgoing = gate.records(progress.each(_("Reading records"), records, len(records)))
        export(outgoing, output, to, progress=progress)
        found = _found(records, deidentifier, progress)
    if report:
        _write_report(found, report)
        progress.note(_("{path} lists the identifiers themselves. Keep it private.", path=report))
    return found


def _found(records: Collection[Record], deidentifier: Deidentifier, progress: Progress) -> Found:
    found = Found()
    for record in progress.each(_("Listing the identifiers"), records, len(records)):
        found.add(record, deidentifier)
    return found


def _write_report(found: Found, path: Path) -> None:
    from bingli.core.reports.sheets import Column, workbook

    with replacing(path, private=True) as file, workbook(file) as book:
        book.table(_("Identifiers"), [Column(title, 60) for title in found.titles()], found.rows)
