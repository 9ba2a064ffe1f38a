"""Label Studio's JSON, and its JSON-MIN."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from bingli.annotation.formats.file import Warn
from bingli.annotation.formats.labels import Malformed, checked, from_utf16, need, optional, visible
from bingli.annotation.language import _
from bingli.annotation.records import Record
from bingli.annotation.spans import Span

_BOOKKEEPING = {"id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time"}


def _regions(item: dict[str, Any]) -> list[str]:
    """The keys of a JSON-MIN record that hold labelled ranges."""
    return [
        key
        for key, value in item.items()
        if isinstance(value, list)
        and value
        and all(isinstance(v, dict) and "labels" in v for v in value)
    ]


def recognises(item: dict[str, Any]) -> bool:
    is_task = isinstance(item.get("data"), dict) and "text" not in item
    return is_task or "annotation_id" in item or bool(_regions(item))


def parse(item: dict[str, Any], warn: Warn) -> Record:
    if not isinstance(item.get("data"), dict):
        keys = _regions(item)
        data = {key: value for key, value in item.items() if key not in {*keys, *_BOOKKEEPING}}
        values = [value for key in keys for value in item[key]]
        is_labelled = bool(keys) or item.get("annotation_id") not in (None, "")
        return _record(data, values if is_labelled else None, None, warn)
    # Before version 1.0, annotations were called completions.
    listed = _objects(item, "annotations") + _objects(item, "completions")
    made = [each for each in listed if not (each.get("was_cancelled") or each.get("skipped"))]
    made.sort(key=lambda each: not each.get("ground_truth"))
    if made[1:]:
        warn(_("several people labelled this record, and only the first one's labels were read"))
    if not (chosen := [*made, *_objects(item, "predictions")]):
        return _record(item["data"], None, None, warn)
    results = (optional(each, "value", dict) or {} for each in _objects(chosen[0], "result"))
    values = [value for value in results if "labels" in value and "start" in value]
    model = None if made else str(chosen[0].get("model_version") or "Label Studio")
    return _record(item["data"], values, model, warn)


def _objects(item: dict[str, Any], key: str) -> list[dict[str, Any]]:
    return [each for each in optional(item, key, list) or () if isinstance(each, dict)]


def _record(
    data: dict[str, Any], values: list[Any] | None, model: str | None, warn: Warn
) -> Record:
    texts = [key for key, value in data.items() if isinstance(value, str)]
    key = "text" if "text" in data or not texts else max(texts, key=lambda key: len(data[key]))
    text = need(data, key, str)
    spans = (span for value in values or () for span in _spans(text, value, warn))
    meta = {name: value for name, value in data.items() if name != key}
    return Record(
        text, None if values is None else visible(text, spans, warn), meta=meta, model=model
    )


def _spans(text: str, value: dict[str, Any], warn: Warn) -> Iterator[Span]:
    """The offsets are trusted. The copied mention only shows whether they count UTF-16 units."""

    def holds(span: Span) -> bool:
        bare = (re.sub(r"\s|\\[nr]", "", each) for each in (text[span.start : span.end], said))
        return len(set(bare)) == 1

    said = optional(value, "text", str) or ""
    for kind in need(value, "labels", list):
        span = Span(need(value, "start", int), need(value, "end", int), str(kind))
        if said and not holds(span):
            with suppress(Malformed):
                span = other if holds(other := from_utf16(text, span)) else span
        if said and not holds(span):
            found = text[span.start : span.end]
            warn(
                _(
                    "the entity “{mention}” is not at {start}–{end}, where the text has “{found}”",
                    mention=said,
                    start=span.start,
                    end=span.end,
                    found=found,
                )
            )
        yield checked(text, span)


def item(record: Record) -> dict[str, Any]:
    results = [
        {
            "from_name": "label",
            "to_name": "text",
            "type": "labels",
            "value": {
                "start": s.start,
                "end": s.end,
                "text": record.mention(s),
                "labels": [s.type],
            },
        }
        for s in record.spans or ()
    ]
    task: dict[str, Any] = {"data": {**record.meta, "text": record.text}}
    if record.spans is None:
        return task
    if record.model:
        return task | {"predictions": [{"model_version": record.model, "result": results}]}
    return task | {"annotations": [{"result": results}]}
