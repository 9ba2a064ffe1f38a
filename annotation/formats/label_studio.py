"""Label Studio's JSON, and its JSON-MIN."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from bingli.annotation.definitions import ASSERTION
from bingli.annotation.formats.collecting import Collector, LabelReport
from bingli.annotation.formats.labels import Malformed, checked, from_utf16, need, optional
from bingli.annotation.formats.read_report import Warn
from bingli.annotation.language import N_, _
from bingli.annotation.records import Record
from bingli.annotation.spans import Span

_BOOKKEEPING = {"id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time"}
_ANSWERS = {"textarea": "text"} | {
    kind: kind for kind in ("choices", "taxonomy", "number", "rating", "datetime")
}
"""For each kind of control, the key that holds its answer."""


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


def parse(item: dict[str, Any], warn: Warn, report: LabelReport) -> Record:
    if not isinstance(item.get("data"), dict):
        keys = _regions(item)
        record = _record({k: v for k, v in item.items() if k not in {*keys, *_BOOKKEEPING}})
        if not keys and item.get("annotation_id") in (None, ""):
            return record
        results = [{"value": value} for key in keys for value in item[key]]
        return _labelled(record, results, warn, report)
    # Before version 1.0, annotations were called completions.
    listed = _objects(item, "annotations") + _objects(item, "completions")
    made = [each for each in listed if not (each.get("was_cancelled") or each.get("skipped"))]
    made.sort(key=lambda each: not each.get("ground_truth"))
    if made[1:]:
        warn(_("several people labelled this record, and only the first one's labels were read"))
    record = _record(item["data"])
    if not (chosen := [*made, *_objects(item, "predictions")]):
        return record
    model = None if made else str(chosen[0].get("model_version") or "Label Studio")
    return _labelled(replace(record, model=model), _objects(chosen[0], "result"), warn, report)


def _objects(item: dict[str, Any], key: str) -> list[dict[str, Any]]:
    return [each for each in optional(item, key, list) or () if isinstance(each, dict)]


def _record(data: dict[str, Any]) -> Record:
    texts = [key for key, value in data.items() if isinstance(value, str)]
    key = "text" if "text" in data or not texts else max(texts, key=lambda key: len(data[key]))
    return Record(need(data, key, str), meta={n: value for n, value in data.items() if n != key})


def _labelled(
    record: Record, results: list[dict[str, Any]], warn: Warn, report: LabelReport
) -> Record:
    """An attribute has the id of its region. An answer with no offsets is about the record."""
    found = Collector(report)
    for place, result in enumerate(results):
        value, name = optional(result, "value", dict) or {}, str(result.get("from_name"))
        id_ = str(result["id"]) if "id" in result else place
        if result.get("type") == "relation":
            _relate(result, found)
        elif "labels" in value and ("start" in value or "type" not in result):
            found.add(id_, _spans(record.text, value, warn))
        elif (answer := _answer(result.get("type"), value)) is None:
            found.leave_out(N_("answers of other kinds"))
        elif "start" in value:
            found.describe(id_, name, answer)
        else:
            found.label(name, answer)
    return found.into(record, warn)


def _relate(result: dict[str, Any], found: Collector) -> None:
    ends, direction = (
        (str(result.get("from_id")), str(result.get("to_id"))),
        result.get("direction"),
    )
    for name in optional(result, "labels", list) or [""]:
        if direction != "left":
            found.relate(*ends, str(name))
        if direction in ("left", "bi"):
            found.relate(ends[1], ends[0], str(name))


def _answer(kind: object, value: dict[str, Any]) -> str | None:
    """A choice, a text, a number or a date as one string. A taxonomy's paths are joined with /."""
    given = value.get(_ANSWERS.get(str(kind), ""))
    if given is None:
        return None
    parts = given if isinstance(given, list) else [given]
    return "；".join("/".join(map(str, p)) if isinstance(p, list) else str(p) for p in parts)


def _spans(text: str, value: dict[str, Any], warn: Warn) -> Iterator[Span]:
    """The offsets are trusted. The copied mention only shows whether they count UTF-16 units."""

    def has_the_mention(span: Span) -> bool:
        both = text[span.start : span.end], mention
        bare = (re.sub(r"\s|\\[nr]", "", each) for each in both)
        return len(set(bare)) == 1

    mention = optional(value, "text", str) or ""
    for kind in need(value, "labels", list):
        span = Span(need(value, "start", int), need(value, "end", int), str(kind))
        if mention and not has_the_mention(span):
            with suppress(Malformed):
                span = other if has_the_mention(other := from_utf16(text, span)) else span
        if mention and not has_the_mention(span):
            found = text[span.start : span.end]
            warn(
                _(
                    "the entity “{mention}” is not at {start}–{end}, where the text has “{found}”",
                    mention=mention,
                    start=span.start,
                    end=span.end,
                    found=found,
                )
            )
        yield checked(text, span)


def _result(name: str, kind: str, value: dict[str, Any]) -> dict[str, Any]:
    return {"from_name": name, "to_name": "text", "type": kind, "value": value}


def _results(record: Record) -> Iterator[dict[str, Any]]:
    ids = {span: f"e{number}" for number, span in enumerate(record.spans or ())}
    for span, id_ in ids.items():
        place = {"start": span.start, "end": span.end, "text": record.mention(span)}
        yield {"id": id_} | _result("label", "labels", place | {"labels": [span.type]})
        if span.assertion:
            yield {"id": id_} | _result(ASSERTION, "choices", place | {"choices": [span.assertion]})
        for name, value in span.attributes.items():
            yield {"id": id_} | _result(name, "textarea", place | {"text": [value]})
    for head, tail, name in sorted(record.labelling.links()):
        ends = {"from_id": ids[head], "to_id": ids[tail]}
        yield {"type": "relation", **ends, "direction": "right", "labels": [name]}
    for name, value in record.labels.items():
        yield _result(name, "choices", {"choices": [value]})


def item(record: Record) -> dict[str, Any]:
    results = list(_results(record))
    task: dict[str, Any] = {"data": {**record.meta, "text": record.text}}
    if record.spans is None:
        return task
    if record.model:
        return task | {"predictions": [{"model_version": record.model, "result": results}]}
    return task | {"annotations": [{"result": results}]}
