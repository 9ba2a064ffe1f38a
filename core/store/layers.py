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
    true,
    update,
)

from bingli.annotation.definitions import ASSERTION
from bingli.annotation.schema_changes import LabelCounts
from bingli.core.store.tables import annotations, entity_types, imports, layers, records, spans
from bingli.core.store.values import NUMBER_IN_PROJECT, Layer, LayerKind, Query, Status

_RECORD_NUMBER = re.compile(r"(?:no\.?|编号|#)\s*(\d{1,9})", re.IGNORECASE)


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
    """The project's records that match the query, in the order of their import."""
    published = records.c.import_id.in_(select(imports.c.id).where(imports.c.published))
    query = select(records.c.id).where(published)
    if wanted != Query():
        query = with_layer(query, layer_id)
    if wanted.statuses:
        status = func.coalesce(annotations.c.status, Status.NEW.value)
        query = query.where(status.in_(wanted.statuses))
    if wanted.flagged:
        query = query.where(annotations.c.flagged)
    if wanted.type or wanted.attribute:
        query = query.where(_has_span(wanted))
    if wanted.relation:
        relation = _members(annotations.c.relations)
        is_wanted = func.json_extract(relation.c.value, "$[2]") == wanted.relation
        query = query.where(select(relation.c.key).where(is_wanted).exists())
    if wanted.label:
        query = query.where(_has_pair(_members(annotations.c.labels), *wanted.label))
    if wanted.search:
        query = query.where(_holding(wanted.search))
    return sorted(connection.execute(query).scalars())


def _members(*json_and_path: Any) -> Any:
    return func.json_each(*json_and_path).table_valued("key", "value")


def _has_pair(members: Any, name: str, value: str) -> ColumnElement[bool]:
    found = select(members.c.key).where(members.c.key == name)
    return (found.where(members.c.value == value) if value else found).exists()


def _has_span(wanted: Query) -> ColumnElement[bool]:
    found = select(spans.c.id).where(spans.c.annotation_id == annotations.c.id)
    if wanted.type:
        found = found.join(entity_types).where(entity_types.c.name == wanted.type)
    match wanted.attribute:
        case name, value if name == ASSERTION:
            assertion = spans.c.assertion
            found = found.where(assertion == value if value else assertion.is_not(None))
        case name, value:
            found = found.where(_has_pair(_members(spans.c.details, "$.attributes"), name, value))
    return found.exists()


def _holding(search: str) -> ColumnElement[bool]:
    if numbered := _RECORD_NUMBER.fullmatch(search):
        in_project = func.json_extract(records.c.extra, f"$.{NUMBER_IN_PROJECT}")
        # No.12 is also how a lymph node station is written.
        has_number = func.coalesce(in_project, records.c.id) == int(numbered[1])
        return has_number | _containing(search)
    return _containing(search)


def _containing(search: str) -> ColumnElement[bool]:
    def holds(value: Any, part: str = search) -> ColumnElement[bool]:
        # Folding the case of a whole archive costs more than searching it.
        folded = func.lower(value) if re.search("[A-Za-z]", part) else value
        return func.instr(folded, func.lower(part)) > 0

    def among(members: Any) -> ColumnElement[bool]:
        fits = holds(members.c.value)
        if named:
            fits |= (members.c.key == named[1]) & holds(members.c.value, named[2])
        return select(members.c.value).where(fits).exists()

    named = re.fullmatch(r"(.+?)\s*[:：]\s*(.+)", search)
    detailed = (spans.c.annotation_id == annotations.c.id) & spans.c.details.is_not(None)
    in_attributes = among(_members(spans.c.details, "$.attributes"))
    return or_(
        holds(records.c.text),
        among(_members(records.c.meta)),
        among(_members(annotations.c.labels)),
        select(spans.c.id).where(detailed, in_attributes).exists(),
        holds(func.json_extract(records.c.source, "$.file")),
        holds(annotations.c.comment),
    )


def label_counts(connection: Connection) -> LabelCounts:
    """How many labels there are of each kind, in all people's layers."""

    def tally(source: Any, *columns: Any) -> list[Any]:
        people = (layers.c.kind != LayerKind.RUN) & layers.c.name.is_not(None)
        query = select(*columns, func.count()).select_from(source).where(people)
        return list(connection.execute(query.group_by(*columns)))

    counts, of_records = LabelCounts(), layers.join(annotations)
    of_spans = of_records.join(spans)
    for name, assertion, n in tally(
        of_spans.join(entity_types), entity_types.c.name, spans.c.assertion
    ):
        counts.types[name] += n
        if assertion:
            counts.attributes[ASSERTION, assertion] += n
    each = _members(spans.c.details, "$.attributes")
    for name, value, n in tally(of_spans.join(each, true()), each.c.key, each.c.value):
        counts.attributes[name, value] += n
    each = _members(annotations.c.labels)
    for name, value, n in tally(of_records.join(each, true()), each.c.key, each.c.value):
        counts.labels[name, value] = n
    each = _members(annotations.c.relations)
    for name, n in tally(of_records.join(each, true()), func.json_extract(each.c.value, "$[2]")):
        counts.relations[name] = n
    return counts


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
    """Add records to the layer with the status NEW."""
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
