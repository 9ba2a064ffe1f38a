"""Writing records to a file, in any of the output formats."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from bingli.annotation.formats import brat_writer
from bingli.annotation.formats.outputs import FORMATS
from bingli.annotation.formats.read_report import ReadReport
from bingli.annotation.language import _
from bingli.annotation.problems import Problem, writing
from bingli.annotation.records import Record
from bingli.annotation.schema import Schema, model_schema
from bingli.core.analysis.cases import Sheet
from bingli.core.analysis.errors import Analysis
from bingli.core.extraction.stages.codes import without_whole_items
from bingli.core.privacy.choices import is_deidentified, project_deidentifier
from bingli.core.privacy.gate import (
    CORPUS,
    MASKED,
    UNCHANGED,
    ExportPrivacy,
    Gate,
    Outgoing,
    corpus_privacy,
    project_gate,
)
from bingli.core.runtime.files import new_folder, replacing
from bingli.core.runtime.progress import SILENT, Progress
from bingli.core.runtime.spool import Spool
from bingli.core.store.values import Layer, LayerKind, Status
from bingli.core.study.study import Study, WorkbookChoices
from bingli.core.study.table import StudyTable

if TYPE_CHECKING:
    # The commands that open no project do not load the database.
    from bingli.core.store.project import Project


def format_of(path: Path, chosen: str | None = None) -> str:
    suffix = path.suffix.lower().removeprefix(".")
    name = (chosen or suffix).lower()
    if suffix.startswith("bingli"):
        raise Problem(_("Cannot write {path}: that is the name of a project.", path=path))
    if name not in FORMATS or (suffix in FORMATS and _family(suffix) != _family(name)):
        raise Problem(
            _(
                "Cannot write {path} as “{name}”. The format, and the name's ending, can be: "
                "{formats}",
                path=path,
                name=name,
                formats=", ".join(FORMATS),
            )
        )
    return name


def _family(name: str) -> str:
    """Formats of one family may use each other's file endings, such as .json and .jsonl."""
    suffix = FORMATS[name].suffix
    return "tags" if suffix in (".bio", ".bmes", ".bioes") else suffix[:5]


def refuse_overwriting(path: Path, inputs: Iterable[Path]) -> None:
    with writing(path):
        if path.exists() and any(each.exists() and each.samefile(path) for each in inputs):
            raise Problem(_("Cannot write {path}: it is one of the inputs.", path=path))


def refuse_missing_folder(path: Path) -> None:
    """Check that the output's folder exists. Call this before masking, which is slow."""
    if not path.parent.is_dir():
        raise Problem(_("Cannot write {path}: its folder does not exist.", path=path))


def export(
    records: Outgoing,
    path: Path,
    to: str | None = None,
    *,
    schema: Schema = Schema(),
    reports: Callable[[], Sequence[ReadReport]] = tuple,
    study: Study | None = None,
    table: StudyTable | None = None,
    progress: Progress = SILENT,
) -> None:
    """Write the records. If it fails or is cancelled, whatever was at `path` is still there.

    With a `study`, a workbook has the findings table and the measurements too.
    """
    name = format_of(path, to)
    chosen = FORMATS[name]
    if name == "xlsx":
        from bingli.core.reports.results import write_results

        with replacing(path) as file:
            write_results(file, records, schema, reports, study, progress, table)
        return
    # A whole item of a cell is not a label. Only Bingli's JSONL can mark it as such, so the other
    # formats leave it out.
    labelled = records if name == "jsonl" else map(without_whole_items, records)
    watched = chosen.warn_of_losses(labelled, progress.note)
    if chosen.lines and chosen.lines_with_relations:
        with Spool[Record]() as kept:
            kept.extend(watched)
            has_relations = any(record.relations for record in kept)
            lines = chosen.lines_with_relations if has_relations else chosen.lines
            _write_lines(lines(kept, progress.note), path)
    elif chosen.lines:
        _write_lines(chosen.lines(watched, progress.note), path)
    else:
        with new_folder(path) as folder, Spool[tuple[str, str]]() as files:
            # The slow work comes first, so that a killed export leaves no notes behind.
            files.extend(brat_writer.files(watched, progress.note))
            for each, content in files:
                (folder / each).write_bytes(content.encode())


def _write_lines(lines: Iterable[str], path: Path) -> None:
    with replacing(path) as file:
        file.writelines(line.encode() for line in lines)
        if not file.tell():
            raise Problem(_("There are no labelled records to write to {path}.", path=path))


def export_errors(
    analysis: Analysis, gate: Gate, path: Path, remarks: Sequence[str], more: Sequence[Sheet] = ()
) -> None:
    """Write the Errors workbook, with any `more` tables of figures."""
    from bingli.core.reports.scores import write_scores

    format_of(path, "xlsx")
    with replacing(path) as file:
        write_scores(file, analysis, gate, remarks, more)


def export_definitions(study: Study, path: Path) -> None:
    """Write a study's variables and criteria as a table that `read_definitions` reads."""
    from bingli.core.reports.findings import write_definitions

    format_of(path, "xlsx")
    with replacing(path) as file:
        write_definitions(file, study)


def export_agreement(sheet: Sheet, gate: Gate, path: Path) -> None:
    """Write the table of `agreement_sheet`, and each difference behind it."""
    from bingli.core.reports.scores import write_agreement

    format_of(path, "xlsx")
    with replacing(path) as file:
        write_agreement(file, sheet, gate)


def layer_schema(project: "Project", layer: Layer) -> Schema:
    """The types that the layer can have, as the project names and colours them."""
    if layer.kind != LayerKind.RUN:
        return project.schema()
    return model_schema(project.schema(), layer.details.get("types", ()))


def layer_privacy(
    layer: Layer, *, mask: bool | None = None, metadata: bool = False
) -> ExportPrivacy:
    """The user's choice, with the default for what they did not say.

    A corpus is made to be passed on, so it is masked. A run is the clinician's own results, so it
    is not, and it always has the source's columns.
    """
    if layer.kind == LayerKind.RUN:
        return MASKED if mask else UNCHANGED
    return corpus_privacy(mask=CORPUS.mask if mask is None else mask, metadata=metadata)


def export_layer(
    project: "Project",
    layer: Layer,
    path: Path,
    to: str | None,
    progress: Progress,
    *,
    everything: bool = False,
    privacy: ExportPrivacy | None = None,
    workbook: WorkbookChoices = WorkbookChoices(),
    table: StudyTable | None = None,
) -> int:
    """Write the finished records, and return their number.

    With `everything`, the other records are written too, as unlabelled.
    """
    from bingli.core.operations.extract import completed_entries

    is_run, is_workbook = layer.kind == LayerKind.RUN, format_of(path, to) == "xlsx"
    refuse_missing_folder(path)
    _refuse_overwriting_sources(project, layer, path)
    ids = _chosen_records(project, layer, progress, everything=everything)
    # A run's codes may be older than the project's lists, its earlier codings or its dictionary.
    if is_run and (is_workbook or project.codings.version() or project.studies.terms()):
        entries = completed_entries(project, layer, ids, progress)
    else:
        entries = progress.each(_("Reading records"), project.entries(layer, ids), len(ids))
    gate = project_gate(project, ids, privacy or layer_privacy(layer), progress)
    export(
        gate.entries(entries),
        path,
        to,
        schema=layer_schema(project, layer),
        reports=lambda: layer.reports,
        study=replace(project.studies.of_run(layer), workbook=workbook) if is_run else None,
        table=table,
        progress=progress,
    )
    return len(ids)


def _refuse_overwriting_sources(project: "Project", layer: Layer, path: Path) -> None:
    """Refuse to write over a file that this layer was read from.

    A de-identified project stores pseudonyms of those paths, so `path` is compared as one too.
    """
    sources = [report.path for report in layer.reports if report.read]
    if is_deidentified(project):
        names = (str(path.absolute()), str(path.resolve()))
        if not set(sources).isdisjoint(map(project_deidentifier(project).file_name, names)):
            sources = [str(path)]
    refuse_overwriting(path, map(Path, sources))


def _chosen_records(
    project: "Project", layer: Layer, progress: Progress, *, everything: bool
) -> list[int]:
    if layer.kind == LayerKind.RUN:
        if not everything and project.count(layer, Status.NEW):
            raise Problem(
                _("The run “{name}” is not finished. Continue it first.", name=layer.name)
            )
        ids = project.members(layer, [] if everything else [Status.DONE])
    elif everything:
        ids = project.find(layer)
    else:
        ids = sorted(project.members(layer, [Status.DONE]))
        if ids and (left := len(project.find(layer)) - len(ids)):
            progress.note(
                _("Records left out because they are not marked done: {count}.", count=left)
            )
    if not ids:
        raise Problem(
            _(
                "No record is marked done in “{name}”, so there is nothing to export.",
                name=layer.name,
            )
        )
    return ids
