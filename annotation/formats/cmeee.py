"""CMeEE: a JSON array of texts with nested entities."""

from typing import Any

from bingli.annotation.formats.labels import checked, entities, exclusive_end, need
from bingli.annotation.formats.read_report import Warn
from bingli.annotation.records import Record
from bingli.annotation.spans import Span


def recognises(item: dict[str, Any]) -> bool:
    listed = item.get("entities")
    return isinstance(listed, list) and any(
        isinstance(entity, dict) and "start_idx" in entity for entity in listed
    )


def parse(item: dict[str, Any], warn: Warn) -> Record:
    text = need(item, "text", str)

    def span(entity: Any) -> Span:
        start, mention = need(entity, "start_idx", int), need(entity, "entity", str)
        end = (
            exclusive_end(text, start, need(entity, "end_idx", int), mention) if mention else start
        )
        return checked(text, Span(start, end, need(entity, "type", str)), mention)

    return Record(text, entities(item, text, span, warn))


def item(record: Record) -> dict[str, Any]:
    """The end offset is inclusive, as in CMeEE's first version."""
    listed = [
        {"start_idx": s.start, "end_idx": s.end - 1, "type": s.type, "entity": record.mention(s)}
        for s in record.spans or ()
    ]
    return {"text": record.text} | ({} if record.spans is None else {"entities": listed})
