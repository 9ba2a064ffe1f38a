"""A person's edits, kept for undo, redo and the audit trail."""

from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from itertools import groupby
from typing import Any, Literal, NamedTuple

from sqlalchemy import Connection, insert, select, update

from bingli.annotation.labelling import Labelling, Relation, says_the_same
from bingli.annotation.spans import Span
from bingli.core.runtime.batches import batched
from bingli.core.store import entries as stored
from bingli.core.store import guidelines, schemas
from bingli.core.store.changes import Changes
from bingli.core.store.tables import history
from bingli.core.store.values import Entry, Remarks, Status

Stack = Literal["undo", "redo"]

_NO_SPAN = Span(0, 0, "")
_SPAN_FIELDS = [each.name for each in fields(Span)]


class Change(NamedTuple):
    """Holds one record of one layer, before and after an edit."""

    layer_id: int
    before: Entry
    after: Entry


def audit(connection: Connection, action: str, **details: object) -> None:
    connection.execute(insert(history).values(action=action, details=details))


def edit(
    connection: Connection,
    layer_id: int,
    action: str,
    changes: Sequence[Change],
    schema: tuple[schemas.Snapshot, schemas.Snapshot] | None = None,
) -> None:
    """Make the changes, and put them on the layer's undo stack as one step."""
    for layer, some in groupby(changes, lambda change: change.layer_id):
        stored.save(connection, layer, [change.after for change in some], stamped=not schema)
    uuids = schemas.uuids(connection)

    details: dict[str, Any] = {"records": [_both_sides(change, uuids) for change in changes]}
    if schema:
        guidelines.change_schema(connection, schema[1])
        details["schema"] = {"undo": schema[0], "redo": schema[1]}
    forget_redo(connection, layer_id)
    connection.execute(
        insert(history).values(
            action=action,
            layer_id=layer_id,
            record_id=changes[0].after.id if len(changes) == 1 and not schema else None,
            details=details,
            stack="undo",
        )
    )


def _both_sides(change: Change, uuids: Mapping[str, str]) -> dict[str, Any]:
    """Describe a change by the parts that differ before and after it.

    Types are stored by UUID, since they can be renamed.
    """
    before, after = change.before.record.labelling, change.after.record.labelling
    same_spans = {
        span.id for span in before.spans if says_the_same(span, after.by_id.get(span.id, _NO_SPAN))
    }
    changed_relations = set[Relation]()
    if before.relations != after.relations:
        changed_relations = set(before.relations) ^ set(after.relations)

    def side(entry: Entry, ours: Labelling, theirs: Labelling) -> dict[str, Any]:
        relations = [each for each in ours.relations if each in changed_relations]
        return {
            "status": entry.status,
            "remarks": entry.remarks.as_json(),
            "spans": [
                _span_as_json(span, uuids[span.type])
                for span in ours.spans
                if span.id not in same_spans
            ],
            "relations": stored.relations_as_json(relations),
            "labels": dict(ours.labels.items() - theirs.labels.items()),
        }

    return {
        "layer": change.layer_id,
        "id": change.after.id,
        "undo": side(change.before, before, after),
        "redo": side(change.after, after, before),
    }


def _span_as_json(span: Span, type_uuid: str) -> dict[str, Any]:
    """`asdict` would copy every value, which takes seconds in an edit of many records."""
    values = {name: getattr(span, name) for name in _SPAN_FIELDS}
    return values | {"type": type_uuid, "type_role": None}


def _restored(
    entry: Entry, wanted: dict[str, Any], current: dict[str, Any], names: Mapping[str, str]
) -> Entry:
    """Undo or redo one edit to an entry, by replacing its `current` side with `wanted`.

    Anything that an import or a merge has added since the edit is kept.
    """

    def spans(side: dict[str, Any]) -> list[Span]:
        return [Span(**span | {"type": names[span["type"]]}) for span in side["spans"]]

    def relations(side: dict[str, Any]) -> set[Relation]:
        return set(stored.relations_from_json(side.get("relations", ())))

    now = entry.record.labelling
    if not set(spans(current)) <= set(now.spans):
        return entry
    labels = {
        key: value for key, value in now.labels.items() if key not in current.get("labels", ())
    }
    labelling = Labelling(
        set(spans(wanted)) | (set(now.spans) - set(spans(current))),
        (set(now.relations) - relations(current)) | relations(wanted),
        labels | wanted.get("labels", {}),
    )
    result = replace(entry.with_labelling(labelling), status=entry.status)
    if entry.remarks == Remarks.of(current["remarks"]):
        result = replace(result, remarks=Remarks.of(wanted["remarks"]))
    would_hide = wanted["status"] == Status.NEW and result.record.spans
    if entry.status == current["status"] and not would_hide:
        result = replace(result, status=Status(wanted["status"]))
    return result


def forget_redo(connection: Connection, layer_id: int) -> None:
    waiting = (history.c.stack == "redo") & (history.c.layer_id == layer_id)
    connection.execute(update(history).where(waiting).values(stack=None))


def top(connection: Connection, layer_id: int, stack: Stack) -> int | None:
    """Return the id of the edit that would be undone or redone next."""
    query = select(history.c.id).where(history.c.stack == stack, history.c.layer_id == layer_id)
    order = history.c.id.desc() if stack == "undo" else history.c.id.asc()
    return connection.execute(query.order_by(order).limit(1)).scalar()


def step(connection: Connection, layer_id: int, stack: Stack) -> Changes:
    """Undo or redo one edit."""
    if (edit_id := top(connection, layer_id, stack)) is None:
        return Changes()
    row = connection.execute(select(history).where(history.c.id == edit_id)).one()
    other = "redo" if stack == "undo" else "undo"
    if "schema" in row.details:
        snapshot, note = row.details["schema"][stack], row.details.get("note", "")
        details = row.details | {"note": guidelines.step_schema(connection, snapshot, note)}
        connection.execute(update(history).where(history.c.id == row.id).values(details=details))
    names = {uuid: name for name, uuid in schemas.uuids(connection).items()}

    for layer, changes in groupby(row.details["records"], lambda change: change["layer"]):
        for some in batched(changes, 500):
            entries = stored.read(connection, layer, [change["id"] for change in some])
            stored.save(
                connection,
                layer,
                [
                    _restored(e, c[stack], c[other], names)
                    for e, c in zip(entries, some, strict=True)
                ],
                stamped="schema" not in row.details,
            )
    connection.execute(update(history).where(history.c.id == row.id).values(stack=other))
    audit(connection, stack, edit=row.id)
    edited = {change["id"] for change in row.details["records"]}
    return Changes(edited, schema="schema" in row.details)
