"""What a person does with a study in a project: starting it, adding to it and correcting it."""

from collections.abc import Collection, Sequence
from dataclasses import asdict, replace
from typing import Any, Self

from bingli.annotation.dates import date_of
from bingli.annotation.formats.inputs import Inputs
from bingli.annotation.language import _
from bingli.annotation.problems import Problem
from bingli.annotation.records import Record, Source
from bingli.core.models.loading import Model, model_named
from bingli.core.operations.extract import index_run, project_extractor, start_run
from bingli.core.operations.importing import import_inputs
from bingli.core.privacy.choices import stored_names
from bingli.core.runtime.progress import SILENT, Progress
from bingli.core.store.project import Project
from bingli.core.store.values import Imported, Layer
from bingli.core.study.cells import CellValue
from bingli.core.study.corrections import Correction, rows_of
from bingli.core.study.identities import identity_of
from bingli.core.study.proposals import build_table
from bingli.core.study.study import Study
from bingli.core.study.table import StudyTable


def study_from_files(
    project: Project, model: Model, inputs: Inputs, progress: Progress, study_id: int | None = None
) -> tuple[Layer, Imported]:
    """Create a run over the files, in a new study or one with no run. `continue_run` reads them."""
    # The model is loaded first, so that the project is unchanged if that fails.
    extractor = project_extractor(project, model, progress)
    what = import_inputs(project, inputs, progress, for_extraction=True)
    run = start_run(project, extractor, model, inputs.name, what)
    _remember_columns(project, project.studies.show_run(study_id, run), inputs)
    return run, what


def study_from_project(
    project: Project, model: Model, progress: Progress
) -> tuple[Layer, Imported]:
    """Start a study of all the project's records."""
    if not (ids := project.find(project.gold)):
        raise Problem(_("This project has no records yet"))
    extractor, what = project_extractor(project, model, progress), Imported(record_ids=ids)
    run = start_run(project, extractor, model, project.path.stem, what)
    project.studies.show_run(None, run)
    return run, what


def extract_again(
    project: Project, run: Layer, model: Model, progress: Progress
) -> tuple[Layer, Imported]:
    """Start another run over the same records, in the same study."""
    extractor, what = project_extractor(project, model, progress), project.inputs_of(run)
    new = start_run(project, extractor, model, run.details["inputs"], what)
    project.studies.show_run(project.studies.of_run(run).id, new)
    return new, what


def add_export(
    project: Project, run: Layer, model: Model, inputs: Inputs, progress: Progress
) -> tuple[Layer, Imported]:
    """Add the files' new notes to the run. The notes that it already has keep their results.

    The study's own model reads them. `model` is used only if the results were imported. If the
    model has changed since, it reads all the notes in a new run, so that results are never mixed.
    """
    if "model" in run.details:
        model = model_named(run.details["model"])
    extractor = project_extractor(project, model, progress)
    what = import_inputs(project, inputs, progress, for_extraction=True)
    if extractor.version != run.details.get("version"):
        progress.note(_("The model has changed since the study began, so it reads every note."))
        run, _all = extract_again(project, run, model, progress)
    added, readings = _new_notes(project, run, what, progress)
    _name, reports = stored_names(project, inputs.name, what.reports)
    accounts = [*run.details.get("accounts", ()), *map(asdict, reports)]
    project.studies.extend_run(run, added, readings, {**run.details, "accounts": accounts})
    _remember_columns(project, project.studies.of_run(run).id, inputs)
    return project.layer(run.name), what


def _new_notes(
    project: Project, run: Layer, what: Imported, progress: Progress
) -> tuple[list[int], dict[int, dict[str, Any]]]:
    """Return the records that the run lacks, and the new columns of each record that has some.

    An export often repeats a note with a column added or filled in, such as the day of discharge.
    That is the same note, and it takes the newer columns.
    """

    def key(record: Record) -> object:
        identity = identity_of(record)
        if not identity.patient and (identity.is_serial or not identity.visit):
            return None
        return identity.note_key, record.source.column, date_of(record), identity.name

    ids, stage = project.members(run), _("Looking for new notes")
    known = {
        entry.id: (key(entry.record), entry.record.meta, entry.record.source.roles)
        for entry in progress.each(stage, project.entries(run, ids), len(ids))
    }
    by_key = {note: id_ for id_, (note, _meta, _roles) in known.items() if note}
    added, readings = [], {}
    incoming = project.entries(project.gold, what.record_ids)
    for entry in progress.each(stage, incoming, len(what.record_ids)):
        record = entry.record
        if reading := what.readings.get(entry.id):
            record = replace(record, meta=reading["meta"], source=Source(**reading["source"]))
        note = key(record)
        same = entry.id if entry.id in known else by_key.get(note)
        if same is None:
            added.append(entry.id)
            if reading:
                readings[entry.id] = reading
        elif note:
            _note, meta, roles = known[same]
            newer = {**meta, **record.meta}
            if newer != meta or record.source.roles != roles:
                readings[same] = {"meta": newer, "source": asdict(record.source)}
    return added, readings


def _remember_columns(project: Project, study_id: int, inputs: Inputs) -> None:
    study = project.studies.read(study_id)
    chosen = [layout for layout in inputs.options.layouts.values() if layout.text_columns]
    layouts = tuple(dict.fromkeys([*chosen, *study.layouts]))
    project.studies.save(study, replace(study, layouts=layouts), "columns", can_undo=False)


class OpenStudy:
    """A stored study with its table. Every change is saved at once, and can be undone."""

    def __init__(self, project: Project, run: Layer, table: StudyTable) -> None:
        self.project, self.run, self.table = project, run, table
        self.is_new = False
        """Whether its variables have just been proposed."""

    @classmethod
    def of_run(cls, project: Project, run: Layer, progress: Progress = SILENT) -> Self:
        """Open the run's study. If it has no variables yet, some are proposed and saved."""
        stored = project.studies.of_run(run)
        if not stored.id:
            stored = project.studies.read(project.studies.show_run(None, run))
        table = build_table(index_run(project, run, progress), stored, progress)
        study = table.study.with_variables(table.variables, {})
        saved = project.studies.save(stored, study, "propose", can_undo=False)
        opened = cls(project, run, table.with_study(saved))
        opened.is_new = not stored.variables
        return opened

    @property
    def study(self) -> Study:
        return self.table.study

    def change(self, study: Study, action: str, progress: Progress = SILENT) -> None:
        """Save a change. Nothing is saved if the new table cannot be made, or the user cancels."""
        table = self.table.with_study(study, progress)
        self.table = table.with_study(self.project.studies.save(self.study, table.study, action))

    def follow(self, stored: Study) -> None:
        """Show the study as it is stored now, after an undo or a redo."""
        self.table = self.table.with_study(stored)

    def correct(self, row: int, name: str, value: CellValue) -> None:
        self.add([self.table.correction(row, name, value)])

    def add(self, given: Sequence[Correction], withdrawn: Collection[Correction] = ()) -> None:
        gone = {each.id for each in withdrawn}
        kept = (each for each in self.study.corrections if each.id not in gone)
        self.change(replace(self.study, corrections=(*kept, *given)), "correct")

    def withdraw(self, row: int, name: str) -> None:
        """Remove the cell's corrections, so that it shows the automatic value again."""
        if answers := self.table.columns[name].answers.get(row):
            self.add((), [*answers.current, *answers.outdated])

    def outdated(self, names: Collection[str]) -> dict[tuple[int, str], Correction]:
        """For each cell of these variables, the correction made under an earlier definition."""
        return {
            (row, name): answers.outdated[0]
            for name in names
            for row, answers in self.table.columns[name].answers.items()
            if answers.outdated and not answers.current
        }

    def settle_outdated(self, names: Collection[str], *, keep: bool) -> None:
        """Keep or withdraw the corrections that were made under an earlier definition."""
        kept = []
        for (row, name), answer in self.outdated(names).items() if keep else ():
            try:
                value = self.table.columns[name].parse(answer.value)
            except Problem:
                continue  # The variable has another type now, so the correction stays outdated.
            kept.append(replace(self.table.correction(row, name, value), notes=answer.notes))
        answers = (each for name in names for each in self.table.columns[name].answers.values())
        self.add(kept, () if keep else [old for each in answers for old in each.outdated])

    def first_difference(self, other: Study) -> tuple[int, str] | None:
        """Find the cell of a correction that is in this study or in `other`, but not in both."""
        ours, theirs = ({c.id: c for c in each.corrections} for each in (self.study, other))
        for id_ in ours.keys() ^ theirs.keys():
            correction = ours.get(id_) or theirs[id_]
            for row in rows_of(correction, self.table.rows):
                if correction.variable in self.table.columns:
                    return row, correction.variable
        return None
