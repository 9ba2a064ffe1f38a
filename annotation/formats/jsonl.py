"""Bingli's own JSON Lines.

Keys that Bingli does not know are kept as they are. So is a key such as "relations" or "labels"
whose value has another shape than Bingli's, since other programs use those words too.
"""

from collections.abc import Callable, Mapping
from dataclasses import asdict, fields, replace
from typing import Any

from bingli.annotation.definitions import ASSERTION
from bingli.annotation.doubts import ACROSS_COMMA, REASONS
from bingli.annotation.formats.collecting import LabelReport
from bingli.annotation.formats.labels import Malformed, checked, need, non_blank_spans, optional
from bingli.annotation.formats.read_report import Warn
from bingli.annotation.labelling import Labelling, Relation
from bingli.annotation.language import _
from bingli.annotation.observations import REQUIRED_KEYS, Observation
from bingli.annotation.records import Record, Source
from bingli.annotation.roles import Role, usual_role
from bingli.annotation.spans import ASSERTIONS, Span

_RECORD_KEYS = {"id", "text", "meta", "model", "learned", "entities"}
_SPAN_KEYS = {"start", "end", "type", "text", "assertion", "confidence"}
_RELATION_KEYS = ("head", "tail", "type")
_OBSERVATION_TYPES: dict[str, tuple[type, ...]] = {
    **{each.name: (str,) for each in fields(Observation)},
    "start": (int,),
    "end": (int,),
    "value": (str, int, float),
    "second": (int, float),
    "attributes": (dict,),
}


def recognises(item: dict[str, Any]) -> bool:
    """A record is recognised by its entities. One without any may be from any program."""
    listed = item.get("entities")
    return isinstance(listed, list) and any(isinstance(e, dict) and "start" in e for e in listed)


def parse(item: dict[str, Any], warn: Warn, report: LabelReport) -> Record:
    text = need(item, "text", str)
    if any(isinstance(item.get(key), list) for key in ("label", "labels", "annotations")):
        warn(_("only labels under “entities” are read, and this record has others"))
    extra = {key: value for key, value in item.items() if key not in _RECORD_KEYS}
    source = _take(extra, "source", _is_source, {})
    record = Record(
        text,
        id="" if item.get("id") is None else str(item["id"]),
        meta=optional(item, "meta", dict) or {},
        source=Source(**source),
        model=optional(item, "model", str),
        learned=item.get("learned") is True,
        extra=extra,
    )
    if (listed := optional(item, "entities", list)) is None:
        return record
    spans = [
        _asserted(_span(text, entity, number), report) for number, entity in enumerate(listed, 1)
    ]
    relations = _relations(_take(extra, "relations", _are_relations, []), spans)
    labelling = Labelling(
        non_blank_spans(text, spans, warn), relations, _take(extra, "labels", _is_text_map, {})
    )
    observations = _take(extra, "observations", _are_observations, [])
    return replace(
        record.with_labelling(labelling),
        observations=tuple(Observation(**each) for each in observations),
    )


def _take(
    keys: dict[str, Any], key: str, has_our_shape: Callable[[Any], bool], default: Any
) -> Any:
    """Remove a key and give its value, if the value is as Bingli writes it."""
    return keys.pop(key) if key in keys and has_our_shape(keys[key]) else default


def _is_text(given: Any) -> bool:
    return isinstance(given, str) and bool(given)


def _is_text_map(given: Any) -> bool:
    return isinstance(given, dict) and bool(given) and all(map(_is_text, given.values()))


def _has_types(given: Any, types: Mapping[str, tuple[type, ...]]) -> bool:
    return isinstance(given, dict) and all(type(given[key]) in types.get(key, ()) for key in given)


def _is_source(given: Any) -> bool:
    return _has_types(
        given, {f.name: (int,) if f.name == "row" else (str,) for f in fields(Source)}
    )


def _is_evidence(given: Any) -> bool:
    return (
        isinstance(given, dict)
        and bool(given)
        and all(isinstance(v, list) and list(map(type, v)) == [int, int] for v in given.values())
    )


def _are_observations(given: Any) -> bool:
    return (
        isinstance(given, list)
        and bool(given)
        and all(
            _has_types(each, _OBSERVATION_TYPES) and set(each) >= REQUIRED_KEYS for each in given
        )
    )


def _are_relations(given: Any) -> bool:
    def is_relation(each: Any) -> bool:
        return isinstance(each, dict) and [type(each.get(k)) for k in _RELATION_KEYS] == [
            int,
            int,
            str,
        ]

    return isinstance(given, list) and bool(given) and all(map(is_relation, given))


def _relations(listed: list[dict[str, Any]], spans: list[Span]) -> list[Relation]:
    """An entity that is listed twice becomes one span, with the id of its first listing."""
    first: dict[Span, int] = {}
    ids = [first.setdefault(span, span.id) for span in spans]
    return [_relation(each, ids) for each in listed]


def _relation(given: dict[str, Any], ids: list[int]) -> Relation:
    for end in (given["head"], given["tail"]):
        if not 0 <= end < len(ids):
            raise Malformed(
                _(
                    "a relation names entity {number}, but entities count from 0 to {last}",
                    number=end,
                    last=len(ids) - 1,
                )
            )
    extra = {key: value for key, value in given.items() if key not in _RELATION_KEYS}
    return Relation(ids[given["head"]], ids[given["tail"]], given["type"], extra)


def _span(text: str, entity: Any, number: int) -> Span:
    start, end = need(entity, "start", int), need(entity, "end", int)
    assertion, confidence = optional(entity, "assertion", str), entity.get("confidence")
    if not isinstance(confidence, int | float | None):
        raise Malformed(_("“{key}” should be {expected}", key="confidence", expected=_("a number")))
    extra = {key: value for key, value in entity.items() if key not in _SPAN_KEYS}
    cue = _take(extra, "cue", _is_text, "")
    doubt = _take(extra, "doubt", lambda given: _is_text(given) and given in REASONS, "")
    role = _take(extra, "role", lambda given: given in list(Role), None)
    span = Span(
        start,
        end,
        need(entity, "type", str),
        assertion,
        confidence,
        extra,
        id=number,
        attributes=_take(extra, "attributes", _is_text_map, {}),
        evidence={
            key: (a, b) for key, (a, b) in _take(extra, "evidence", _is_evidence, {}).items()
        },
        cue=cue,
        doubt=ACROSS_COMMA if cue.endswith("…") and not doubt else doubt,
        name=_take(extra, "name", _is_text, ""),
        code=_take(extra, "code", _is_text, ""),
        type_role=Role(role) if role else None,
    )
    return checked(text, span, optional(entity, "text", str))


def _asserted(span: Span, report: LabelReport) -> Span:
    """Map an assertion that is not one of Bingli's, or raise if the user gave no mapping."""
    if span.assertion in (None, *ASSERTIONS) and ASSERTION not in span.attributes:
        return span
    others = dict(span.attributes)
    value = others.pop(ASSERTION, span.assertion) or ""
    if not (report.is_dry_run or value in report.assertions or value.lower() in ASSERTIONS):
        raise Malformed(
            _(
                "“assertion” should be one of {values}. If “{value}” means one of them, say so "
                "with --assertion {value}=absent or the like",
                values=", ".join(ASSERTIONS),
                value=value,
            )
        )
    return report.with_attributes(replace(span, attributes=others), {ASSERTION: value})


def _written(ours: dict[str, Any], others: Mapping[str, Any]) -> dict[str, Any]:
    """Join Bingli's keys that have a value with the imported keys. A clash gets "_imported"."""
    written = {key: value for key, value in ours.items() if value is not None}
    for key, value in others.items():
        written[f"{key}_imported" if key in written else key] = value
    return written


def item(record: Record) -> dict[str, Any]:
    source = {key: value for key, value in asdict(record.source).items() if value is not None}
    places = {span.id: place for place, span in enumerate(record.spans or ())}
    relations = [
        _written({"head": places[r.head], "tail": places[r.tail], "type": r.type}, r.extra)
        for r in record.relations
    ]
    ours = {
        "id": record.id,
        "text": record.text,
        "meta": dict(record.meta),
        # Another program's "source" is kept in place of ours, which only names the file.
        "source": source if source and "source" not in record.extra else None,
        "model": record.model,
        "learned": record.learned or None,
        "labels": dict(record.labels) or None,
        "entities": None if record.spans is None else [_entity(record, s) for s in record.spans],
        "relations": relations or None,
        "observations": [each.as_json() for each in record.observations] or None,
    }
    return _written(ours, record.extra)


def _entity(record: Record, span: Span) -> dict[str, Any]:
    ours = {
        "start": span.start,
        "end": span.end,
        "type": span.type,
        "role": span.role if span.role != usual_role(span.type) else None,
        "text": record.mention(span),
        "assertion": span.assertion,
        "confidence": span.confidence,
        "cue": span.cue or None,
        "doubt": span.doubt or None,
        "name": span.name or None,
        "code": span.code or None,
        "attributes": dict(span.attributes) or None,
        "evidence": dict(span.evidence) or None,
    }
    return _written(ours, span.extra)
