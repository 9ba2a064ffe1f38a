"""Layers, and what each says about a record."""

import re
import secrets
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import count
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    Row,
    Select,
    bindparam,
    delete,
    func,
    insert,
    or_,
    select,
    update,
)
from sqlalchemy.dialects import sqlite

from bingli.annotation.records import Origin, Record, Source, Span
from bingli.core.runtime.batches import batched
from bingli.core.store import schemas
from bingli.core.store.tables import annotations, entity_types, imports, layers, records, spans
from bingli.core.store.values import Entry, Layer, LayerKind, Query, Remarks, Status


def listed(connection: Connection) -> list[Layer]:
    rows = connection.execute(
        select(layers).where(layers.c.name.is_not(None)).order_by(layers.c.id)
    )
    return [
        Layer(row.id, LayerKind(row.kind), row.name, row.created, row.model, row.details)
        for row in rows
    ]


def create(connection: Connection, kind: LayerKind, name: str | None = None, **values: Any) -> int:
    added = insert(layers).values(kind=kind, name=name, **values).returning(layers.c.id)
    return int(connection.execute(added).scalar_one())


def publish(connection: Connection, layer_id: int, name: str | None) -> None:
    """Show the layer under this name. With None it is hidden, and the next sweep removes it."""
    connection.execute(update(layers).where(layers.c.id == layer_id).values(name=name))


def free_name(connection: Connection, wanted: str) -> str:
    taken = {layer.name for layer in listed(connection)}
    names = (f"{wanted} ({number})" if number > 1 else wanted for number in count(1))
    return next(name for name in names if name not in taken)


def _with_layer(query: Select[Any], layer_id: int) -> Select[Any]:
    in_layer = (annotations.c.record_id == records.c.id) & (annotations.c.layer_id == layer_id)
    return query.select_from(records.outerjoin(annotations, in_layer))


def find(connection: Connection, layer_id: int, wanted: Query) -> list[int]:
    """The project's records that fit, in the order they came."""
    published = records.c.import_id.in_(select(imports.c.id).where(imports.c.published))
    query = select(records.c.id).where(published)
    if wanted != Query():
        query = _with_layer(query, layer_id)
    if wanted.statuses:
        status = func.coalesce(annotations.c.status, Status.NEW.value)
        query = query.where(status.in_(wanted.statuses))
    if wanted.flagged:
        query = query.where(annotations.c.flagged)
    if wanted.type:
        typed = select(spans.c.id).join(entity_types).where(entity_types.c.name == wanted.type)
        query = query.where(typed.where(spans.c.annotation_id == annotations.c.id).exists())
    if wanted.search:
        query = query.where(_holding(wanted.search))
    return sorted(connection.execute(query).scalars())


def _holding(search: str) -> ColumnElement[bool]:
    def holds(value: Any, part: str = search) -> ColumnElement[bool]:
        # Folding the case of a whole archive costs more than searching it.
        folded = func.lower(value) if re.search("[A-Za-z]", part) else value
        return func.instr(folded, func.lower(part)) > 0

    meta = func.json_each(records.c.meta).table_valued("key", "value")
    in_meta = holds(meta.c.value)
    if named := re.fullmatch(r"(.+?)\s*[:：]\s*(.+)", search):
        in_meta |= (meta.c.key == named[1]) & holds(meta.c.value, named[2])
    return or_(
        holds(records.c.text),
        select(meta.c.value).where(in_meta).exists(),
        holds(func.json_extract(records.c.source, "$.file")),
        holds(annotations.c.comment),
    )


def type_counts(connection: Connection) -> dict[str, int]:
    """How many labels each type has, in all people's layers."""
    query = (
        select(entity_types.c.name, func.count())
        .select_from(layers.join(annotations).join(spans).join(entity_types))
        .where(layers.c.kind != LayerKind.RUN, layers.c.name.is_not(None))
    )
    return dict(connection.execute(query.group_by(entity_types.c.name)).all())


def members(connection: Connection, layer_id: int, statuses: Sequence[Status]) -> list[int]:
    """The records that the layer covers, in the order they joined it."""
    query = select(annotations.c.record_id).where(annotations.c.layer_id == layer_id)
    if statuses:
        query = query.where(annotations.c.status.in_(statuses))
    return list(connection.execute(query.order_by(annotations.c.id)).scalars())


def size(connection: Connection, layer_id: int, status: Status) -> int:
    chosen = (annotations.c.layer_id == layer_id) & (annotations.c.status == status)
    return connection.execute(select(func.count()).where(chosen)).scalar_one()


def read(connection: Connection, layer_id: int, record_ids: Sequence[int]) -> list[Entry]:
    model = connection.execute(select(layers.c.model).where(layers.c.id == layer_id)).scalar()
    found: defaultdict[int, list[Span]] = defaultdict(list)
    for row in connection.execute(
        select(spans, entity_types.c.name, annotations.c.record_id)
        .select_from(annotations.join(spans).join(entity_types))
        .where(annotations.c.layer_id == layer_id, annotations.c.record_id.in_(record_ids))
    ):
        found[row.record_id].append(
            Span(
                row.start,
                row.end,
                row.name,
                row.assertion,
                row.confidence,
                row.extra or {},
                Origin(row.origin),
            )
        )
    said = ("status", "revision", "learned", "reading", "flagged", "comment", "rejected", "lineage")
    columns = select(records, *annotations.c[said])
    rows = connection.execute(_with_layer(columns, layer_id).where(records.c.id.in_(record_ids)))
    entries = {row.id: _entry(row, found[row.id], model) for row in rows}
    return [entries[record_id] for record_id in record_ids]


def _entry(row: Row[Any], found: list[Span], model: str | None) -> Entry:
    status = Status(row.status or Status.NEW)
    seen = status != Status.NEW
    reading = row.reading or {"meta": row.meta, "source": row.source}
    record = Record(
        row.text,
        tuple(sorted(found)) if seen else None,
        id=row.key or row.uuid,
        meta=reading["meta"],
        source=Source(**reading["source"]),
        model=model if seen else None,
        learned=bool(row.learned),
        extra=row.extra,
    )
    remarks = Remarks.of(row._mapping)
    return Entry(row.id, record, status, row.revision or 0, remarks, row.uuid, row.lineage or "")


def enrol(
    connection: Connection, layer_id: int, record_ids: Sequence[int], readings: Mapping[int, Any]
) -> None:
    """Add records that a run has yet to look at."""
    waiting = insert(annotations).values(layer_id=layer_id, status=Status.NEW, revision=0)
    connection.execute(
        waiting, [{"record_id": id_, "reading": readings.get(id_)} for id_ in record_ids]
    )


def readings(connection: Connection, layer_id: int) -> dict[int, dict[str, Any]]:
    chosen = (annotations.c.layer_id == layer_id) & annotations.c.reading.is_not(None)
    rows = connection.execute(select(*annotations.c["record_id", "reading"]).where(chosen))
    return {row.record_id: row.reading for row in rows}


def write(
    connection: Connection, layer_id: int, changes: Sequence[tuple[int, Status, Record]]
) -> None:
    """Give each record, by id, this status and that record's spans, as its next revision."""
    if not changes:
        return
    names = {span.type for _id, _status, record in changes for span in record.spans or ()}
    type_ids = schemas.ids(connection, names)
    upsert = sqlite.insert(annotations)
    connection.execute(
        upsert.on_conflict_do_update(
            index_elements=["layer_id", "record_id"],
            set_={
                "status": upsert.excluded.status,
                "learned": upsert.excluded.learned,
                "revision": annotations.c.revision + 1,
            },
        ),
        [
            {
                "layer_id": layer_id,
                "record_id": id_,
                "status": status,
                "learned": record.learned,
                "revision": 1,
            }
            for id_, status, record in changes
        ],
    )
    changed = select(annotations.c.record_id, annotations.c.id).where(
        annotations.c.layer_id == layer_id,
        annotations.c.record_id.in_([id_ for id_, _status, _record in changes]),
    )
    owners = {row.record_id: row.id for row in connection.execute(changed)}
    connection.execute(delete(spans).where(spans.c.annotation_id.in_(owners.values())))
    rows = [
        {
            "annotation_id": owners[id_],
            "start": span.start,
            "end": span.end,
            "type_id": type_ids[span.type],
            "assertion": span.assertion,
            "origin": Origin.PREDICTED if record.model else span.origin,
            "confidence": span.confidence,
            "extra": dict(span.extra) or None,
        }
        for id_, _status, record in changes
        for span in record.spans or ()
    ]
    if rows:
        connection.execute(insert(spans), rows)


def save(connection: Connection, layer_id: int, entries: Sequence[Entry], *, stamped: bool) -> None:
    """`write`, and the remarks too. What follows from a change of schema is not `stamped`."""
    stamp = secrets.token_hex(3) * stamped
    for some in batched(entries, 500):
        write(connection, layer_id, [(entry.id, entry.status, entry.record) for entry in some])
        its = (annotations.c.layer_id == layer_id) & (annotations.c.record_id == bindparam("of"))
        connection.execute(
            update(annotations).where(its),
            [
                {"of": entry.id, "lineage": entry.lineage + stamp, **entry.remarks.as_json()}
                for entry in some
            ],
        )
