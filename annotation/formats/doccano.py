"""doccano's JSON Lines, old and new. Its editor counts UTF-16 units."""

from typing import Any

from bingli.annotation.formats.collecting import Collector, LabelReport
from bingli.annotation.formats.labels import (
    Malformed,
    from_utf16,
    need,
    optional,
    utf16_offsets,
)
from bingli.annotation.formats.read_report import Warn
from bingli.annotation.language import _
from bingli.annotation.records import Record
from bingli.annotation.spans import Span

_LISTS = ("label", "labels", "entities", "annotations")
_OWN = {
    "id",
    "text",
    "data",
    "meta",
    "metadata",
    "relations",
    "Comments",
    "annotation_approver",
    *_LISTS,
}


def _key(item: dict[str, Any]) -> str | None:
    for key in _LISTS:
        listed = item.get(key)
        if isinstance(listed, list) and (listed or key != "entities" or "relations" in item):
            triples = all(isinstance(each, list) for each in listed) and key != "entities"
            if triples or all(isinstance(each, dict) and "start_offset" in each for each in listed):
                return key
    return None


def recognises(item: dict[str, Any]) -> bool:
    """If a record has Bingli's own "entities", its "label" key is not taken for doccano's."""
    key = _key(item)
    return key is not None and (key == "entities" or not item.get("entities"))


def parse(item: dict[str, Any], warn: Warn, report: LabelReport) -> Record:
    text = item.get("text", item.get("data"))
    if not isinstance(text, str):
        warn(_("a line with no text was skipped"))
        return Record("")
    listed = item[str(_key(item))]
    users = list(dict.fromkeys(str(each.get("user")) for each in listed if isinstance(each, dict)))
    relations = optional(item, "relations", list) or []
    if users[1:]:
        warn(_("several people labelled this record, and only the first one's labels were read"))
        listed = [each for each in listed if str(each.get("user")) == users[0]]
        ids = {_id(each.get("id")) for each in listed}
        relations = [each for each in relations if _id(need(each, "from_id", int)) in ids]
    meta = {key: value for key, value in item.items() if key not in _OWN}
    for key in ("meta", "metadata"):
        meta |= item[key] if isinstance(item.get(key), dict) else {}
    found = Collector(report)
    for place, each in enumerate(listed):
        has_id = isinstance(each, dict) and "id" in each
        found.add(_id(each["id"]) if has_id else place, [from_utf16(text, _span(each))])
    for each in relations:
        given = each if isinstance(each, dict) else {}
        found.relate(
            _id(given.get("from_id")), _id(given.get("to_id")), str(given.get("type") or "")
        )
    return found.into(Record(text, meta=meta), warn)


def _id(given: Any) -> str:
    """pandas writes whole numbers as 12.0."""
    return str(given).removesuffix(".0")


def _span(given: Any) -> Span:
    if isinstance(given, list):
        if len(given) != 3:
            raise Malformed(_("expected a start, an end and a type"))
        given = dict(zip(("start_offset", "end_offset", "label"), given, strict=True))
    # Old exports give a type's number.
    kind = str(given["label"]) if type(given.get("label")) is int else need(given, "label", str)
    return Span(need(given, "start_offset", int), need(given, "end_offset", int), kind)


def item(record: Record) -> dict[str, Any]:
    units = utf16_offsets(record.text)
    triples = [[units[span.start], units[span.end], span.type] for span in record.spans or ()]
    written = {"text": record.text, "meta": dict(record.meta)}
    return written | ({} if record.spans is None else {"label": triples})


def item_with_relations(record: Record) -> dict[str, Any]:
    """The form that a doccano project with relations reads. It needs every line in this form."""
    written = item(record)
    if (triples := written.pop("label", None)) is None:
        return written
    ids = {span: number for number, span in enumerate(record.spans or ())}
    entities = [
        {"id": number, "label": name, "start_offset": start, "end_offset": end}
        for number, (start, end, name) in enumerate(triples)
    ]
    relations = [
        {"id": number, "from_id": ids[head], "to_id": ids[tail], "type": name}
        for number, (head, tail, name) in enumerate(sorted(record.labelling.links()))
    ]
    return written | {"entities": entities, "relations": relations}
