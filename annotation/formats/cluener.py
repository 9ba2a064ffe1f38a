"""CLUENER: lines of {"text", "label": {type: {mention: [[start, end]]}}}. The end is included."""

from typing import Any

from bingli.annotation.formats.labels import (
    Malformed,
    checked,
    exclusive_end,
    need,
    non_blank_spans,
)
from bingli.annotation.formats.read_report import Warn
from bingli.annotation.language import _
from bingli.annotation.records import Record
from bingli.annotation.spans import Span


def recognises(item: dict[str, Any]) -> bool:
    types = item.get("label")
    return isinstance(types, dict) and all(isinstance(each, dict) for each in types.values())


def parse(item: dict[str, Any], warn: Warn) -> Record:
    text, spans = need(item, "text", str), []
    for kind, mentions in item["label"].items():
        for mention in mentions:
            for place in need(mentions, mention, list):
                match place:
                    case [int() | float() as start, int() | float() as last]:
                        # pandas writes whole numbers as 12.0.
                        start, last = (need({"label": n}, "label", int) for n in (start, last))
                        end = exclusive_end(text, start, last, mention)
                        spans.append(checked(text, Span(start, end, kind), mention))
                    case _:
                        raise Malformed(_("expected a start, an end and a type"))
    meta = {key: value for key, value in item.items() if key not in ("text", "label")}
    return Record(text, non_blank_spans(text, spans, warn), meta=meta)
