"""Task files: small projects that go to annotators' PCs and come back."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path

from bingli.annotation.definitions import AttributeType
from bingli.annotation.formats.layout import usual_words
from bingli.annotation.language import _
from bingli.annotation.problems import Problem
from bingli.annotation.records import Record, Source
from bingli.core.extraction.runner import Item
from bingli.core.privacy.gate import Gate, corpus_privacy, project_gate
from bingli.core.review import guideline
from bingli.core.review.handout import Handout, shares
from bingli.core.runtime.files import building, portable
from bingli.core.runtime.progress import Progress
from bingli.core.store.merging import Merged, ReturnedTask
from bingli.core.store.project import Project
from bingli.core.store.team import Assignment
from bingli.core.store.values import (
    NUMBER_IN_PROJECT,
    UNFINISHED,
    Entry,
    Imported,
    Layer,
    Purpose,
    Status,
)

SUFFIX = ".bingli-task"
SENT = "sent"
"""The name of the run in which a task holds the suggestions that were sent with it."""
_ENGLISH = re.compile(r"\b[A-Za-z]+(?:[ ,:;'’-]+[a-z]+)+\b(?![\w.]*@)")
"""A word and the lower-case words after it, which stop short of an email address."""

Suggest = Callable[[Sequence[Record]], Sequence[Record]]
"""Takes records, and returns them with a model's predictions."""


def hand_out(
    project: Project,
    plan: Handout,
    folder: Path,
    progress: Progress,
    suggest: Suggest | None = None,
) -> dict[Path, int]:
    """Write a task file for each annotator, with their new share and their unfinished records.

    Return the number of records in each file. If writing fails, the records stay assigned, and go
    into the annotator's next task.
    """
    drawn = shares(project, plan)
    # A name that cannot be used is refused before anyone has been given a record.
    layers = [project.team.assign(name, []) for name in drawn]
    for name, ids in drawn.items():
        project.team.assign(name, ids, plan.purpose)
    going = {id_ for layer in layers for id_ in project.members(layer, UNFINISHED)}
    if not going:
        raise Problem(_("There is nothing to hand out: every record is done or is someone else's."))
    privacy = corpus_privacy(mask=plan.masks, metadata=plan.metadata)
    gate, written = project_gate(project, going, privacy, progress), {}
    for layer in layers:
        task = _Task(project, layer, plan, gate)
        if task.going:
            path = _free_path(folder, f"{project.path.stem}-{layer.name}")
            task.write(path, suggest, progress)
            written[path] = len(task.going)
            if task.is_blind and plan.suggestions and plan.purpose is not Purpose.CALIBRATION:
                note = _(
                    "{name} has calibration records left, so their task is blind.", name=layer.name
                )
                progress.note(note)
    return written


def _free_path(folder: Path, wanted: str) -> Path:
    """An earlier task may hold work that has not been merged, so none is ever replaced."""
    name = portable(wanted)
    paths = (folder / (f"{name}-{n}{SUFFIX}" if n > 1 else name + SUFFIX) for n in count(1))
    return next(path for path in paths if not path.exists())


class _Task:
    """One annotator's task, before it is written. All that it quotes goes through the gate."""

    def __init__(self, project: Project, layer: Layer, plan: Handout, gate: Gate) -> None:
        self._project, self._layer, self._plan, self._gate = project, layer, plan, gate
        self._all = project.team.assignments(layer)
        self.going = {id_: a for id_, a in sorted(self._all.items()) if a.status in UNFINISHED}
        # A model may have learned the gold, so a calibration round gets no suggestions at all.
        is_calibration = any(each.purpose is Purpose.CALIBRATION for each in self.going.values())
        self.is_blind = is_calibration or not plan.suggestions

    def write(self, path: Path, suggest: Suggest | None, progress: Progress) -> None:
        project, gate = self._project, self._gate
        own = project.entries(self._layer, self.going)
        stored = list(map(self._starting_point, own))
        entries = list(map(gate.entry, progress.each(self._layer.name, stored, len(stored))))
        versions = project.guidelines.versions()
        news = list(map(self._mask_prose, guideline.news(versions, _known_version(self._all))))
        schema = project.schema()
        schema = replace(
            schema,
            guideline="\n".join([*news, "", self._mask_prose(schema.guideline)]).strip(),
            attributes=(schema.attributes[0], *map(self._mask_values, schema.attributes[1:])),
            labels=tuple(map(self._mask_values, schema.labels)),
        )
        uuid, types = project.team.identity()
        about = {"project": uuid, "annotator": self._layer.name, "types": types}
        with (
            building(path) as partial,
            Project.create(partial, schema, self._plan.password) as task,
        ):
            arrived = task.import_records(map(self._unlabelled, stored, entries), "task")
            ids = arrived.record_ids
            task.team.receive(
                task.gold, [replace(e, id=id_) for e, id_ in zip(entries, ids, strict=True)]
            )
            task.set_setting("blind", self.is_blind)
            task.set_setting("task", about | {"guideline": versions[-1].number, "news": news})
            # Confirmed wordings quote other patients' notes, so only the lists go.
            for kind, file in project.codings.lists().items():
                task.codings.load(kind, gate.file_name(file.name), {}, project.codings.terms(kind))
            if suggest and not self.is_blind:
                self._add_suggestions(task, arrived, suggest([entry.record for entry in stored]))

    def _mask_prose(self, text: str) -> str:
        """Mask the text, but not its English sentences, which the masker would take for names."""
        others = _ENGLISH.sub(lambda words: "。" * len(words[0]), text)
        shown = zip(text, others, self._gate.text(others), strict=True)
        return "".join(masked if other == own else own for own, other, masked in shown)

    def _mask_values(self, kind: AttributeType) -> AttributeType:
        """Mask the attribute's values, which may be people's names. Merging matches by UUID."""
        values = []
        for number, value in enumerate(kind.values, 1):
            shown = self._gate.text(value.name)
            name = shown if shown == value.name else f"{shown} {number}"
            values.append(
                replace(value, name=name, aliases=tuple(map(self._gate.text, value.aliases)))
            )
        return replace(kind, values=tuple(values))

    def _starting_point(self, entry: Entry) -> Entry:
        """A gold record that a new annotator revises starts with its labels, unless blind."""
        is_revision = self.going[entry.id].purpose is Purpose.AGAIN
        if not is_revision or entry.status != Status.NEW or self.is_blind:
            return entry
        return entry.with_labelling(
            self._project.entry(self._project.gold, entry.id).record.labelling
        )

    def _unlabelled(self, stored: Entry, gated: Entry) -> Record:
        """The bare record. It keeps its number in the project and its column, for its title."""
        record = Record(gated.record.text, id=gated.uuid, extra={NUMBER_IN_PROJECT: stored.id})
        if self._plan.metadata:
            return replace(record, meta=gated.record.meta, source=gated.record.source)
        column = stored.record.source.column
        # With no sentence around them, the masker cannot tell a title's words from a name.
        if column and self._gate.privacy.mask:
            column = usual_words(column) or None
        return replace(record, source=Source(column=column))

    def _add_suggestions(self, task: Project, arrived: Imported, found: Sequence[Record]) -> None:
        """Only the labels are sent. The model and even its name stay with the lead."""
        run = task.start_run(SENT, arrived, {})
        gated = (replace(self._gate.record(record), observations=()) for record in found)
        pairs = zip(arrived.record_ids, gated, strict=True)
        task.add_predictions(run, [Item(id_, record) for id_, record in pairs])
        task.set_setting("suggestions", SENT)


def _known_version(assignments: Mapping[int, Assignment]) -> int:
    """The oldest guideline version that the annotator may still be following."""
    versions = [each.guideline for each in assignments.values() if each.status in UNFINISHED]
    if returned := [each.guideline for each in assignments.values() if each.has_returned]:
        versions.append(max(returned))
    return min(versions)


def sent_suggestions(task: Project) -> dict[str, Record]:
    """The records as the lead's model labelled them, by their ids. A task may have none."""
    runs = (layer for layer in task.layers() if layer.name == SENT)
    return {record.id: record for run in runs for record in task.finished(run)}


def news_of(project: Project) -> list[str]:
    """What a task has to tell its annotator about changes to the guideline."""
    return list(project.task.get("news", ())) if project.task else []


def merge(project: Project, path: Path, password: str = "") -> Merged:
    with Project(path, read_only=True, password=password) as task:
        if not (about := task.task):
            raise Problem(_("{path} is a project, not a task file.", path=path))
        if about["project"] != project.team.identity()[0]:
            raise Problem(_("{path} was handed out from another project.", path=path))
        entries = list(task.entries(task.gold, task.members(task.gold)))
        returned = ReturnedTask(
            about["annotator"], entries, task.schema(), about["types"], about.get("guideline", 1)
        )
    return project.team.merge(returned)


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
    if merged.reopened:
        yield _(
            "Revised records that differ from the gold, and go to adjudication again: {count}.",
            count=merged.reopened,
        )
    if merged.outdated:
        yield _(
            "Records that were labelled under an earlier guideline: {count}. You can hand them "
            "out again.",
            count=merged.outdated,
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
