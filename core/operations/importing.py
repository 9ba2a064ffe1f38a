"""Importing files into a project."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from bingli.annotation.formats.inputs import Inputs
from bingli.annotation.formats.read_report import report_lines
from bingli.annotation.language import _
from bingli.annotation.records import Record
from bingli.annotation.schema import Schema
from bingli.annotation.text import is_blank
from bingli.core.operations.erase import removed_lines
from bingli.core.privacy.choices import (
    erased_strings,
    is_deidentified,
    project_deidentifier,
    stored_names,
)
from bingli.core.privacy.deidentifier import MASK
from bingli.core.runtime.progress import Progress
from bingli.core.runtime.spool import Spool
from bingli.core.store.identity import arrivals
from bingli.core.store.project import Project
from bingli.core.store.values import GOLD, Imported


def import_lines(result: Imported, schema: Schema) -> Iterator[str]:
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
    titles = {
        title for kind in schema.types for title in {kind.chinese, kind.english} - {kind.name}
    }
    if twins := [name for name in result.new_types if name in titles]:
        yield _(
            "The project already had types with these titles: {types}. If they mean the same, "
            "merge them with the pencil beside “Entity types”.",
            types=", ".join(twins),
        )
    if result.new_definitions:
        yield _(
            "New attributes, relations and record labels: {names}",
            names=", ".join(result.new_definitions),
        )
    for name in result.runs:
        yield _("The predictions became the run “{name}”.", name=name)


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

    with Spool[Record]() as records, Spool[Record]() as masked:
        records.extend(with_text())
        fingerprints = _mask(project, records, masked, progress)
        incoming = progress.each(_("Reading records"), masked or records, len(records))
        name, _reports = stored_names(project, inputs.name, inputs.reports[:1])
        result = project.import_records(
            incoming, name, layer, for_extraction=for_extraction, fingerprints=fingerprints
        )
        if masked:
            _add_new_masks(project, masked, result, progress)
    new = {row for row, id_ in zip(rows, result.record_ids, strict=True) if id_ in result.new_ids}
    return replace(result, reports=inputs.reports, old_rows=len(set(rows) - new))


def _mask(
    project: Project, records: Spool[Record], masked: Spool[Record], progress: Progress
) -> Iterable[str] | None:
    """If the project masks its imports, fill `masked` and return the records' fingerprints.

    Masks depend on the other notes and on the user's later choices. So a row that comes again is
    recognised by what it was before masking.
    """
    incoming: Iterable[Record] = progress.each(_("Masking"), records, len(records))
    fingerprints: Iterable[str] | None = None
    originals = (each.fingerprint for each in arrivals(records))
    if is_deidentified(project):
        deidentifier = project_deidentifier(project)
        deidentifier.learn_all(records, progress)
        incoming = map(deidentifier.record, incoming)
        fingerprints = map(deidentifier.digest, originals)
    if erased := erased_strings(project):
        incoming, fingerprints = map(erased.record, incoming), fingerprints or originals
    if fingerprints:
        masked.extend(incoming)
    return fingerprints


def _add_new_masks(
    project: Project, masked: Iterable[Record], result: Imported, progress: Progress
) -> None:
    """Add the masks that this import has newly found to the notes that were already stored."""
    pairs = zip(result.record_ids, masked, strict=True)
    again = {id_: record.text for id_, record in pairs if id_ not in result.new_ids}
    better = {}
    for entry in project.entries(project.gold, again):
        stored = entry.record.text
        characters = zip(stored, again[entry.id], strict=True)
        text = "".join(MASK if new == MASK else old for old, new in characters)
        if text != stored:
            better[stored] = text
    if better:
        removed = project.mask_everywhere(lambda text, _is_cell: better.get(text, text), "")
        for line in removed_lines(removed):
            progress.note(line)
