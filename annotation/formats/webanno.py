"""WebAnno TSV 3, which INCEpTION writes too. A file is one record, with offsets in UTF-16 units."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from bingli.annotation.formats import limits, notes
from bingli.annotation.formats.collecting import Collector, is_assertion_name
from bingli.annotation.formats.file import File, line
from bingli.annotation.formats.labels import Malformed, checked, utf16_offsets
from bingli.annotation.language import N_, _
from bingli.annotation.records import Record
from bingli.annotation.spans import Span

_TOKEN = re.compile(r"\d+-\d+(?:\.\d+)?\t(\d{1,9})-(\d{1,9})\t([^\t]*)\t?(.*)")
# One of the labels that a cell stacks with |. The number joins the tokens of one span: 症状[1].
_LABEL = re.compile(r"((?:\\.|[^\\|\[])+)(?:\[(\d+)\])?")
# Where a relation starts: a token, then the numbers of its two spans, or 0 for none: 1-3[1_0].
_SOURCE = re.compile(r"(\d+-\d+(?:\.\d+)?)(?:\[(\d+)_(\d+)\])?")
_HEADER = re.compile(r"#T_(SP|CH|RL)=(.*)")
_TYPE_FEATURES = ("value", "label", "type", "category")
_GRAMMAR_LAYERS = re.compile(r"\.(lexmorph|segmentation|syntax)\.")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "f": "\f", "b": "\b"}


def recognises(head: str) -> bool:
    return head.lstrip().startswith("#FORMAT=WebAnno TSV")


def read(file: File) -> Iterator[Record]:
    rows = re.split(r"\r\n?|\n", file.text())
    for record in notes.read(file, _text(file, rows)):
        found = _TokenRows(rows, record.text, Collector(file.labels)).read(file)
        yield found.into(record, file.warn_about)


def _unescaped(text: str) -> str:
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), text)


def _text(file: File, rows: list[str]) -> str:
    """Rebuild the text from its sentences. Line ends fill the gaps, which the file omits."""
    parts, length = [], 0
    sentence: list[str] = []
    for number, row in enumerate(rows, 1):
        if row.startswith("#Text="):
            sentence.append(_unescaped(row.removeprefix("#Text=")))
        elif sentence and (token := _TOKEN.fullmatch(row)):
            text = "\n".join(sentence)
            start = int(token[1]) - (len(text) - len(text.lstrip()))
            if not length <= start <= limits.RECORD:
                raise file.problem(_("this sentence's offsets are out of order"), line(number))
            parts += ["\n" * (start - length), text]
            length, sentence = start + utf16_offsets(text)[-1], []
    if sentence:
        raise file.problem(
            _("expected a token's number, offsets, text and labels"), line(len(rows))
        )
    return "".join(parts)


@dataclass(frozen=True)
class _Layer:
    """A layer of spans (SP), chains (CH) or relations (RL), with a column for each feature."""

    kind: str
    name: str
    features: list[str]
    first: int

    @property
    def columns(self) -> range:
        return range(self.first, self.first + max(len(self.features), 1))

    @property
    def plain(self) -> dict[str, int]:
        """The columns of the features that hold words, and not a link to another span."""
        before = ["", *self.features]
        return {
            name: self.first + at
            for at, name in enumerate(self.features)
            if not name.startswith(("ROLE_", "BT_")) and not before[at].startswith("ROLE_")
        }

    @property
    def type_feature(self) -> str | None:
        names = [name for name in self.plain if not is_assertion_name(name)]
        usual = (name for name in names if name.lower() in (*_TYPE_FEATURES, self.name.lower()))
        return next(usual, names[0] if names else None)


def _layers(rows: list[str]) -> list[_Layer]:
    layers, first = [], 0
    for header in filter(None, map(_HEADER.match, rows)):
        name, *features = header[2].rstrip("|\t ").split("|")
        layer = _Layer(header[1], name, features, first)
        first = layer.columns.stop
        if not _GRAMMAR_LAYERS.search(name):
            layers.append(replace(layer, name=name.rpartition(".")[2]))
    return layers


def _stacked(cell: str) -> list[tuple[str, str]]:
    """Each label of a cell with its number. A feature that has no value gives ""."""
    found = _LABEL.findall(cell) if cell != "_" else []
    return [("" if name in ("*", "_") else _unescaped(name), number) for name, number in found]


class _TokenRows:
    """Reads the rows of tokens. A span is known by its number, or else by its layer and token."""

    def __init__(self, rows: list[str], text: str, found: Collector) -> None:
        self._rows, self._text, self._found = rows, text, found
        self._layers = _layers(rows)
        self._spans: dict[tuple[str, str], Span] = {}

    def read(self, file: File) -> Collector:
        places = {unit: at for at, unit in enumerate(utf16_offsets(self._text))}
        needed = max((each.columns.stop for each in self._layers if each.kind == "SP"), default=1)
        for number, row in enumerate(self._rows, 1):
            if not row.strip() or row.startswith("#"):
                continue
            try:
                token = _TOKEN.fullmatch(row)
                cells = [cell.strip() for cell in token[4].split("\t")] if token else []
                if not token or len(cells) < needed:
                    raise Malformed(_("expected a token's number, offsets, text and labels"))
                start, end = (places.get(int(unit), int(unit)) for unit in (token[1], token[2]))
                self._read_row(row.partition("\t")[0], start, end, _unescaped(token[3]), cells)
            except Malformed as error:
                raise file.problem(str(error), line(number)) from error
        for id_, span in self._spans.items():
            self._found.add(id_, [span])
        return self._found

    def _read_row(self, token: str, start: int, end: int, words: str, cells: list[str]) -> None:
        for layer in self._layers:
            if layer.columns.stop > len(cells):
                continue
            if layer.kind == "CH":
                self._found.leave_out(N_("links of chains"), len(_stacked(cells[layer.first])))
            elif layer.kind == "RL":
                self._read_relations(layer, token, cells)
            else:
                for id_, name in self._read_spans(layer, token, cells):
                    span = checked(self._text, Span(start, end, name), words)
                    earlier = self._spans.setdefault(id_, span)
                    self._spans[id_] = replace(earlier, end=max(end, earlier.end))

    def _read_spans(
        self, layer: _Layer, token: str, cells: list[str]
    ) -> Iterator[tuple[tuple[str, str], str]]:
        """The id and the type of each of the layer's spans at this token."""
        columns, type_feature = layer.plain, layer.type_feature
        for name, number in _stacked(cells[columns.get(type_feature or "", layer.first)]):
            id_ = layer.name, number or token
            if id_ not in self._spans:
                for feature, column in columns.items():
                    values = (v for v, n in _stacked(cells[column]) if n == number)
                    if feature != type_feature:
                        self._found.describe(id_, feature, next(values, ""))
                self._count_slots(layer, cells)
            yield id_, (type_feature and name) or layer.name

    def _count_slots(self, layer: _Layer, cells: list[str]) -> None:
        for at, feature in enumerate(layer.features, layer.first):
            if feature.startswith("ROLE_") and at + 1 < len(cells):
                self._found.leave_out(N_("slots of spans"), len(_SOURCE.findall(cells[at + 1])))

    def _read_relations(self, layer: _Layer, token: str, cells: list[str]) -> None:
        """A relation is written on the first token of its target."""
        if not layer.features:
            return
        base = layer.features[-1].removeprefix("BT_").rpartition(".")[2]
        stacks = {name: _stacked(cells[column]) for name, column in layer.plain.items()}
        for at, (source, *numbers) in enumerate(_SOURCE.findall(cells[layer.columns[-1]])):
            head, tail = (number if number != "0" else "" for number in numbers)
            values = {name: stack[at][0] for name, stack in stacks.items() if at < len(stack)}
            name = values.pop(layer.type_feature or "", "") or layer.name
            extra = {key: value for key, value in values.items() if value}
            self._found.relate((base, head or source), (base, tail or token), name, extra)
