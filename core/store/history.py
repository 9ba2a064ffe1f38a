"""A person's edits, kept for undo, redo and the audit trail."""

from dataclasses import asdict, replace
from typing import Any, Literal

from sqlalchemy import Connection, Row, insert, select, update

from bingli.annotation.records import Span
from bingli.core.store import layers
from bingli.core.store.tables import entity_types, history
from bingli.core.store.values import Entry, Status

Stack = Literal["undo", "redo"]


def audit(connection: Connection, action: str, **details: object) -> None:
    connection.execute(insert(history).values(action=action, details=details))


def edit(connection: Connection, layer_id: int, action: str, before: Entry, after: Entry) -> None:
    """Make the change, and put it on the undo stack."""
    uuids = {row.name: row.uuid for row in connection.execute(select(entity_types))}

    def state(entry: Entry) -> dict[str, Any]:
        # Types go by UUID, so that an edit can be undone after its type was renamed.
        found = [asdict(replace(span, type=uuids[span.type])) for span in entry.record.spans or ()]
        return {"status": entry.status, "spans": found}

    layers.write(connection, layer_id, [(after.id, after.status, after.record)])
    forget_redo(connection, layer_id)
    connection.execute(
        insert(history).values(
            action=action,
            layer_id=layer_id,
            record_id=after.id,
            details={"undo": state(before), "redo": state(after)},
            stack="undo",
        )
    )


def forget_redo(connection: Connection, layer_id: int) -> None:
    waiting = (history.c.stack == "redo") & (history.c.layer_id == layer_id)
    connection.execute(update(history).where(waiting).values(stack=None))


def top(connection: Connection, layer_id: int, stack: Stack) -> Row[Any] | None:
    query = select(history).where(history.c.stack == stack, history.c.layer_id == layer_id)
    order = history.c.id.desc() if stack == "undo" else history.c.id.asc()
    return connection.execute(query.order_by(order).limit(1)).first()


def step(connection: Connection, layer_id: int, stack: Stack) -> int | None:
    """Undo or redo one edit, and give the id of the record that changed."""
    if (row := top(connection, layer_id, stack)) is None:
        return None
    names = {kind.uuid: kind.name for kind in connection.execute(select(entity_types))}
    state = row.details[stack]
    found = tuple(Span(**span | {"type": names[span["type"]]}) for span in state["spans"])
    [entry] = layers.read(connection, layer_id, [row.record_id])
    restored = replace(entry.record, spans=found)
    layers.write(connection, layer_id, [(entry.id, Status(state["status"]), restored)])
    other = "redo" if stack == "undo" else "undo"
    connection.execute(update(history).where(history.c.id == row.id).values(stack=other))
    audit(connection, stack, edit=row.id)
    return entry.id
