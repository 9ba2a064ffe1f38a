"""Reading and writing what a layer says about its records."""

import json
import secrets
import sys
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from sqlalchemy import Connection, Row, bindparam, delete, select, update
from sqlalchemy.dialects import sqlite

from bingli.annotation.labelling import Labelling, Relation
from bingli.annotation.observations import Observation
from bingli.annotation.records import Record, Source
from bingli.annotation.roles import Role
from bingli.annotation.spans import Origin, Span, span_order
from bingli.core.runtime.batches import batched
from bingli.core.store import schemas
from bingli.core.store.database import WrongChecksum
from bingli.core.store.layers import with_layer
from bingli.core.store.tables import annotations, checksum, entity_types, layers, records, spans
from bingli.core.store.values import Entry, Remarks, Status

# An archive has millions of spans, so their rows go to and from the driver as plain tuples.
_SPAN_COLUMNS = (
    'start, "end", type_id, assertion, confidence, extra, origin, number, cue, name, code, details'
)
_INSERT_SPAN = f"INSERT INTO spans (annotation_id, {_SPAN_COLUMNS}) VALUES (?{', ?' * 12})"
_SpanRow = tuple[Any, ...]
_ORIGINS = {origin.value: origin for origin in Origin}
_ANNOTATION_COLUMNS = [column for column in annotations.c if column.name != "id"]
_to_json = json.JSONEncoder(ensure_ascii=False).encode


def read(connection: Connection, layer_id: int, record_ids: Sequence[int]) -> list[Entry]:
    model = connection.execute(select(layers.c.model).where(layers.c.id == layer_id)).scalar()
    found = _read_spans(connection, layer_id, record_ids)
    columns = with_layer(select(records, *_ANNOTATION_COLUMNS), layer_id)
    rows = connection.execute(columns.where(records.c.id.in_(record_ids)))
    entries = {row.id: _entry(row, found[row.id], model) for row in rows}
    return [entries[record_id] for record_id in record_ids]


def _read_spans(
    connection: Connection, layer_id: int, record_ids: Sequence[int]
) -> defaultdict[int, list[Span]]:
    listed = connection.execute(select(*entity_types.c["id", "name", "role"]))
    types = {row.id: (row.name, Role(row.role)) for row in listed}
    rows = connection.exec_driver_sql(
        f"SELECT record_id, {_SPAN_COLUMNS} FROM annotations "
        "JOIN spans ON annotation_id = annotations.id "
        "WHERE layer_id = ? AND record_id IN (SELECT value FROM json_each(?))",
        (layer_id, json.dumps(list(record_ids))),
    )
    found: defaultdict[int, list[Span]] = defaultdict(list)
    make = _remembered_span if len(record_ids) == 1 else _span
    for row in rows.all():
        found[row[0]].append(make(row[1:], types[row[3]]))
    return found


def _span(row: _SpanRow, kind: tuple[str, Role]) -> Span:
    start, end, _type, assertion, confidence, extra, origin, number, cue, name, code, stored = row
    details = json.loads(stored) if stored else {}
    evidence = details.get("evidence")
    return Span(
        start,
        end,
        kind[0],
        assertion,
        confidence,
        json.loads(extra) if extra else {},
        _ORIGINS[origin],
        number,
        details.get("attributes", {}),
        {key: (a, b) for key, (a, b) in evidence.items()} if evidence else {},
        cue,
        details.get("doubt", ""),
        name,
        code,
        kind[1],
    )


# The open record is read at every edit. A row that has not changed gives the same object again,
# which also makes comparing the spans fast.
_remembered_span = lru_cache(maxsize=4096)(_span)


def _entry(row: Row[Any], found: list[Span], model: str | None) -> Entry:
    if row.checksum not in (None, checksum(row.text)):
        raise WrongChecksum
    status = Status(row.status or Status.NEW)
    seen = status != Status.NEW
    reading = row.reading or {"meta": row.meta, "source": row.source}
    record = Record(
        row.text,
        tuple(sorted(found, key=span_order)) if seen else None,
        id=row.key or row.uuid,
        meta=reading["meta"],
        source=_source(reading["source"]),
        model=model if seen else None,
        learned=bool(row.learned),
        extra=row.extra,
        relations=relations_from_json(row.relations or ()),
        labels=row.labels or {},
        observations=tuple(Observation(**each) for each in row.observations or ()),
    )
    return Entry(
        row.id,
        record,
        status,
        row.revision or 0,
        Remarks.of(row._mapping),
        row.uuid,
        row.lineage or "",
        row.versions or "",
    )


def _source(stored: Mapping[str, Any]) -> Source:
    """A study holds the source of every record, and they all name the same file and columns."""
    shared: dict[str, Any] = {
        key: sys.intern(value) for key, value in stored.items() if isinstance(value, str)
    }
    return Source(**{**stored, **shared})


def relations_as_json(relations: Sequence[Relation]) -> list[list[Any]]:
    return [[each.head, each.tail, each.type, each.extra] for each in relations]


def relations_from_json(stored: Sequence[Sequence[Any]]) -> tuple[Relation, ...]:
    return tuple(Relation(*each) for each in stored)


def write(
    connection: Connection,
    layer_id: int,
    changes: Sequence[tuple[int, Status, Record]],
    versions: Mapping[int, str] | None = None,
    *,
    is_edit: bool = False,
) -> None:
    """Give each record, by id, this status and that record's labelling, as its next revision.

    An edit changes few spans, so it leaves the rows of the others as they are.
    """
    if not changes:
        return
    labellings = {id_: record.labelling for id_, _status, record in changes}
    rows = [
        {
            "layer_id": layer_id,
            "record_id": id_,
            "revision": 1,
            "status": status,
            "learned": record.learned,
            "relations": relations_as_json(labellings[id_].relations) or None,
            "labels": labellings[id_].labels or None,
            "observations": [each.as_json() for each in record.observations] or None,
            "versions": versions[id_] if versions else "",
        }
        for id_, status, record in changes
    ]
    upsert = sqlite.insert(annotations)
    replaced = ("status", "learned", "relations", "labels", "observations", "versions")
    connection.execute(
        upsert.on_conflict_do_update(
            index_elements=["layer_id", "record_id"],
            set_={name: upsert.excluded[name] for name in replaced}
            | {"revision": annotations.c.revision + 1},
        ),
        rows,
    )
    predicted = {id_ for id_, _status, record in changes if record.model}
    _write_spans(connection, layer_id, labellings, predicted, is_edit=is_edit)


def _write_spans(
    connection: Connection,
    layer_id: int,
    labellings: Mapping[int, Labelling],
    predicted: set[int],
    *,
    is_edit: bool,
) -> None:
    examples = {span.type: span for each in labellings.values() for span in each.spans}
    type_ids = schemas.ids(connection, {name: span.role for name, span in examples.items()})
    changed = select(annotations.c.record_id, annotations.c.id).where(
        annotations.c.layer_id == layer_id, annotations.c.record_id.in_(labellings)
    )
    owners = {row.record_id: row.id for row in connection.execute(changed)}
    rows: list[_SpanRow] = [
        (
            owners[id_],
            span.start,
            span.end,
            type_ids[span.type],
            span.assertion,
            span.confidence,
            _to_json(span.extra) if span.extra else None,
            str(Origin.PREDICTED if id_ in predicted else span.origin),
            span.id,
            span.cue,
            span.name,
            span.code,
            _details(span) if span.attributes or span.doubt else None,
        )
        for id_, labelling in labellings.items()
        for span in labelling.spans
    ]
    if is_edit:
        rows = _delete_all_but(connection, list(owners.values()), rows)
    else:
        connection.execute(delete(spans).where(spans.c.annotation_id.in_(owners.values())))
    if rows:
        connection.exec_driver_sql(_INSERT_SPAN, rows)


def _delete_all_but(
    connection: Connection, annotation_ids: list[int], wanted: list[_SpanRow]
) -> list[_SpanRow]:
    """Delete the annotations' spans that are not wanted. Return the wanted ones they lack."""
    stored = connection.exec_driver_sql(
        f"SELECT id, annotation_id, {_SPAN_COLUMNS} FROM spans "
        "WHERE annotation_id IN (SELECT value FROM json_each(?))",
        (json.dumps(annotation_ids),),
    )
    missing = dict.fromkeys(wanted)
    unwanted = []
    for row in stored.all():
        if row[1:] in missing:
            del missing[row[1:]]
        else:
            unwanted.append(row[:1])
    if unwanted:
        connection.exec_driver_sql("DELETE FROM spans WHERE id = ?", unwanted)
    return list(missing)


def _details(span: Span) -> str:
    details = {"attributes": span.attributes, "evidence": span.evidence, "doubt": span.doubt}
    return _to_json({key: value for key, value in details.items() if value})


def save(connection: Connection, layer_id: int, entries: Sequence[Entry], *, stamped: bool) -> None:
    """Write these entries with their remarks. A person's own edit is `stamped` into the lineage."""
    stamp = secrets.token_hex(3) if stamped else ""
    for some in batched(entries, 500):
        changes = [(entry.id, entry.status, entry.record) for entry in some]
        write(connection, layer_id, changes, is_edit=True)
        its = (annotations.c.layer_id == layer_id) & (annotations.c.record_id == bindparam("of"))
        connection.execute(
            update(annotations).where(its),
            [
                {"of": entry.id, "lineage": entry.lineage + stamp, **entry.remarks.as_json()}
                for entry in some
            ],
        )
