"""Annotators' layers: who has which records and why, what came back, and the spot checks."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from sqlalchemy import Connection, delete, func, insert, select, update

from bingli.core.runtime.batches import batched
from bingli.core.store import entries as stored
from bingli.core.store import guidelines, history, layers, merging, schemas
from bingli.core.store.changes import Changes
from bingli.core.store.database import Database
from bingli.core.store.tables import annotations, checks, project
from bingli.core.store.values import UNFINISHED, Entry, Layer, Purpose, Status


class Assignment(NamedTuple):
    """The state of one record that is assigned to an annotator."""

    status: Status
    purpose: Purpose
    guideline: int
    """The version that their labels follow, or that was in force when they got the record."""
    has_returned: bool


class Team:
    """Every write to the annotators' layers of one project."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def identity(self) -> tuple[str, dict[str, str]]:
        """The project's UUID, and its types' by name."""
        with self._database.transaction() as connection:
            uuid = connection.execute(select(project.c.uuid)).scalar_one()
            return uuid, schemas.uuids(connection)

    def assignments(self, layer: Layer) -> dict[int, Assignment]:
        columns = annotations.c["record_id", "status", "purpose", "guideline", "lineage"]
        with self._database.transaction() as connection:
            rows = connection.execute(select(*columns).where(annotations.c.layer_id == layer.id))
            return {
                id_: Assignment(Status(status), Purpose(purpose), guideline, bool(lineage))
                for id_, status, purpose, guideline, lineage in rows
            }

    def assign(
        self, annotator: str, record_ids: Sequence[int], purpose: Purpose = Purpose.NEW
    ) -> Layer:
        """Assign the records. With the purpose `AGAIN`, those already finished are reopened.

        A reopened record keeps its lineage, so it can also be revised in the task it came from.
        """
        with self._database.transaction() as connection:
            layer = merging.annotators_layer(connection, annotator)
            version = guidelines.keep_current(connection)
            new = sorted(set(record_ids) - set(layers.members(connection, layer.id, ())))
            if new:
                layers.enrol(connection, layer.id, new, {})
                _update(connection, layer, new, purpose=purpose, guideline=version)
            finished = set(layers.members(connection, layer.id, [Status.DONE]))
            again = sorted(finished.intersection(record_ids)) if purpose is Purpose.AGAIN else []
            _update(connection, layer, again, status=Status.STARTED, purpose=purpose, reopened=True)
            about = {"name": annotator, "records": len(new) + len(again), "purpose": purpose}
            history.audit(connection, "hand out", **about, guideline=version)
            return layer

    def withdraw(self, layer: Layer) -> None:
        """Take back the annotator's unfinished records, so that others can get them.

        A record that was started stays, marked as skipped. One that was only reopened becomes
        finished again.
        """
        theirs, status = annotations.c.layer_id == layer.id, annotations.c.status
        with self._database.transaction() as connection:
            connection.execute(
                delete(annotations).where(theirs, status == Status.NEW, annotations.c.lineage == "")
            )
            reopened = update(annotations).where(theirs, annotations.c.reopened)
            connection.execute(reopened.values(status=Status.DONE, reopened=False))
            begun = update(annotations).where(theirs, status.in_(UNFINISHED))
            connection.execute(begun.values(status=Status.SKIPPED))
            history.audit(connection, "withdraw", name=layer.name)

    def receive(self, layer: Layer, entries: Sequence[Entry]) -> None:
        """Put the work that an annotator has begun into their new task."""
        with self._database.transaction() as connection:
            stored.save(connection, layer.id, entries, stamped=False)

    def merge(self, task: merging.ReturnedTask) -> merging.Merged:
        """Take in all of the task, or none of it."""
        with self._database.transaction() as connection:
            result = merging.merge(connection, task)
        self._database.announce(Changes(layers=True))
        return result

    def unchecked(self, layer: Layer) -> list[int]:
        """Finished records that no spot check has seen."""
        seen = select(checks.c.id).where(checks.c.annotation_id == annotations.c.id).exists()
        done = (annotations.c.layer_id == layer.id) & (annotations.c.status == Status.DONE)
        with self._database.transaction() as connection:
            return list(
                connection.execute(select(annotations.c.record_id).where(done, ~seen)).scalars()
            )

    def check(self, layer: Layer, record_id: int, *, passed: bool, comment: str = "") -> None:
        """Record a spot check. A record that fails is reopened, and goes into the next task.

        It keeps its lineage, so it can also be corrected in the task file that it came from.
        """
        its = (annotations.c.layer_id == layer.id) & (annotations.c.record_id == record_id)
        with self._database.transaction() as connection:
            annotation = connection.execute(select(annotations.c.id).where(its)).scalar_one()
            connection.execute(insert(checks).values(annotation_id=annotation, passed=passed))
            if not passed:
                [entry] = stored.read(connection, layer.id, [record_id])
                said = " / ".join(filter(None, (entry.remarks.comment, comment)))
                remarks = replace(entry.remarks, flagged=True, comment=said)
                back = replace(entry, status=Status.STARTED, remarks=remarks)
                stored.save(connection, layer.id, [back], stamped=False)

    def checked(self, layer: Layer) -> tuple[int, int]:
        """The number of spot checks that failed, and the number of all spot checks."""
        query = select(func.count().filter(~checks.c.passed), func.count()).select_from(checks)
        query = query.join(annotations).where(annotations.c.layer_id == layer.id)
        with self._database.transaction() as connection:
            failed, total = connection.execute(query).one()
        return failed, total


def _update(connection: Connection, layer: Layer, ids: Sequence[int], **values: object) -> None:
    for some in batched(ids, 500):
        chosen = (annotations.c.layer_id == layer.id) & annotations.c.record_id.in_(some)
        connection.execute(update(annotations).where(chosen).values(**values))
