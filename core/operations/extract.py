"""The long operations on a project, shared by the window and the command line."""

import time
from dataclasses import asdict

from bingli.annotation.language import _
from bingli.annotation.problems import Problem
from bingli.core.extraction.pipeline import predict
from bingli.core.models.extractor import Extractor
from bingli.core.models.loading import Model
from bingli.core.runtime.progress import Progress
from bingli.core.store.project import Project
from bingli.core.store.values import Imported, Layer, Status
from bingli.core.study.mention_index import MentionIndex

SAVE_SECONDS = 0.5


def start_run(
    project: Project, extractor: Extractor, model: Model, name: str, what: Imported
) -> Layer:
    """A run over these records, which remembers enough to be continued and exported later."""
    details = {
        "inputs": name,
        "accounts": [asdict(report) for report in what.reports],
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


def index_run(project: Project, run: Layer, progress: Progress) -> MentionIndex:
    mention_index, ids = MentionIndex(), project.members(run, [Status.DONE])
    for entry in progress.each(_("Building the table"), project.entries(run, ids), len(ids)):
        mention_index.add(entry.id, entry.record)
    return mention_index
