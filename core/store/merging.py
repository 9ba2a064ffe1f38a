"""Merges an annotator's work from a task file into their layer."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from sqlalchemy import Connection, bindparam, select, update

from bingli.annotation import editing
from bingli.annotation.language import _
from bingli.annotation.problems import Problem
from bingli.annotation.schema import Schema
from bingli.annotation.schema_changes import Renaming
from bingli.core.runtime.batches import batched
from bingli.core.store import entries as stored
from bingli.core.store import guidelines, history, layers, schemas, settings
from bingli.core.store.erasing import DELETED_RECORDS
from bingli.core.store.tables import annotations, records
from bingli.core.store.values import Entry, Layer, LayerKind, Purpose, Status

BATCH = 200
"""The records that are read and written together. A query for each would take most of the time."""


@dataclass(frozen=True)
class ReturnedTask:
    """What a task file brings back."""

    annotator: str
    entries: Sequence[Entry]
    schema: Schema
    types: Mapping[str, str]
    """The project's UUID for each entity type, by its name in the task."""
    guideline: int


@dataclass
class Merged:
    """What merging one task did, in numbers of records unless it says otherwise."""

    annotator: str
    taken: int = 0
    known: int = 0
    """Records of which the project has this version, or a later one."""
    conflicts: Counter[str] = field(default_factory=Counter)
    """The number of conflicting versions, by the layer in which they were put."""
    of_removed_types: int = 0
    """Labels of entity types that the schema no longer has."""
    removed_details: int = 0
    """Attributes, relations and record labels that the schema no longer has."""
    after_gold: int = 0
    """Records that changed after they had become gold."""
    reopened: int = 0
    """Gold records that were handed out again, and now differ from the gold."""
    outdated: int = 0
    """Records that were labelled under an earlier version of the guideline."""


def merge(connection: Connection, task: ReturnedTask) -> Merged:
    result, schema = Merged(task.annotator), schemas.read(connection)
    names = {uuid: name for name, uuid in schemas.uuids(connection).items()}
    rows = {name: names.get(uuid, name) for name, uuid in task.types.items()}
    current = {name: schema.current_name(row) or row for name, row in rows.items()}
    renamed = {old: new for old, new in current.items() if old != new}
    renaming, offered = Renaming(task.schema, schema), set(schema.names)
    family = _family(connection, task.annotator)
    edited = (entry for entry in _with_project_ids(connection, task.entries) if entry.lineage)
    for entries in batched(edited, BATCH):
        versions = _Versions(connection, family, [entry.id for entry in entries], result)
        for entry in entries:
            if versions.is_known(entry):
                result.known += 1
                continue
            given = editing.retype(entry.record.labelling, renamed)
            kept = renaming.apply(given)
            versions.take(replace(entry.with_labelling(kept), status=entry.status))
            result.of_removed_types += sum(span.type not in offered for span in kept.spans)
            result.removed_details += given.detail_count - kept.detail_count
        for target, taken in versions.taken():
            stored.save(connection, target.id, taken, stamped=False)
            purposes = _mark_returned(connection, family[0], target, taken, task.guideline)
            _compare_with_gold(connection, taken, purposes, result)
    if task.guideline < guidelines.keep_current(connection):
        result.outdated = result.taken
    history.audit(connection, "merge", name=task.annotator, records=result.taken)
    return result


def annotators_layer(connection: Connection, name: str) -> Layer:
    """The annotator's layer, which is made if they have none yet."""
    if name not in {layer.name for layer in layers.listed(connection)}:
        layers.create(connection, LayerKind.ANNOTATOR, name)
    [layer] = (layer for layer in layers.listed(connection) if layer.name == name)
    if layer.kind != LayerKind.ANNOTATOR:
        raise Problem(_("“{name}” cannot be an annotator's name: another layer has it.", name=name))
    return layer


def _with_project_ids(connection: Connection, entries: Sequence[Entry]) -> Iterator[Entry]:
    """Records that the lead has deleted meanwhile are left out."""
    deleted = set(settings.read(connection, DELETED_RECORDS, []))
    for some in batched(entries, BATCH):
        known = select(records.c.uuid, records.c.id)
        ids = dict(connection.execute(known.where(records.c.uuid.in_(e.uuid for e in some))).all())
        for entry in some:
            if entry.uuid in ids:
                yield replace(entry, id=ids[entry.uuid])
            elif entry.uuid not in deleted:
                raise Problem(_("The task has records that this project lacks."))


def _family(connection: Connection, annotator: str) -> list[Layer]:
    """The annotator's layer, and those that hold their conflicting versions."""
    first = annotators_layer(connection, annotator)
    others = layers.listed(connection)
    return [first, *(layer for layer in others if layer.details.get("fork_of") == annotator)]


class _Versions:
    """The annotator's stored versions of some records, and where each returned one is to go."""

    def __init__(
        self, connection: Connection, family: list[Layer], ids: Sequence[int], result: Merged
    ) -> None:
        """A layer that is made for conflicting versions is added to `family`."""
        self._connection, self._family, self._ids, self._result = connection, family, ids, result
        self._stored = list(map(self._read, family))
        self._taken: defaultdict[int, list[Entry]] = defaultdict(list)

    def _read(self, layer: Layer) -> dict[int, Entry]:
        return {entry.id: entry for entry in stored.read(self._connection, layer.id, self._ids)}

    def is_known(self, theirs: Entry) -> bool:
        """Whether the project has this version, or a later one."""
        return any(each[theirs.id].lineage.startswith(theirs.lineage) for each in self._stored)

    def take(self, theirs: Entry) -> None:
        """Give a version the place of its ancestor, or else a place in a separate layer."""
        versions = [each[theirs.id] for each in self._stored]
        heirs = [
            at
            for at, ours in enumerate(versions)
            if (ours.lineage and theirs.lineage.startswith(ours.lineage))
            or _content(ours) == _content(theirs)
        ]
        empty = [
            at for at, ours in enumerate(versions) if not ours.lineage and ours.status == Status.NEW
        ]
        target = (heirs or empty)[0] if heirs or empty else self._fork()
        self._taken[target].append(theirs)
        self._result.taken += 1
        if target > 0 and not heirs:
            self._result.conflicts[self._family[target].name] += 1

    def _fork(self) -> int:
        connection, annotator = self._connection, self._result.annotator
        name = layers.free_name(connection, annotator)
        layers.create(connection, LayerKind.ANNOTATOR, name, details={"fork_of": annotator})
        self._family.append(annotators_layer(connection, name))
        self._stored.append(self._read(self._family[-1]))
        return len(self._family) - 1

    def taken(self) -> list[tuple[Layer, list[Entry]]]:
        """Each layer with the versions that are to be saved in it."""
        return [(self._family[at], entries) for at, entries in self._taken.items()]


def _mark_returned(
    connection: Connection, own: Layer, target: Layer, entries: Sequence[Entry], guideline: int
) -> dict[int, Purpose]:
    """Store the guideline version that the labels follow, and return each assignment's purpose."""
    ids, layer, record = [e.id for e in entries], annotations.c.layer_id, annotations.c.record_id
    assigned = select(record, annotations.c.purpose).where(record.in_(ids), layer == own.id)
    given = {row.record_id: row.purpose for row in connection.execute(assigned)}
    purposes = {id_: Purpose(given.get(id_) or Purpose.NEW) for id_ in ids}
    returned = update(annotations).where(record == bindparam("of"), layer == target.id)
    connection.execute(
        returned.values(guideline=guideline, reopened=False),
        [{"of": id_, "purpose": purpose} for id_, purpose in purposes.items()],
    )
    return purposes


def _compare_with_gold(
    connection: Connection,
    entries: Sequence[Entry],
    purposes: Mapping[int, Purpose],
    result: Merged,
) -> None:
    """Reopen or flag the gold records that came back different. Calibration changes no gold."""
    finished = {
        theirs.id: theirs.record
        for theirs in entries
        if theirs.status == Status.DONE and purposes[theirs.id] is not Purpose.CALIBRATION
    }
    gold = next(each.id for each in layers.listed(connection) if each.kind == LayerKind.GOLD)
    changed = []
    for ours in stored.read(connection, gold, list(finished)):
        if ours.status != Status.DONE or ours.record.labelling == finished[ours.id].labelling:
            continue
        if purposes[ours.id] is Purpose.AGAIN:
            changed.append(replace(ours, status=Status.STARTED))
            result.reopened += 1
        else:
            changed.append(replace(ours, remarks=replace(ours.remarks, flagged=True)))
            result.after_gold += 1
    stored.save(connection, gold, changed, stamped=False)


def _content(entry: Entry) -> object:
    return entry.status, entry.record.labelling, entry.remarks.flagged, entry.remarks.comment
