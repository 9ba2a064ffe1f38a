"""Writing a brat collection, with the configuration that brat needs to show and edit it."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import count

from bingli.annotation.definitions import ASSERTION, FLAG
from bingli.annotation.formats.brat import encoded
from bingli.annotation.formats.read_report import Warn
from bingli.annotation.language import _
from bingli.annotation.records import Record
from bingli.annotation.spans import ASSERTIONS

_PLAIN_NAME = re.compile(r"[A-Za-z0-9_-]+")
"""brat turns any other character of a name in its configuration into an underscore."""
_PLAIN_VALUE = re.compile(r"[^\s,|:<>]+")
_PIECE = re.compile(r"[^\r\n]+")


class _Configuration:
    """Gives each name its form in brat's files, and remembers what the collection uses."""

    def __init__(self) -> None:
        self.entities: dict[str, None] = {}
        self.relations: defaultdict[str, set[tuple[str, str]]] = defaultdict(set)
        self.attributes: defaultdict[str, dict[str, None]] = defaultdict(dict)
        self.attributes["Assertion"] = dict.fromkeys(ASSERTIONS)
        self.labels: dict[str, str] = {}
        self.spaced: dict[str, None] = {}

    def stored(self, name: str, plain: re.Pattern[str] = _PLAIN_NAME) -> str:
        if plain.fullmatch(name):
            return name
        self.labels[encoded(name)] = " ".join(name.replace("|", "/").split())
        return encoded(name)

    def entity(self, name: str) -> str:
        joined = "_".join(name.split())
        if joined != name:
            self.spaced[name] = None
        self.entities[stored := self.stored(joined)] = None
        return stored

    def attribute(self, name: str, value: str) -> tuple[str, str]:
        name = "Assertion" if name == ASSERTION else self.stored(name)
        self.attributes[name][stored := self.stored(value, _PLAIN_VALUE)] = None
        return name, stored

    def annotation_conf(self) -> Iterator[str]:
        yield from ("[entities]", *self.entities, "[relations]")
        yield "<OVERLAP>\tArg1:<ENTITY>, Arg2:<ENTITY>, <OVL-TYPE>:<ANY>"
        for name, pairs in self.relations.items():
            heads, tails = ("|".join(sorted(set(types))) for types in zip(*pairs, strict=True))
            yield f"{name}\tArg1:{heads}, Arg2:{tails}"
        yield from ("[events]", "[attributes]")
        for name, values in self.attributes.items():
            listed = "" if list(values) == [FLAG] else f", Value:{'|'.join(values)}"
            yield f"{name}\tArg:<ENTITY>{listed}"

    def visual_conf(self) -> Iterator[str]:
        yield "[labels]"
        yield from (f"{stored} | {name}" for stored, name in self.labels.items())
        yield "[drawing]"
        yield "SPAN_DEFAULT\tfgColor:black, bgColor:lightgreen, borderColor:darken"
        yield "ARC_DEFAULT\tcolor:black, arrowHead:triangle-5"
        yield "ATTRIBUTE_DEFAULT\tglyph:*"


def _rows(
    record: Record, names: _Configuration, warn_of_line_end: Callable[[], None]
) -> Iterator[str]:
    labelling, attribute_ids = record.labelling, count(1)
    numbers = {span: number for number, span in enumerate(labelling.spans, 1)}
    for span, number in numbers.items():
        parts = [*_PIECE.finditer(record.text, span.start, span.end)]
        edges = ";".join(f"{part.start()} {part.end()}" for part in parts)
        yield f"T{number}\t{names.entity(span.type)} {edges}\t{' '.join(p[0] for p in parts)}"
        if (parts[0].start(), parts[-1].end()) != (span.start, span.end):
            warn_of_line_end()
        for pair in span.all_attributes.items():
            name, value = names.attribute(*pair)
            yield f"A{next(attribute_ids)}\t{name} T{number}{'' if value == FLAG else ' ' + value}"
    for number, (head, tail, kind) in enumerate(sorted(labelling.links()), 1):
        name = names.stored(kind)
        names.relations[name].add((names.entity(head.type), names.entity(tail.type)))
        yield f"R{number}\t{name} Arg1:T{numbers[head]} Arg2:T{numbers[tail]}"


def _lines(rows: Iterable[str]) -> str:
    return "".join(f"{row}\n" for row in rows)


def files(records: Iterable[Record], warn: Warn) -> Iterator[tuple[str, str]]:
    """Each file's name and content."""
    names = _Configuration()
    for number, record in enumerate(records, 1):
        # Reading removes one byte-order mark, so a text that starts with one needs two.
        mark = "\ufeff" if record.text.startswith("\ufeff") else ""
        yield f"{number:06}.txt", mark + record.text
        if record.spans is not None:
            loss = _(
                "Record {number}: brat cannot hold a line end at an entity's edge.", number=number
            )
            yield f"{number:06}.ann", _lines(_rows(record, names, partial(warn, loss)))
    if names.spaced:
        warn(_("Spaces in these types became underscores: {types}", types=", ".join(names.spaced)))
    yield "annotation.conf", _lines(names.annotation_conf())
    yield "visual.conf", _lines(names.visual_conf())
