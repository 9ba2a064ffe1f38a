"""Merges an annotator's work from a task file into their layer."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from sqlalchemy import Connection, select, update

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
    renaming, offered = Renaming(task.schema, schema), set(schema.names)
    family = _family(connection, task.annotator)
    for entry in _with_project_ids(connection, task.entries):
        given = editing.retype(entry.record.labelling, current)
        kept = renaming.apply(given)
        theirs = replace(entry.with_labelling(kept), status=entry.status)
        if target := _take(connection, family, theirs, result):
            result.of_removed_types += sum(span.type not in offered for span in kept.spans)
            result.removed_details += given.detail_count - kept.detail_count
            purpose = _mark_returned(connection, family[0], target, theirs, task.guideline)
            _compare_with_gold(connection, theirs, purpose, result)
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
    for some in batched(entries, 500):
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


def _take(
    connection: Connection, family: list[Layer], theirs: Entry, result: Merged
) -> Layer | None:
    """Store a version in place of its ancestor, or else in a separate layer.

    Return the layer that took it, or None if the version has nothing new.
    """
    if not theirs.lineage:
        return None
    versions = [stored.read(connection, layer.id, [theirs.id])[0] for layer in family]
    if any(ours.lineage.startswith(theirs.lineage) for ours in versions):
        result.known += 1
        return None
    pairs = list(zip(family, versions, strict=True))
    heirs = [
        layer
        for layer, ours in pairs
        if (ours.lineage and theirs.lineage.startswith(ours.lineage))
        or _content(ours) == _content(theirs)
    ]
    empty = [layer for layer, ours in pairs if not ours.lineage and ours.status == Status.NEW]
    if not heirs and not empty:
        name = layers.free_name(connection, result.annotator)
        layers.create(connection, LayerKind.ANNOTATOR, name, details={"fork_of": result.annotator})
        family.append(annotators_layer(connection, name))
    target = [*heirs, *empty, family[-1]][0]
    stored.save(connection, target.id, [theirs], stamped=False)
    result.taken += 1
    if target != family[0] and not heirs:
        result.conflicts[target.name] += 1
    return target


def _mark_returned(
    connection: Connection, own: Layer, target: Layer, theirs: Entry, guideline: int
) -> Purpose:
    """Store the guideline version that the labels follow, and return the assignment's purpose."""
    its, layer = annotations.c.record_id == theirs.id, annotations.c.layer_id
    given = connection.execute(select(annotations.c.purpose).where(its, layer == own.id)).scalar()
    purpose = Purpose(given or Purpose.NEW)
    returned = update(annotations).where(its, layer == target.id)
    connection.execute(returned.values(purpose=purpose, guideline=guideline, reopened=False))
    return purpose


def _compare_with_gold(
    connection: Connection, theirs: Entry, purpose: Purpose, result: Merged
) -> None:
    """Reopen or flag a gold record that came back different. Calibration changes no gold."""
    if purpose is Purpose.CALIBRATION or theirs.status != Status.DONE:
        return
    gold = next(each.id for each in layers.listed(connection) if each.kind == LayerKind.GOLD)
    [ours] = stored.read(connection, gold, [theirs.id])
    if ours.status != Status.DONE or ours.record.labelling == theirs.record.labelling:
        return
    if purpose is Purpose.AGAIN:
        ours = replace(ours, status=Status.STARTED)
        result.reopened += 1
    else:
        ours = replace(ours, remarks=replace(ours.remarks, flagged=True))
        result.after_gold += 1
    stored.save(connection, gold, [ours], stamped=False)


def _content(entry: Entry) -> object:
    return entry.status, entry.record.labelling, entry.remarks.flagged, entry.remarks.comment
