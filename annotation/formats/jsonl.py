"""Bingli's own JSON Lines."""

from dataclasses import asdict, fields
from typing import Any

from bingli.annotation.formats.file import Warn
from bingli.annotation.formats.labels import Malformed, checked, entities, need, optional
from bingli.annotation.language import _
from bingli.annotation.records import ASSERTIONS, Record, Source, Span

_RECORD_KEYS = {"id", "text", "meta", "source", "model", "learned", "entities"}
_SPAN_KEYS = {"start", "end", "type", "text", "assertion", "confidence"}


def recognises(item: dict[str, Any]) -> bool:
    """By its entities. One without any may be anyone's."""
    listed = item.get("entities")
    return isinstance(listed, list) and any(isinstance(e, dict) and "start" in e for e in listed)


def parse(item: dict[str, Any], warn: Warn) -> Record:
    text = need(item, "text", str)
    if any(isinstance(item.get(key), list) for key in ("label", "labels", "annotations")):
        warn(_("only labels under “entities” are read, and this record has others"))
    extra = {key: value for key, value in item.items() if key not in _RECORD_KEYS}
    source = _source(item.get("source"))
    if source is None and "source" in item:
        extra["source"] = item["source"]
    return Record(
        text,
        entities(item, text, lambda entity: _span(text, entity), warn),
        id="" if item.get("id") is None else str(item["id"]),
        meta=optional(item, "meta", dict) or {},
        source=source or Source(),
        model=optional(item, "model", str),
        learned=item.get("learned") is True,
        extra=extra,
    )


def _source(given: Any) -> Source | None:
    """None unless it is as `lines` writes it, since other programs use the word too."""
    kinds = {part.name: int if part.name == "row" else str for part in fields(Source)}
    ours = isinstance(given, dict) and all(type(given[key]) is kinds.get(key) for key in given)
    return Source(**given) if ours else None


def _span(text: str, entity: Any) -> Span:
    start, end = need(entity, "start", int), need(entity, "end", int)
    assertion, confidence = optional(entity, "assertion", str), entity.get("confidence")
    if assertion is not None and assertion not in ASSERTIONS:
        raise Malformed(
            _("“{key}” should be one of {values}", key="assertion", values=", ".join(ASSERTIONS))
        )
    if not isinstance(confidence, int | float | None):
        raise Malformed(_("“{key}” should be {expected}", key="confidence", expected=_("a number")))
    extra = {key: value for key, value in entity.items() if key not in _SPAN_KEYS}
    span = Span(start, end, need(entity, "type", str), assertion, confidence, extra)
    return checked(text, span, optional(entity, "text", str))


def _set(values: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value is not None}


def item(record: Record) -> dict[str, Any]:
    written: dict[str, Any] = {
        "id": record.id,
        "text": record.text,
        "meta": dict(record.meta),
        "source": _set(asdict(record.source)) or None,
        "model": record.model,
        "learned": record.learned or None,
    }
    if record.spans is not None:
        written["entities"] = [_entity(record, span) for span in record.spans]
    return _set(written) | dict(record.extra)


def _entity(record: Record, span: Span) -> dict[str, Any]:
    entity = {
        "start": span.start,
        "end": span.end,
        "type": span.type,
        "text": record.mention(span),
        "assertion": span.assertion,
        "confidence": span.confidence,
    }
    return _set(entity) | dict(span.extra)
