"""Importing files into a project."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from bingli.annotation.formats.inputs import Inputs
from bingli.annotation.formats.read_report import report_lines
from bingli.annotation.language import _
from bingli.annotation.records import Record
from bingli.annotation.text import is_blank
from bingli.core.privacy.choices import (
    erased_strings,
    is_deidentified,
    project_deidentifier,
    stored_names,
)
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
    if result.new_definitions:
        yield _(
            "New attributes, relations and record labels: {names}",
            names=", ".join(result.new_definitions),
        )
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
        incoming, fingerprints = _as_stored(project, records, progress)
        name, _reports = stored_names(project, inputs.name, inputs.reports[:1])
        result = project.import_records(
            incoming, name, layer, for_extraction=for_extraction, fingerprints=fingerprints
        )
    new = {row for row, id_ in zip(rows, result.record_ids, strict=True) if id_ in result.new_ids}
    return replace(result, reports=inputs.reports, old_rows=len(set(rows) - new))


def _as_stored(
    project: Project, records: Spool[Record], progress: Progress
) -> tuple[Iterable[Record], Iterable[str] | None]:
    """The records as the project may hold them, and if they are masked, their fingerprints.

    Masks depend on the other notes and on the user's later choices. So a row that comes again is
    recognised by what it was before masking.
    """
    incoming: Iterable[Record] = progress.each(_("Reading records"), records, len(records))
    fingerprints: Iterable[str] | None = None
    originals = (each.fingerprint for each in arrivals(records))
    if is_deidentified(project):
        deidentifier = project_deidentifier(project)
        deidentifier.learn_all(records, progress)
        incoming = map(deidentifier.record, incoming)
        fingerprints = map(deidentifier.digest, originals)
    if erased := erased_strings(project):
        incoming, fingerprints = map(erased.record, incoming), fingerprints or originals
    return incoming, fingerprints
