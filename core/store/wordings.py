"""The different wordings that runs have found, each linked to its spans.

The links let one decision reach every entity with that wording, without reading any note.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, delete, func, insert, inspect, select, update

from bingli.core.extraction.runner import Item
from bingli.core.store.tables import (
    annotations,
    code_lists,
    coded_spans,
    entity_types,
    layers,
    records,
    settings,
    spans,
    wordings,
)
from bingli.core.store.values import LayerKind
from bingli.core.terminology.coding.span_codes import (
    PROPOSED_CODE,
    PROPOSED_NAME,
    SpanCodes,
    wording_of,
)
from bingli.core.terminology.coding.values import Confirmed, ListKind, wording_key
from bingli.core.terminology.names import Term

State = dict[str, Any]
"""A wording's "decision" and "codes", as its row and the history hold them."""

_LINK = (
    "INSERT OR IGNORE INTO coded_spans (span_id, wording_id) SELECT spans.id, ? FROM annotations "
    "JOIN spans ON annotation_id = annotations.id JOIN entity_types ON entity_types.id = type_id "
    'WHERE layer_id = ? AND record_id = ? AND start = ? AND "end" = ? AND entity_types.name = ?'
)


@dataclass(frozen=True)
class RunWording:
    """One wording of a run, with how often it occurs and what its entities have."""

    id: int
    key: str
    text: str
    count: int
    codes: SpanCodes
    decision: Confirmed | None

    @property
    def is_decided(self) -> bool:
        return self.decision is not None and not self.decision.disputed

    @property
    def needs_review(self) -> bool:
        return not self.is_decided and not self.codes.is_sure


class Mention(NamedTuple):
    """A place where a wording occurs."""

    text: str
    start: int
    end: int
    type: str


def as_confirmed(text: str, decision: Mapping[str, Any]) -> Confirmed:
    terms = tuple(Term(name, code) for code, name in decision["terms"])
    return Confirmed(text, terms, decision["disputed"])


def is_decided(decision: Mapping[str, Any] | None) -> bool:
    return decision is not None and not decision["disputed"]


def decided_state(kind: ListKind, confirmed: Confirmed | None) -> State:
    if confirmed is None:
        return {"decision": None, "codes": asdict(SpanCodes())}
    terms = [[term.code, term.name] for term in confirmed.terms]
    return {
        "decision": {"terms": terms, "disputed": confirmed.disputed},
        "codes": asdict(SpanCodes.confirmed(kind, confirmed)),
    }


def _row(connection: Connection, kind: ListKind, text: str) -> Row[Any] | None:
    its = (wordings.c.kind == kind) & (wordings.c.key == wording_key(text))
    return connection.execute(select(wordings).where(its)).first()


def _add(connection: Connection, kind: ListKind, text: str, values: State) -> int:
    added = insert(wordings).returning(wordings.c.id)
    row = {"kind": kind, "key": wording_key(text), "text": text, **values}
    return int(connection.execute(added, row).scalar_one())


def state(connection: Connection, kind: ListKind, text: str) -> State:
    row = _row(connection, kind, text)
    return {"decision": row.decision, "codes": row.codes} if row else decided_state(kind, None)


def set_state(connection: Connection, kind: ListKind, text: str, values: State) -> None:
    if (row := _row(connection, kind, text)) is None:
        _add(connection, kind, text, values)
        return
    connection.execute(update(wordings).where(wordings.c.id == row.id).values(values))
    _update_spans(connection, kind, row.id, SpanCodes(**values["codes"]))


def _update_spans(connection: Connection, kind: ListKind, id_: int, codes: SpanCodes) -> None:
    # In a JSON patch, null removes a key.
    patch = {"attributes": {PROPOSED_CODE: None, PROPOSED_NAME: None} | codes.attributes}
    details = func.json_patch(
        func.coalesce(spans.c.details, "{}", type_=spans.c.code.type),
        json.dumps(patch, ensure_ascii=False),
    )
    values: dict[str, Any] = {"code": codes.code, "details": details}
    if kind is not ListKind.DRUGS:
        values["name"] = codes.name
    linked = select(coded_spans.c.span_id).where(coded_spans.c.wording_id == id_)
    connection.execute(update(spans).where(spans.c.id.in_(linked)).values(values))


def _kinds_with_lists(connection: Connection) -> set[str]:
    """The kinds that have a code list. If the user has a dictionary, all kinds count."""
    has_terms = (settings.c.name == "terms") & (func.length(settings.c.value) > len("[]"))
    if connection.execute(select(settings.c.id).where(has_terms)).first():
        return set(ListKind)
    return set(connection.execute(select(code_lists.c.kind)).scalars())


def link(connection: Connection, layer_id: int, items: Sequence[Item]) -> None:
    """Link the spans that a run has just stored to their wordings."""
    if not (kinds := _kinds_with_lists(connection)):
        return
    found: dict[tuple[ListKind, str], tuple[SpanCodes, list[tuple[object, ...]]]] = {}
    for item in items:
        for span in item.record.spans or ():
            wording = wording_of(item.record.text, span)
            if wording and wording[0] in kinds:
                _codes, places = found.setdefault(wording, (SpanCodes.on(span), []))
                places.append((layer_id, item.id, span.start, span.end, span.type))
    links: list[tuple[object, ...]] = []
    decided_meanwhile = []
    for (kind, text), (codes, places) in found.items():
        row = _row(connection, kind, text)
        id_ = row.id if row else _add(connection, kind, text, {"codes": vars(codes)})
        links += [(id_, *place) for place in places]
        if row and is_decided(row.decision):
            if (codes.code, codes.proposed_code) != (row.codes["code"], ""):
                decided_meanwhile.append((kind, id_, SpanCodes(**row.codes)))
        elif row and row.codes != vars(codes):
            connection.execute(update(wordings).where(wordings.c.id == id_), {"codes": vars(codes)})
    if links:
        connection.exec_driver_sql(_LINK, links)
    # A person may have decided a wording while the run was going on.
    for kind, id_, codes in decided_meanwhile:
        _update_spans(connection, kind, id_, codes)


def in_run(connection: Connection, layer_id: int, kind: ListKind) -> list[RunWording]:
    """The run's wordings of this kind, commonest first."""
    count = func.count().label("mentions")
    query = (
        select(wordings, count)
        .select_from(wordings.join(coded_spans).join(spans).join(annotations))
        .where(wordings.c.kind == kind, annotations.c.layer_id == layer_id)
        .group_by(wordings.c.id)
        .order_by(count.desc(), wordings.c.text)
    )
    return [
        RunWording(
            row.id,
            row.key,
            row.text,
            row.mentions,
            SpanCodes(**row.codes),
            as_confirmed(row.text, row.decision) if row.decision else None,
        )
        for row in connection.execute(query)
    ]


def mentions(connection: Connection, layer_id: int, wording_id: int, most: int) -> list[Mention]:
    # Left to itself, SQLite would go through all the spans of the run.
    rows = connection.exec_driver_sql(
        'SELECT text, start, "end", entity_types.name FROM coded_spans '
        "CROSS JOIN spans ON spans.id = span_id JOIN entity_types ON entity_types.id = type_id "
        "CROSS JOIN annotations ON annotations.id = annotation_id "
        "JOIN records ON records.id = record_id WHERE wording_id = ? AND layer_id = ? LIMIT ?",
        (wording_id, layer_id, most),
    )
    return [Mention(*row) for row in rows]


def annotated(connection: Connection, kind: ListKind) -> list[tuple[str, str]]:
    people = select(layers.c.id).where(layers.c.kind != LayerKind.RUN, layers.c.name.is_not(None))
    text = func.substr(records.c.text, spans.c.start + 1, spans.c.end - spans.c.start)
    query = (
        select(text, spans.c.code)
        .select_from(annotations.join(spans).join(entity_types).join(records))
        .where(annotations.c.layer_id.in_(people), spans.c.code != "")
        .where(entity_types.c.role == kind.role)
        .order_by(spans.c.id)
    )
    return [(row[0], row[1]) for row in connection.execute(query)]


def forget_unused(connection: Connection) -> None:
    """Remove the wordings that no run has any more, unless a person has decided them."""
    # A backup may be of a format that had no wordings.
    if inspect(connection).has_table(wordings.name):
        used = select(coded_spans.c.span_id).where(coded_spans.c.wording_id == wordings.c.id)
        connection.execute(delete(wordings).where(wordings.c.decision.is_(None), ~used.exists()))
