"""Annotators' layers: who has which records, what came back, and the spot checks."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from sqlalchemy import Connection, delete, func, insert, select, update

from bingli.annotation import editing
from bingli.annotation.language import _
from bingli.annotation.problems import Problem
from bingli.annotation.schema import Schema
from bingli.annotation.schema_changes import Renaming
from bingli.core.runtime.batches import batched
from bingli.core.store import entries as stored
from bingli.core.store import history, layers, schemas, settings
from bingli.core.store.changes import Changes
from bingli.core.store.database import Database
from bingli.core.store.erasing import DELETED_RECORDS
from bingli.core.store.tables import annotations, checks, project, records
from bingli.core.store.values import UNFINISHED, Entry, Layer, LayerKind, Status


@dataclass
class Merged:
    annotator: str
    taken: int = 0
    known: int = 0
    """Records of which the project has this version, or a later one."""
    conflicts: Counter[str] = field(default_factory=Counter)
    """By the layer that holds the other version."""
    of_removed_types: int = 0
    removed_details: int = 0
    """Attributes, relations and record labels that the schema no longer has."""
    after_gold: int = 0
    """Records that changed after they had become gold."""


class Team:
    def __init__(self, database: Database) -> None:
        self._database = database

    def identity(self) -> tuple[str, dict[str, str]]:
        """The project's UUID, and its types' by name."""
        with self._database.transaction() as connection:
            uuid = connection.execute(select(project.c.uuid)).scalar_one()
            return uuid, schemas.uuids(connection)

    def assign(self, annotator: str, record_ids: Sequence[int]) -> Layer:
        with self._database.transaction() as connection:
            layer = _layer_of(connection, annotator)
            new = sorted(set(record_ids) - set(layers.members(connection, layer.id, ())))
            if new:
                layers.enrol(connection, layer.id, new, {})
            history.audit(connection, "hand out", name=annotator, records=len(new))
            return layer

    def withdraw(self, layer: Layer) -> None:
        """Free the unfinished records for others. What was begun stays, as skipped."""
        theirs, status = annotations.c.layer_id == layer.id, annotations.c.status
        with self._database.transaction() as connection:
            connection.execute(
                delete(annotations).where(theirs, status == Status.NEW, annotations.c.lineage == "")
            )
            begun = update(annotations).where(theirs, status.in_(UNFINISHED))
            connection.execute(begun.values(status=Status.SKIPPED))
            history.audit(connection, "withdraw", name=layer.name)

    def receive(self, layer: Layer, entries: Sequence[Entry]) -> None:
        """Into a new task: the work that its annotator has begun."""
        with self._database.transaction() as connection:
            stored.save(connection, layer.id, entries, stamped=False)

    def merge(
        self, annotator: str, entries: Iterable[Entry], types: Mapping[str, str], sent: Schema
    ) -> Merged:
        """All or nothing. `sent` is the task's schema, and `types` has its types' UUIDs by name."""
        result = Merged(annotator)
        with self._database.transaction() as connection:
            schema = schemas.read(connection)
            names = {uuid: name for name, uuid in schemas.uuids(connection).items()}
            rows = {name: names.get(uuid, name) for name, uuid in types.items()}
            today = {name: schema.current_name(row) or row for name, row in rows.items()}
            renaming = Renaming(sent, schema)
            family = _family(connection, annotator)
            for some in batched(entries, 500):
                known = select(records.c.uuid, records.c.id)
                known = known.where(records.c.uuid.in_([entry.uuid for entry in some]))
                ids = dict(connection.execute(known).all())
                for entry in some:
                    if entry.uuid not in ids:
                        if entry.uuid in settings.read(connection, DELETED_RECORDS, []):
                            continue
                        raise Problem(_("The task has records that this project lacks."))
                    given = editing.retype(entry.record.labelling, today)
                    kept = renaming.apply(given)
                    theirs = replace(
                        entry.with_labelling(kept), id=ids[entry.uuid], status=entry.status
                    )
                    if _take(connection, family, theirs, result):
                        offered = schema.names
                        result.of_removed_types += sum(s.type not in offered for s in kept.spans)
                        result.removed_details += given.detail_count - kept.detail_count
                        result.after_gold += _flag_gold(connection, theirs)
            history.audit(connection, "merge", name=annotator, records=result.taken)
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
        """A record that is sent back is unfinished again, and goes into the next task.

        Its lineage stays, so that it can as well be mended in the task that it came from.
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
        """How many records were sent back, of how many."""
        query = select(func.count().filter(~checks.c.passed), func.count()).select_from(checks)
        query = query.join(annotations).where(annotations.c.layer_id == layer.id)
        with self._database.transaction() as connection:
            failed, total = connection.execute(query).one()
        return failed, total


def _layer_of(connection: Connection, name: str) -> Layer:
    if name not in {layer.name for layer in layers.listed(connection)}:
        layers.create(connection, LayerKind.ANNOTATOR, name)
    [layer] = (layer for layer in layers.listed(connection) if layer.name == name)
    if layer.kind != LayerKind.ANNOTATOR:
        raise Problem(_("“{name}” cannot be an annotator's name: another layer has it.", name=name))
    return layer


def _family(connection: Connection, annotator: str) -> list[Layer]:
    """The annotator's layer, and those that hold their conflicting versions."""
    first = _layer_of(connection, annotator)
    others = layers.listed(connection)
    return [first, *(layer for layer in others if layer.details.get("fork_of") == annotator)]


def _take(connection: Connection, family: list[Layer], theirs: Entry, result: Merged) -> bool:
    """Put a version in the place of the one that it grew from, or else beside the others."""
    if not theirs.lineage:
        return False
    versions = [stored.read(connection, layer.id, [theirs.id])[0] for layer in family]
    if any(ours.lineage.startswith(theirs.lineage) for ours in versions):
        result.known += 1
        return False
    pairs = list(zip(family, versions, strict=True))
    heirs = [
        layer
        for layer, ours in pairs
        if (ours.lineage and theirs.lineage.startswith(ours.lineage))
        or _says(ours) == _says(theirs)
    ]
    empty = [layer for layer, ours in pairs if not ours.lineage and ours.status == Status.NEW]
    if not heirs and not empty:
        name = layers.free_name(connection, result.annotator)
        layers.create(connection, LayerKind.ANNOTATOR, name, details={"fork_of": result.annotator})
        family.append(_layer_of(connection, name))
    target = [*heirs, *empty, family[-1]][0]
    stored.save(connection, target.id, [theirs], stamped=False)
    result.taken += 1
    if target != family[0] and not heirs:
        result.conflicts[target.name] += 1
    return True


def _flag_gold(connection: Connection, theirs: Entry) -> bool:
    gold = next(each.id for each in layers.listed(connection) if each.kind == LayerKind.GOLD)
    [ours] = stored.read(connection, gold, [theirs.id])
    differs = (
        ours.status == theirs.status == Status.DONE
        and ours.record.labelling != theirs.record.labelling
    )
    if differs:
        flagged = replace(ours, remarks=replace(ours.remarks, flagged=True))
        stored.save(connection, gold, [flagged], stamped=False)
    return differs


def _says(entry: Entry) -> object:
    return entry.status, entry.record.labelling, entry.remarks.flagged, entry.remarks.comment
