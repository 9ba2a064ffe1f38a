"""A person's edits, kept for undo, redo and the audit trail."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from itertools import groupby
from typing import Any, Literal, NamedTuple

from sqlalchemy import Connection, insert, select, update

from bingli.annotation.records import Span
from bingli.core.runtime.batches import batched
from bingli.core.store import layers, schemas
from bingli.core.store.tables import history
from bingli.core.store.values import Entry, Remarks, Status

Stack = Literal["undo", "redo"]


class Change(NamedTuple):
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
        layers.save(connection, layer, [change.after for change in some], stamped=not schema)
    uuids = schemas.uuids(connection)

    def side(entry: Entry, other: Entry) -> dict[str, Any]:
        """Only the spans that differ. Types go by UUID, since they can be renamed."""
        theirs = {span: span for span in other.record.spans or ()}
        own = [
            asdict(replace(span, type=uuids[span.type]))
            for span in entry.record.spans or ()
            if _details(span) != _details(theirs.get(span))
        ]
        return {"status": entry.status, "spans": own, "remarks": entry.remarks.as_json()}

    details: dict[str, Any] = {
        "records": [
            {
                "layer": layer,
                "id": after.id,
                "undo": side(before, after),
                "redo": side(after, before),
            }
            for layer, before, after in changes
        ]
    }
    if schema:
        schemas.restore(connection, schema[1])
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


def _details(span: Span | None) -> object:
    return span and (span.assertion, span.confidence, span.extra, span.origin)


def forget_redo(connection: Connection, layer_id: int) -> None:
    waiting = (history.c.stack == "redo") & (history.c.layer_id == layer_id)
    connection.execute(update(history).where(waiting).values(stack=None))


def top(connection: Connection, layer_id: int, stack: Stack) -> int | None:
    query = select(history.c.id).where(history.c.stack == stack, history.c.layer_id == layer_id)
    order = history.c.id.desc() if stack == "undo" else history.c.id.asc()
    return connection.execute(query.order_by(order).limit(1)).scalar()


def record_of(connection: Connection, edit_id: int | None) -> int | None:
    return connection.execute(select(history.c.record_id).where(history.c.id == edit_id)).scalar()


def step(connection: Connection, layer_id: int, stack: Stack) -> int | None:
    """Undo or redo one edit. Gives its record, if it changed just one."""
    if (edit_id := top(connection, layer_id, stack)) is None:
        return None
    row = connection.execute(select(history).where(history.c.id == edit_id)).one()
    other = "redo" if stack == "undo" else "undo"
    if "schema" in row.details:
        schemas.restore(connection, row.details["schema"][stack])
    names = {uuid: name for name, uuid in schemas.uuids(connection).items()}

    def spans(side: dict[str, Any]) -> set[Span]:
        return {Span(**span | {"type": names[span["type"]]}) for span in side["spans"]}

    def restored(entry: Entry, change: dict[str, Any]) -> Entry:
        """An import or a merge may have come since, and what it brought stays."""
        wanted, going, now = change[stack], change[other], set(entry.record.spans or ())
        if not spans(going) <= now:
            return entry
        result = replace(
            entry.with_spans(spans(wanted) | (now - spans(going))), status=entry.status
        )
        if entry.remarks == Remarks.of(going["remarks"]):
            result = replace(result, remarks=Remarks.of(wanted["remarks"]))
        would_hide = wanted["status"] == Status.NEW and result.record.spans
        if entry.status == going["status"] and not would_hide:
            result = replace(result, status=Status(wanted["status"]))
        return result

    for layer, changes in groupby(row.details["records"], lambda change: change["layer"]):
        for some in batched(changes, 500):
            entries = layers.read(connection, layer, [change["id"] for change in some])
            layers.save(
                connection,
                layer,
                list(map(restored, entries, some)),
                stamped="schema" not in row.details,
            )
    connection.execute(update(history).where(history.c.id == row.id).values(stack=other))
    audit(connection, stack, edit=row.id)
    return record_of(connection, edit_id)
