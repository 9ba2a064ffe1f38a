"""The formats that a corpus can be written in, and what each cannot hold."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from bingli.annotation import tags
from bingli.annotation.formats import ccks, cmeee, columns, doccano, jsonl, label_studio
from bingli.annotation.formats.collecting import names_with_counts
from bingli.annotation.formats.read_report import Warn
from bingli.annotation.language import N_, _
from bingli.annotation.records import Record
from bingli.annotation.spans import Span

Item = Callable[[Record], dict[str, Any]]

# Valid in a JSON string, but many programs split lines on them.
_LINE_BREAKS = {character: f"\\u{ord(character):04x}" for character in "\x85\u2028\u2029"}
_LOSSES = {
    "meta": N_("{format} cannot hold the source's columns. Records that had some: {count}."),
    "assertions": N_("{format} cannot hold assertions. Entities that had one: {count}."),
    "attributes": N_("{format} cannot hold attributes. Left out: {names}."),
    "relations": N_("{format} cannot hold relations. Left out: {names}."),
    "labels": N_("{format} cannot hold labels of a whole record. Left out: {names}."),
    "details": N_(
        "{format} cannot hold confidences, cues, codes or other keys. Entities and relations "
        "that had some: {count}."
    ),
    "observations": N_(
        "{format} cannot hold measurements and other values. Values left out: {count}."
    ),
    "model": N_(
        "{format} cannot mark predictions, so {count} records would be read back as labelled."
    ),
}


def _has_details(span: Span) -> bool:
    return any((span.extra, span.cue, span.code, span.confidence is not None))


def _dumped(item: dict[str, Any]) -> str:
    text = json.dumps(item, ensure_ascii=False)
    # On Chinese text, this is a hundred times as fast as `str.translate`.
    for character, escaped in _LINE_BREAKS.items():
        text = text.replace(character, escaped)
    return text


def _lines(item: Item, records: Iterable[Record], _warn: Warn) -> Iterator[str]:
    return (_dumped(item(record)) + "\n" for record in records)


def _array(item: Item, records: Iterable[Record], _warn: Warn) -> Iterator[str]:
    opening = "["
    for record in records:
        yield f"{opening}\n{_dumped(item(record))}"
        opening = ","
    if opening == ",":
        yield "\n]\n"


@dataclass(frozen=True)
class Format:
    """A format that records can be written in, with the kinds of information that it holds."""

    title: str
    suffix: str
    """Empty for a folder."""
    lines: Callable[[Iterable[Record], Warn], Iterator[str]] | None = None
    holds: Collection[str] = ()
    lines_with_relations: Callable[[Iterable[Record], Warn], Iterator[str]] | None = None
    """Takes the place of `lines` if any record has a relation."""

    def warn_of_losses(self, records: Iterable[Record], warn: Warn) -> Iterator[Record]:
        """Yield the records. After the last one, warn of what the format could not hold."""
        had: Counter[str] = Counter()
        names: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for record in records:
            spans = record.spans or ()
            had.update(
                meta=bool(record.meta or record.extra),
                model=bool(record.model),
                assertions=sum(bool(span.assertion) for span in spans),
                details=sum(map(_has_details, spans))
                + sum(bool(r.extra) for r in record.relations),
                observations=len(record.observations),
            )
            names["attributes"].update(name for span in spans for name in span.attributes)
            names["relations"].update(each.type for each in record.relations)
            names["labels"].update(record.labels.keys())
            yield record
        for what, message in _LOSSES.items():
            if (had[what] or names[what]) and what not in self.holds:
                warn(
                    _(
                        message,
                        format=self.title,
                        count=had[what],
                        names=names_with_counts(names[what]),
                    )
                )


FORMATS = {
    "jsonl": Format("Bingli JSONL", ".jsonl", partial(_lines, jsonl.item), _LOSSES),
    "bio": Format("BIO", ".bio", partial(columns.lines, tags.BIO)),
    "bmes": Format("BMES", ".bmes", partial(columns.lines, tags.BMES)),
    "bioes": Format("BIOES", ".bioes", partial(columns.lines, tags.BIOES)),
    "cmeee": Format("CMeEE", ".json", partial(_array, cmeee.item)),
    "ccks": Format("CCKS", ".jsonl", partial(_lines, ccks.item)),
    "brat": Format("brat", "", holds=["assertions", "attributes", "relations"]),
    "doccano": Format(
        "doccano",
        ".jsonl",
        partial(_lines, doccano.item),
        ["meta", "relations"],
        partial(_lines, doccano.item_with_relations),
    ),
    "label-studio": Format(
        "Label Studio",
        ".json",
        partial(_array, label_studio.item),
        ["meta", "model", "assertions", "attributes", "relations", "labels"],
    ),
    "xlsx": Format("Excel", ".xlsx", holds=_LOSSES),
}
