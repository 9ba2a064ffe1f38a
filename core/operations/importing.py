"""Importing files into a project."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from bingli.annotation.formats.inputs import Inputs
from bingli.annotation.formats.read_report import report_lines
from bingli.annotation.language import _
from bingli.annotation.records import Record
from bingli.annotation.text import is_blank
from bingli.core.privacy.choices import is_deidentified, project_deidentifier
from bingli.core.runtime.progress import Progress
from bingli.core.runtime.spool import Spool
from bingli.core.store.identity import arrivals
from bingli.core.store.project import Project
from bingli.core.store.values import GOLD, Imported


def import_lines(result: Imported) -> Iterator[str]:
    yield from report_lines(result.reports, result.old_rows)
    yield _("New records: {count}.", count=len(result.new_ids))
    if result.labelled:
        yield _("Records that came with labels, and count as done: {count}.", count=result.labelled)
    if result.conflicts:
        yield _(
            "Records whose labels differ from the project's, which were kept: {count}. "
            "Import into another layer to keep both.",
            count=result.conflicts,
        )
    if result.new_types:
        yield _("New entity types: {types}", types=", ".join(result.new_types))
    for name in result.runs:
        yield _("The predictions became the run “{name}”.", name=name)


@contextmanager
def read_inputs(inputs: Inputs, progress: Progress) -> Iterator[Spool[Record]]:
    """Parse everything first, so that a fault in the last row stops the work before it starts."""
    with Spool[Record]() as records:
        records.extend(progress.each(_("Checking the files"), inputs))
        yield records


def import_inputs(
    project: Project,
    inputs: Inputs,
    progress: Progress,
    layer: str = GOLD,
    *,
    for_extraction: bool = False,
) -> Imported:
    """Add the inputs' records to the project. A de-identified project masks them first."""
    rows = []

    def with_text() -> Iterator[Record]:
        for record in progress.each(_("Checking the files"), inputs):
            if not is_blank(record.text):
                rows.append((len(inputs.reports), inputs.reports[-1].read))
                yield record

    with Spool[Record]() as records:
        records.extend(with_text())
        incoming, name = progress.each(_("Reading records"), records, len(records)), inputs.name
        fingerprints = None
        if is_deidentified(project):
            deidentifier = project_deidentifier(project)
            deidentifier.learn_all(records, progress)
            incoming, name = map(deidentifier.record, incoming), deidentifier.file_name(name)
            # The masks depend on the other notes, so a row is recognised by what it was.
            fingerprints = (deidentifier.digest(each.fingerprint) for each in arrivals(records))
        result = project.import_records(
            incoming, name, layer, for_extraction=for_extraction, fingerprints=fingerprints
        )
    new = {row for row, id_ in zip(rows, result.record_ids, strict=True) if id_ in result.new_ids}
    return replace(result, reports=inputs.reports, old_rows=len(set(rows) - new))
