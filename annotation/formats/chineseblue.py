"""ChineseBLUE: lines of {"text", "mention_data": [{"mention", "type", "offset"}]}."""

from typing import Any

from bingli.annotation.formats.labels import checked, need, non_blank_spans
from bingli.annotation.formats.read_report import Warn
from bingli.annotation.records import Record
from bingli.annotation.spans import Span


def recognises(item: dict[str, Any]) -> bool:
    return isinstance(item.get("mention_data"), list)


def parse(item: dict[str, Any], warn: Warn) -> Record:
    text = need(item, "text", str)
    spans = (_span(text, entity) for entity in item["mention_data"])
    meta = {key: value for key, value in item.items() if key not in ("text", "mention_data")}
    return Record(text, non_blank_spans(text, spans, warn), meta=meta)


def _span(text: str, entity: Any) -> Span:
    mention, offset = need(entity, "mention", str), entity.get("offset")
    # The corpus writes its offsets as strings.
    is_digits = isinstance(offset, str) and offset.isdecimal() and len(offset) < 10
    start = int(offset) if is_digits else need(entity, "offset", int)
    kind = need(entity, "label" if "label" in entity else "type", str)
    return checked(text, Span(start, start + len(mention), kind), mention)
