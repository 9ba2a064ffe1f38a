"""The layers of a project, and which records each one has."""

import re
import sys
from collections.abc import Mapping, Sequence
from itertools import count
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    Select,
    func,
    insert,
    or_,
    select,
    update,
)

from bingli.core.store.tables import annotations, entity_types, imports, layers, records, spans
from bingli.core.store.values import Layer, LayerKind, Query, Status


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


def with_layer(query: Select[Any], layer_id: int) -> Select[Any]:
    in_layer = (annotations.c.record_id == records.c.id) & (annotations.c.layer_id == layer_id)
    return query.select_from(records.outerjoin(annotations, in_layer))


def find(connection: Connection, layer_id: int, wanted: Query) -> list[int]:
    """The project's records that fit, in the order they came."""
    published = records.c.import_id.in_(select(imports.c.id).where(imports.c.published))
    query = select(records.c.id).where(published)
    if wanted != Query():
        query = with_layer(query, layer_id)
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


def versions(connection: Connection, layer_id: int) -> dict[int, str]:
    """For each record of a run, in order, the versions of the stages that have read it."""
    query = select(*annotations.c["record_id", "versions"]).where(
        annotations.c.layer_id == layer_id
    )
    rows = connection.execute(query.order_by(annotations.c.id))
    return {record_id: sys.intern(read_by) for record_id, read_by in rows}
