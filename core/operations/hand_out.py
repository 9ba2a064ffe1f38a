"""Handing out tasks, with a model's suggestions if the lead wants them."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from bingli.annotation import editing
from bingli.annotation.language import _
from bingli.annotation.records import Record
from bingli.core.extraction import runner
from bingli.core.extraction.pipeline import Pipeline
from bingli.core.extraction.stages.assertions import Assertions
from bingli.core.models.loading import Model
from bingli.core.operations.subprocess_extractor import kept_extractor
from bingli.core.review import tasks
from bingli.core.review.handout import Handout
from bingli.core.runtime.progress import Progress
from bingli.core.store.project import Project


def hand_out(
    project: Project, plan: Handout, model: Model | None, folder: Path, progress: Progress
) -> dict[Path, int]:
    """Write the task files. The model is loaded first, so that if it fails nothing is assigned."""
    if model is None:
        return tasks.hand_out(project, plan, folder, progress)
    progress.step(_("Loading the model"))
    schema = project.schema()
    pipeline = Pipeline(kept_extractor(model), [Assertions()], schema.roles)

    def in_schema(record: Record) -> Record:
        names = {span.type: schema.current_name(span.type) for span in record.spans or ()}
        return record.with_labelling(editing.retype(record.labelling, names))

    def suggest(records: Sequence[Record]) -> list[Record]:
        items = (runner.Item(0, replace(record, labels={})) for record in records)
        batches = runner.run(pipeline, items, progress, len(records))
        return [in_schema(item.record) for batch in batches for item in batch]

    return tasks.hand_out(project, plan, folder, progress, suggest)
