"""A project's studies: their designs, runs and corrections, and the edits that can be undone."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from functools import cache
from json import dumps, loads
from pathlib import PurePath
from typing import Any, NamedTuple

from sqlalchemy import Connection, delete, insert, select, update

from bingli.core.runtime.batches import batched
from bingli.core.store import history, layers, settings, sweeping
from bingli.core.store.changes import Changes
from bingli.core.store.database import Database
from bingli.core.store.tables import annotations, corrections, now, studies, study_edits, study_runs
from bingli.core.store.tables import layers as layer_table
from bingli.core.store.values import Layer, LayerKind
from bingli.core.study.corrections import Correction
from bingli.core.study.study import Study
from bingli.core.study.variables import Variable
from bingli.core.terminology.names import Term


class StudyEntry(NamedTuple):
    """A study as it is listed. It shows the last of its runs."""

    id: int
    name: str
    """The name that the user gave it or, until they do, that of its first file."""
    runs: list[Layer]


class Studies:
    """Reads and writes the studies of one project."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def terms(self) -> list[Term]:
        """The user's dictionary, which all the studies share."""
        with self._database.transaction() as connection:
            return [Term(**term) for term in settings.read(connection, "terms", [])]

    def set_terms(self, terms: Sequence[Term]) -> None:
        rows = list(map(asdict, terms))
        with self._database.transaction() as connection:
            settings.write(connection, "terms", rows)

    def listed(self) -> list[StudyEntry]:
        """Every study, oldest first. A run that is in none, as an imported one is, gets its own."""
        with self._database.transaction() as connection:
            runs = {run.id: run for run in layers.listed(connection) if run.kind == LayerKind.RUN}
            owned = set(connection.execute(select(study_runs.c.layer_id)).scalars())
            for run_id in sorted(runs.keys() - owned):
                _add_run(connection, _create(connection), run_id)
            links = connection.execute(select(study_runs).order_by(study_runs.c.id)).all()
            names = connection.execute(select(studies.c.id, studies.c.design["name"].as_string()))
            entries = []
            for id_, name in sorted(map(tuple, names)):
                its = [runs[each.layer_id] for each in links if each.study_id == id_]
                first = min(its, key=lambda run: run.id).details["inputs"] if its else ""
                entries.append(StudyEntry(id_, name or PurePath(first.split(", ")[0]).stem, its))
        return entries

    def read(self, study_id: int) -> Study:
        with self._database.transaction() as connection:
            design = connection.execute(select(studies.c.design).where(studies.c.id == study_id))
            study = Study.from_design(design.scalar_one())
            chosen = (corrections.c.study_id == study_id) & corrections.c.active
            rows = connection.execute(select(corrections).where(chosen).order_by("id")).all()
        definition = cache(lambda stored: Variable.from_json(loads(stored)).definition)
        given = (
            Correction(
                row.variable,
                definition(dumps(row.definition)) if row.definition else None,
                row.owner,
                frozenset(row.notes),
                row.value,
                row.automatic,
                row.sample,
                row.at,
                row.id,
            )
            for row in rows
        )
        return replace(study, id=study_id, corrections=tuple(given), terms=self.terms())

    def of_run(self, run: Layer) -> Study:
        """The run's study or, if it is in none, a new one that is not stored."""
        with self._database.transaction() as connection:
            study_id = _study_of(connection, run.id)
        return Study(terms=self.terms()) if study_id is None else self.read(study_id)

    def show_run(self, study_id: int | None, run: Layer) -> int:
        """Make this the run that a study shows. None starts a study. Give the study's id."""
        with self._database.transaction() as connection:
            forget_run(connection, run.id, keep=study_id)
            study_id = study_id or _create(connection)
            _add_run(connection, study_id, run.id)
        return study_id

    def delete(self, study_id: int) -> None:
        """Delete a study that has no runs. Any other study is deleted with its last run."""
        with self._database.transaction() as connection:
            connection.execute(delete(studies).where(studies.c.id == study_id))

    def extend_run(
        self,
        run: Layer,
        added: Sequence[int],
        readings: Mapping[int, Mapping[str, Any]],
        details: Mapping[str, Any],
    ) -> None:
        """Add records for the run to read.

        `readings` holds the columns of each record whose columns differ in the new export. If the
        run already has such a record, the rules read it again.
        """
        entities_only = f"entities={run.details['version']}"
        for ids in batched(sorted(readings.keys() - set(added)), 500):
            with self._database.transaction() as connection:
                for id_ in ids:
                    its = (annotations.c.layer_id == run.id) & (annotations.c.record_id == id_)
                    connection.execute(update(annotations).where(its).values(reading=readings[id_]))
                read = annotations.c.record_id.in_(ids) & (annotations.c.versions != "")
                connection.execute(
                    update(annotations)
                    .where(annotations.c.layer_id == run.id, read)
                    .values(versions=entities_only)
                )
        for ids in batched(added, 1000):
            with self._database.transaction() as connection:
                layers.enrol(connection, run.id, ids, readings)
        with self._database.transaction() as connection:
            changed = update(layer_table).where(layer_table.c.id == run.id)
            connection.execute(changed.values(details=details))
            history.audit(connection, "extend run", name=run.name, records=len(added))
        sweeping.forget_unused(self._database)
        self._database.announce(Changes(records=True, layers=True))

    # Edits

    def save(self, old: Study, new: Study, action: str, *, can_undo: bool = True) -> Study:
        """Store what differs between two states, as one step. New corrections get their ids."""
        before, after = old.design(), new.design()
        keys = [key for key in after if after[key] != before[key]]
        undo: dict[str, Any] = {"design": {key: before[key] for key in keys}, "corrections": []}
        redo: dict[str, Any] = {"design": {key: after[key] for key in keys}, "corrections": []}
        earlier = {each.id: each for each in old.corrections}
        with self._database.transaction() as connection:
            stored = [
                each if each.id else _insert(connection, new.id, each) for each in new.corrections
            ]
            later = {each.id: each for each in stored}
            for id_ in earlier.keys() | later.keys():
                if earlier.get(id_) is not later.get(id_):
                    undo["corrections"].append([id_, _state(earlier.get(id_))])
                    redo["corrections"].append([id_, _state(later.get(id_))])
            if undo != redo:
                _apply(connection, new.id, redo)
                if can_undo:
                    _push(connection, new.id, action, {"undo": undo, "redo": redo})
        return replace(new, corrections=tuple(stored))

    def has_step(self, study_id: int, stack: history.Stack) -> bool:
        with self._database.transaction() as connection:
            return _top(connection, study_id, stack) is not None

    def step(self, study_id: int, stack: history.Stack) -> Study:
        """Undo or redo the study's last edit, and give the study as it then is."""
        with self._database.transaction() as connection:
            if edit := _top(connection, study_id, stack):
                _apply(connection, study_id, edit.details[stack])
                other = "redo" if stack == "undo" else "undo"
                its = study_edits.c.id == edit.id
                connection.execute(update(study_edits).where(its).values(stack=other))
                history.audit(connection, stack, study=study_id, study_edit=edit.id)
        return self.read(study_id)


def forget_run(connection: Connection, run_id: int, keep: int | None = None) -> None:
    """Take a run out of its study. A study left with no run is deleted, unless it is `keep`."""
    study_id = _study_of(connection, run_id)
    connection.execute(delete(study_runs).where(study_runs.c.layer_id == run_id))
    others = select(study_runs).where(study_runs.c.study_id == study_id).exists()
    if study_id != keep:
        connection.execute(delete(studies).where(studies.c.id == study_id, ~others))


def _study_of(connection: Connection, run_id: int) -> int | None:
    query = select(study_runs.c.study_id).where(study_runs.c.layer_id == run_id)
    return connection.execute(query).scalar()


def _create(connection: Connection) -> int:
    return int(connection.execute(insert(studies).values(design={})).lastrowid)


def _add_run(connection: Connection, study_id: int, run_id: int) -> None:
    connection.execute(insert(study_runs).values(study_id=study_id, layer_id=run_id))


def _insert(connection: Connection, study_id: int, correction: Correction) -> Correction:
    values = {
        "at": now(),
        "study_id": study_id,
        "owner": correction.owner,
        "notes": sorted(correction.notes),
        "value": correction.value,
        "automatic": correction.automatic,
        "sample": correction.sample,
    }
    added = connection.execute(insert(corrections).values(values | _state(correction)))
    return replace(correction, id=added.lastrowid, at=str(values["at"]))


def _state(correction: Correction | None) -> dict[str, Any]:
    """The parts of a stored correction that an edit can change."""
    if correction is None:
        return {"active": False}
    definition = correction.definition and correction.definition.as_json()
    return {"active": True, "variable": correction.variable, "definition": definition}


def _apply(connection: Connection, study_id: int, side: Mapping[str, Any]) -> None:
    if side["design"]:
        its = studies.c.id == study_id
        design = connection.execute(select(studies.c.design).where(its)).scalar_one()
        connection.execute(update(studies).where(its).values(design=design | side["design"]))
    for id_, state in side["corrections"]:
        connection.execute(update(corrections).where(corrections.c.id == id_).values(state))


def _push(connection: Connection, study_id: int, action: str, details: Mapping[str, Any]) -> None:
    """Put an edit on the undo stack. The audit trail gets only its id, and no patient text."""
    waiting = (study_edits.c.study_id == study_id) & (study_edits.c.stack == "redo")
    connection.execute(update(study_edits).where(waiting).values(stack=None))
    added = insert(study_edits).values(study_id=study_id, details=details, stack="undo")
    history.audit(
        connection, action, study=study_id, study_edit=connection.execute(added).lastrowid
    )


def _top(connection: Connection, study_id: int, stack: history.Stack) -> Any:
    chosen = (study_edits.c.study_id == study_id) & (study_edits.c.stack == stack)
    order = study_edits.c.id.desc() if stack == "undo" else study_edits.c.id.asc()
    return connection.execute(select(study_edits).where(chosen).order_by(order).limit(1)).first()
