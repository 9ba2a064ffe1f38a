"""WebAnno TSV 3, which INCEpTION writes too. A file is one record, with offsets in UTF-16 units."""

import re
from collections.abc import Iterator
from dataclasses import replace

from bingli.annotation.formats import limits, notes
from bingli.annotation.formats.file import File, line
from bingli.annotation.formats.labels import Malformed, checked, utf16_offsets, visible
from bingli.annotation.language import _
from bingli.annotation.records import Record
from bingli.annotation.spans import Span

_TOKEN = re.compile(r"\d+-\d+(?:\.\d+)?\t(\d{1,9})-(\d{1,9})\t([^\t]*)\t?(.*)")
# One of the labels that a cell stacks with |. The number joins the tokens of one span: 症状[1].
_LABEL = re.compile(r"((?:\\.|[^\\|\[])+)(?:\[(\d+)\])?")
_TYPE_FEATURES = ("value", "label", "type", "category")
_GRAMMAR_LAYERS = re.compile(r"\.(lexmorph|segmentation|syntax)\.")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "f": "\f", "b": "\b"}


def recognises(head: str) -> bool:
    return head.lstrip().startswith("#FORMAT=WebAnno TSV")


def read(file: File) -> Iterator[Record]:
    rows = re.split(r"\r\n?|\n", file.text())
    for record in notes.read(file, _text(file, rows)):
        spans = _spans(file, rows, record.text)
        kept = visible(record.text, spans, lambda cause: file.warn(file.describe(cause)))
        yield replace(record, spans=kept)


def _unescaped(text: str) -> str:
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), text)


def _text(file: File, rows: list[str]) -> str:
    """Each sentence at its offset. The file omits what lay between, so line ends fill the gaps."""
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


def _type_columns(rows: list[str]) -> dict[int, str]:
    """For each layer of entities, the column that holds the type, and the layer's own name."""
    columns, first = {}, 0
    for row in rows:
        if row.startswith("#T_SP="):
            layer, *features = row.removeprefix("#T_SP=").rstrip("|\t ").split("|")
            named = (at for at, name in enumerate(features) if name.lower() in _TYPE_FEATURES)
            if not _GRAMMAR_LAYERS.search(layer):
                columns[first + next(named, 0)] = layer.rpartition(".")[2]
            first += max(len(features), 1)
    return columns


def _spans(file: File, rows: list[str], text: str) -> list[Span]:
    columns = _type_columns(rows)
    places = {unit: at for at, unit in enumerate(utf16_offsets(text))}
    spans: dict[tuple[int, object], Span] = {}
    for number, row in enumerate(rows, 1):
        if not row.strip() or row.startswith("#"):
            continue
        try:
            token = _TOKEN.fullmatch(row)
            cells = [cell.strip() for cell in token[4].split("\t")] if token else []
            if not token or len(cells) <= max(columns, default=0):
                raise Malformed(_("expected a token's number, offsets, text and labels"))
            start, end = (places.get(int(unit), int(unit)) for unit in (token[1], token[2]))
            for column, layer in columns.items():
                for name, id_ in _LABEL.findall(cells[column]) if cells[column] != "_" else ():
                    span = Span(start, end, layer if name == "*" else _unescaped(name))
                    span = checked(text, span, _unescaped(token[3]))
                    earlier = spans.setdefault(key := (column, id_ or span), span)
                    spans[key] = replace(earlier, end=max(end, earlier.end))
        except Malformed as error:
            raise file.problem(str(error), line(number)) from error
    return list(spans.values())
