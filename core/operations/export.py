"""Writing records to a file, in whichever format."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from bingli.annotation.formats import brat
from bingli.annotation.formats.outputs import FORMATS
from bingli.annotation.formats.read_report import ReadReport
from bingli.annotation.language import _
from bingli.annotation.problems import Problem, writing
from bingli.annotation.records import Record
from bingli.annotation.schema import Schema, model_schema
from bingli.core.operations.extract import complete_run
from bingli.core.privacy.choices import project_deidentifier
from bingli.core.privacy.deidentifier import ExportPrivacy
from bingli.core.runtime.files import new_folder, replacing
from bingli.core.runtime.progress import SILENT, Progress
from bingli.core.store.project import Project
from bingli.core.store.values import Entry, Layer, LayerKind, Status
from bingli.core.study.table import Study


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
    suffix = FORMATS[name].suffix
    return "tags" if suffix in (".bio", ".bmes", ".bioes") else suffix[:5]


def refuse_overwriting(path: Path, inputs: Iterable[Path]) -> None:
    with writing(path):
        if path.exists() and any(each.exists() and each.samefile(path) for each in inputs):
            raise Problem(_("Cannot write {path}: it is one of the inputs.", path=path))


def export(
    records: Iterable[Record],
    path: Path,
    to: str | None = None,
    *,
    schema: Schema = Schema(),
    reports: Callable[[], Sequence[ReadReport]] = tuple,
    study: Study | None = None,
    progress: Progress = SILENT,
) -> None:
    """If it fails or is cancelled, whatever was at `path` is still there.

    With a `study`, a workbook has the findings table and the measurements too.
    """
    name = format_of(path, to)
    chosen = FORMATS[name]
    records = chosen.watching(records, progress.note)
    if name == "brat":
        with new_folder(path) as folder:
            for each, content in brat.files(records, progress.note):
                (folder / each).write_bytes(content.encode())
        return
    with replacing(path) as file:
        if chosen.lines:
            file.writelines(line.encode() for line in chosen.lines(records, progress.note))
            if not file.tell():
                raise Problem(_("There are no labelled records to write to {path}.", path=path))
        else:
            from bingli.core.reports.results import write_results

            write_results(file, records, schema, reports, study, progress)


def layer_schema(project: Project, layer: Layer) -> Schema:
    """The types that the layer can have, as the project names and colours them."""
    if layer.kind != LayerKind.RUN:
        return project.schema()
    return model_schema(project.schema(), layer.details.get("types", ()))


def for_export(
    project: Project, entries: Iterable[Entry], privacy: ExportPrivacy
) -> Iterator[Record]:
    deidentifier = project_deidentifier(project)
    for entry in entries:
        record = entry.record if entry.status == Status.DONE else replace(entry.record, spans=None)
        yield privacy.of(record, entry.uuid, deidentifier)


def export_layer(
    project: Project,
    layer: Layer,
    path: Path,
    to: str | None,
    progress: Progress,
    *,
    everything: bool = False,
    privacy: ExportPrivacy = ExportPrivacy(),
) -> int:
    """Write the finished records, and with `everything` the rest as unlabelled. Gives the count.

    A run's results keep the source's columns.
    """
    reports = layer.reports
    refuse_overwriting(path, (Path(report.path) for report in reports if report.read))
    total = project.count(layer, Status.DONE)
    is_run = layer.kind == LayerKind.RUN
    ids = project.members(layer, [Status.DONE])
    if everything:
        ids = project.members(layer) if is_run else project.find(layer)
        total = len(ids)
    elif is_run and project.count(layer, Status.NEW):
        raise Problem(_("The run “{name}” is not finished. Continue it first.", name=layer.name))
    elif not is_run and (unfinished := len(project.find(layer)) - total) and total:
        progress.note(
            _("Records left out because they are not marked done: {count}.", count=unfinished)
        )
    if not total:
        raise Problem(
            _(
                "No record is marked done in “{name}”, so there is nothing to export.",
                name=layer.name,
            )
        )
    if is_run and format_of(path, to) == "xlsx":
        complete_run(project, layer, progress)
    entries = project.entries(layer, ids if is_run else sorted(ids))
    records = for_export(project, entries, ExportPrivacy(metadata=True) if is_run else privacy)
    export(
        progress.each(_("Reading records"), records, total),
        path,
        to,
        schema=layer_schema(project, layer),
        reports=lambda: reports,
        study=project.study.read() if is_run else None,
        progress=progress,
    )
    return total
