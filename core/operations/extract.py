"""The long operations on a project, shared by the window and the command line."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import asdict, replace
from pathlib import Path

from bingli.annotation.formats.inputs import Inputs
from bingli.annotation.language import _
from bingli.annotation.problems import Problem
from bingli.annotation.records import Record
from bingli.annotation.schema import Schema, model_schema
from bingli.annotation.text import is_blank
from bingli.core.extraction.pipeline import predict
from bingli.core.models.extractor import Extractor
from bingli.core.models.loading import Model
from bingli.core.operations.export import export, refuse_overwriting
from bingli.core.operations.importing import count_records
from bingli.core.privacy.choices import is_deidentified, project_hider
from bingli.core.privacy.deidentifier import Reveal
from bingli.core.runtime.progress import Progress
from bingli.core.store.project import Project
from bingli.core.store.values import GOLD, Entry, Imported, Layer, LayerKind, Status
from bingli.core.study.mention_index import Survey

SAVE_SECONDS = 0.5


def import_inputs(
    project: Project,
    inputs: Inputs,
    progress: Progress,
    layer: str = GOLD,
    *,
    for_extraction: bool = False,
) -> Imported:
    rows = []
    total = count_records(inputs, progress)

    def records() -> Iterator[Record]:
        for record in progress.each(_("Reading records"), inputs, total):
            if not is_blank(record.text):
                rows.append((len(inputs.accounts), inputs.accounts[-1].read))
                yield record

    incoming, name = records(), inputs.name
    if is_deidentified(project):
        hider = project_hider(project)
        incoming, name = hider(incoming), hider.pseudonym(name)
    result = project.import_records(incoming, name, layer, for_extraction=for_extraction)
    new = {row for row, id_ in zip(rows, result.record_ids, strict=True) if id_ in result.new_ids}
    return replace(result, accounts=inputs.accounts, old_rows=len(set(rows) - new))


def start_run(
    project: Project, extractor: Extractor, model: Model, name: str, what: Imported
) -> Layer:
    """A run over these records, which remembers enough to be continued and exported later."""
    details = {
        "inputs": name,
        "accounts": [asdict(account) for account in what.accounts],
        "model": str(model),
        "version": extractor.version,
        "types": list(extractor.types),
    }
    return project.start_run(extractor.name, what, details)


def continue_run(project: Project, run: Layer, extractor: Extractor, progress: Progress) -> None:
    """Predict the records that are still waiting. What is done stays done if it is cancelled."""
    if extractor.version != run.details["version"]:
        raise Problem(
            _("The model has changed since this run began. Extract from the files again.")
        )
    waiting = project.members(run, [Status.NEW])
    done = project.count(run, Status.DONE)
    total = done + len(waiting)
    progress.step(_("Extracting"), done, total)
    found = predict(extractor, (entry.record for entry in project.entries(run, waiting)))
    batch, saved_at = [], time.monotonic()
    for done, predicted in enumerate(zip(waiting, found, strict=True), total - len(waiting) + 1):
        batch.append(predicted)
        if len(batch) == 100 or done == total or time.monotonic() - saved_at > SAVE_SECONDS:
            project.add_predictions(run, batch)
            batch, saved_at = [], time.monotonic()
            progress.step(_("Extracting"), done, total)
    for remark in extractor.remarks():
        progress.note(remark)


def survey_run(project: Project, run: Layer, progress: Progress) -> Survey:
    survey, ids = Survey(), project.members(run, [Status.DONE])
    for entry in progress.each(_("Building the table"), project.entries(run, ids), len(ids)):
        survey.add(entry.id, entry.record)
    return survey


def layer_schema(project: Project, layer: Layer) -> Schema:
    """The types that the layer can have, as the project names and colours them."""
    if layer.kind != LayerKind.RUN:
        return project.schema()
    return model_schema(project.schema(), layer.details.get("types", ()))


def for_export(project: Project, entries: Iterable[Entry], reveal: Reveal) -> Iterator[Record]:
    hider = project_hider(project)
    for entry in entries:
        record = entry.record if entry.status == Status.DONE else replace(entry.record, spans=None)
        yield reveal.of(record, entry.uuid, hider)


def export_layer(
    project: Project,
    layer: Layer,
    path: Path,
    to: str | None,
    progress: Progress,
    *,
    everything: bool = False,
    reveal: Reveal = Reveal(),
) -> int:
    """Write the finished records, and with `everything` the rest as unlabelled. Gives the count.

    A run's results keep the source's columns.
    """
    accounts = layer.accounts
    refuse_overwriting(path, (Path(account.path) for account in accounts if account.read))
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
    entries = project.entries(layer, ids if is_run else sorted(ids))
    records = for_export(project, entries, Reveal(metadata=True) if is_run else reveal)
    export(
        progress.each(_("Reading records"), records, total),
        path,
        to,
        schema=layer_schema(project, layer),
        accounts=lambda: accounts,
        study=project.study.read() if is_run else None,
        progress=progress,
    )
    return total
