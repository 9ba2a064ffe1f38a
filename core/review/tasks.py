"""Task files: small projects that go to annotators' PCs and come back."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from random import Random

from bingli.annotation.language import _
from bingli.annotation.problems import Problem
from bingli.annotation.records import Record
from bingli.core.privacy.gate import CORPUS, corpus_privacy, project_gate
from bingli.core.runtime.files import building, portable
from bingli.core.runtime.progress import Progress
from bingli.core.store.project import Project
from bingli.core.store.team import Merged
from bingli.core.store.values import UNFINISHED, Entry, Layer, LayerKind, Query, Status

SUFFIX = ".bingli-task"


@dataclass(frozen=True)
class Handout:
    annotators: Sequence[str]
    count: int
    """How many new records, for all of them together."""
    overlap: float = 0.2
    """The share of those that every annotator gets."""
    suggestions: bool = True
    masks: bool = CORPUS.mask
    metadata: bool = CORPUS.metadata
    password: str = ""


def annotators(project: Project) -> list[Layer]:
    return [layer for layer in project.layers() if layer.kind == LayerKind.ANNOTATOR]


def unassigned(project: Project) -> list[int]:
    held = [*UNFINISHED, Status.DONE]
    taken = {id_ for layer in annotators(project) for id_ in project.members(layer, held)}
    waiting = project.find(project.gold, Query(statuses=UNFINISHED))
    return [id_ for id_ in waiting if id_ not in taken]


def hand_out(project: Project, plan: Handout, folder: Path, progress: Progress) -> dict[Path, int]:
    """A file for each annotator, with their share and whatever they have not finished.

    Gives each file's number of records. If writing fails, handing out again sends the same ones.
    """
    free = unassigned(project)
    chosen = Random().sample(free, min(plan.count, len(free)))
    common, written = round(plan.overlap * len(chosen)), {}
    shares = [
        chosen[:common] + chosen[common + at :: len(plan.annotators)]
        for at in range(len(plan.annotators))
    ]
    for layer in [project.team.assign(name, []) for name in plan.annotators]:
        project.team.assign(layer.name, shares.pop(0))
    layers = list(map(project.layer, plan.annotators))
    going = {id_ for layer in layers for id_ in project.members(layer, UNFINISHED)}
    privacy = corpus_privacy(mask=plan.masks, metadata=plan.metadata)
    gate = project_gate(project, going, privacy, progress)
    for layer in layers:
        if ids := sorted(project.members(layer, UNFINISHED)):
            path = _free_path(folder, f"{project.path.stem}-{layer.name}")
            entries = progress.each(layer.name, project.entries(layer, ids), len(ids))
            _write(project, layer, list(map(gate.entry, entries)), plan, path)
            written[path] = len(ids)
    if not written:
        raise Problem(_("There is nothing to hand out: every record is done or is someone else's."))
    return written


def _free_path(folder: Path, wanted: str) -> Path:
    """An earlier task may hold work that has not been merged, so none is ever replaced."""
    paths = (folder / f"{portable(wanted)}{f'-{n}' * (n > 1)}{SUFFIX}" for n in count(1))
    return next(path for path in paths if not path.exists())


def _write(project: Project, layer: Layer, entries: list[Entry], plan: Handout, path: Path) -> None:
    """The entries have been through the gate."""

    def travelling(entry: Entry) -> Record:
        record = entry.record
        if plan.metadata:
            return Record(record.text, id=entry.uuid, meta=record.meta, source=record.source)
        return Record(record.text, id=entry.uuid)

    uuid, types = project.team.identity()
    with (
        building(path) as partial,
        Project.create(partial, project.schema(), plan.password) as task,
    ):
        ids = task.import_records(map(travelling, entries), "task").record_ids
        begun = [replace(entry, id=id_) for entry, id_ in zip(entries, ids, strict=True)]
        task.team.receive(task.gold, begun)
        for kind, file in project.codings.lists().items():
            task.codings.load(kind, file.name, {}, project.codings.terms(kind))
        task.set_setting("blind", not plan.suggestions)
        task.set_setting("task", {"project": uuid, "annotator": layer.name, "types": types})


def merge(project: Project, path: Path, password: str = "") -> Merged:
    with Project(path, read_only=True, password=password) as task:
        if not task.task:
            raise Problem(_("{path} is a project, not a task file.", path=path))
        if task.task["project"] != project.team.identity()[0]:
            raise Problem(_("{path} was handed out from another project.", path=path))
        entries = list(task.entries(task.gold, task.members(task.gold)))
        sent = task.schema()
    return project.team.merge(task.task["annotator"], entries, task.task["types"], sent)


def merge_lines(merged: Merged) -> Iterator[str]:
    yield _(
        "{name}: records taken in: {taken}. Already there: {known}.",
        name=merged.annotator,
        taken=merged.taken,
        known=merged.known,
    )
    for layer, records in merged.conflicts.items():
        yield _(
            "Conflicts: {count} records were also changed in another copy. Both versions are kept, "
            "this one as “{layer}”, and both appear in adjudication.",
            count=records,
            layer=layer,
        )
    if merged.after_gold:
        yield _(
            "Records that came back changed after they had become gold: {count}. They are flagged "
            "on the Annotate page. Reopen one to adjudicate it again.",
            count=merged.after_gold,
        )
    if merged.removed_details:
        yield _(
            "Attributes, relations and record labels that were left out, since they have been "
            "removed from the schema: {count}.",
            count=merged.removed_details,
        )
    if merged.of_removed_types:
        yield _(
            "Labels of a removed type, which are kept but left out of adjudication: {count}.",
            count=merged.of_removed_types,
        )
