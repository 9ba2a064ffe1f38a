"""Extracting from a project's records into a run, which is a layer of stored results."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from itertools import chain

from bingli.annotation.language import _
from bingli.annotation.problems import Problem
from bingli.annotation.records import Record, text_key
from bingli.annotation.schema import Schema, model_schema
from bingli.core.extraction import runner
from bingli.core.extraction.pipeline import Pipeline, join_versions, parse_versions, rule_stages
from bingli.core.extraction.stages.assertions import Assertions
from bingli.core.extraction.stages.codes import Codes, models_spans
from bingli.core.extraction.stages.names import StandardNames
from bingli.core.models.dictionary.with_dictionary import with_terms
from bingli.core.models.extractor import Extractor
from bingli.core.models.loading import Model
from bingli.core.operations.project_coders import ProjectCoders
from bingli.core.operations.subprocess_extractor import kept_extractor, unload_models
from bingli.core.privacy.choices import stored_names
from bingli.core.runtime.heap import trim_heap
from bingli.core.runtime.progress import Progress
from bingli.core.store.project import Project
from bingli.core.store.values import Entry, Imported, Layer, Status
from bingli.core.study.index import ResultIndex

LARGE_STUDY = 1000
"""After a run of this many notes, the model is unloaded to leave memory for the table."""


def project_extractor(project: Project, model: Model, progress: Progress) -> Extractor:
    """The model, which also finds the terms of the project's dictionary."""
    progress.step(_("Loading the model"))
    return with_terms(kept_extractor(model), project.studies.terms())


def project_pipeline(project: Project, extractor: Extractor | None, progress: Progress) -> Pipeline:
    """Every stage, with the project's dictionary, its code lists and the roles of its types."""
    stages = rule_stages(project.studies.terms(), ProjectCoders(project, progress))
    return Pipeline(extractor, stages, project.schema().roles)


def extract_note(
    project: Project, model: Model, text: str, progress: Progress
) -> tuple[Record, Schema]:
    """Read one pasted note, and store it nowhere. The schema has the model's types."""
    extractor = project_extractor(project, model, progress)
    item = runner.Item(0, Record(text, id=text_key(text)))
    [[found]] = runner.run(project_pipeline(project, extractor, progress), [item], progress, 1)
    return found.record, model_schema(project.schema(), extractor.types)


def start_run(
    project: Project, extractor: Extractor, model: Model, name: str, what: Imported
) -> Layer:
    """Start a run over these records. It stores what is needed to continue and export it later."""
    name, reports = stored_names(project, name, what.reports)
    details = {
        "inputs": name,
        "accounts": [asdict(report) for report in reports],
        "model": str(model),
        "version": extractor.version,
        "types": list(extractor.types),
    }
    return project.start_run(extractor.name, what, details)


def continue_run(project: Project, run: Layer, extractor: Extractor, progress: Progress) -> None:
    """Read the records that the current stages have not read. Cancelling keeps what is done."""
    if extractor.version != run.details["version"]:
        raise Problem(
            _("The model has changed since this run began. Extract from the files again.")
        )
    pipeline = project_pipeline(project, extractor, progress)
    current, stored = join_versions(pipeline.versions), project.versions(run)
    waiting = [record_id for record_id, versions in stored.items() if versions != current]
    items = (runner.Item(e.id, e.record, e.versions) for e in project.entries(run, waiting))
    for batch in runner.run(pipeline, items, progress, len(stored), len(stored) - len(waiting)):
        project.add_predictions(run, batch)
    if len(stored) >= LARGE_STUDY:
        unload_models()


def complete_run(project: Project, run: Layer, progress: Progress) -> None:
    """Add to a run's stored results whatever they lack, without running the model again.

    A run from an earlier Bingli or from an imported file lacks some stages, and the user's
    dictionary or lists may have changed. The entities and their assertions stay as they are.
    """
    pipeline, waiting = _completion(project, run, progress)
    for batch in _read_again(project, run, pipeline, waiting, progress):
        project.add_predictions(run, batch)


def completed_entries(
    project: Project, run: Layer, ids: Sequence[int], progress: Progress
) -> Iterator[Entry]:
    """The entries as `complete_run` would leave them. Nothing is written to the project."""
    pipeline, waiting = _completion(project, run, progress)
    incomplete = set(waiting)
    in_order = [id_ for id_ in ids if id_ in incomplete]
    renewed = chain.from_iterable(_read_again(project, run, pipeline, in_order, progress))
    entries = project.entries(run, ids)
    for entry in entries if in_order else progress.each(_("Reading records"), entries, len(ids)):
        yield replace(entry, record=next(renewed).record) if entry.id in incomplete else entry


def _completion(project: Project, run: Layer, progress: Progress) -> tuple[Pipeline, list[int]]:
    """The stages that complete a run, and the finished records that need them."""
    pipeline = project_pipeline(project, None, progress)
    pipeline.versions[Assertions.name] = "kept"
    stored = project.versions(run)
    incomplete = {
        versions for versions in set(stored.values()) if _is_incomplete(versions, pipeline)
    }
    done = project.members(run, [Status.DONE])
    return pipeline, [id_ for id_ in done if stored[id_] in incomplete]


def _read_again(
    project: Project, run: Layer, pipeline: Pipeline, ids: Sequence[int], progress: Progress
) -> Iterator[list[runner.Item]]:
    items = (
        runner.Item(
            e.id, _without_names(e.record) if "model" in run.details else e.record, e.versions
        )
        for e in project.entries(run, ids)
    )
    if ids:
        yield from runner.run(pipeline, items, progress, len(ids))


def _is_incomplete(versions: str, pipeline: Pipeline) -> bool:
    stored = parse_versions(versions)
    return not set(pipeline.versions) <= set(stored) or any(
        stored[stage.name] != pipeline.versions[stage.name] for stage in (StandardNames, Codes)
    )


def _without_names(record: Record) -> Record:
    """Remove the names and codes, which may come from a dictionary that has been replaced."""
    spans = (replace(s, name="", code="") if s.name or s.code else s for s in models_spans(record))
    return replace(record, spans=tuple(spans))


def index_run(project: Project, run: Layer, progress: Progress) -> ResultIndex:
    complete_run(project, run, progress)
    trim_heap()
    index, ids = ResultIndex(), project.members(run, [Status.DONE])
    for entry in progress.each(_("Building the table"), project.entries(run, ids), len(ids)):
        index.add(entry.id, entry.record)
    index.finish()
    return index
