"""Identifiers in a note: by the table's own columns, by their form, and by a small BERT."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from hashlib import sha256

from bingli.annotation.language import N_
from bingli.annotation.records import Record
from bingli.annotation.spans import Span
from bingli.annotation.text import fold
from bingli.assets import ASSETS
from bingli.core.models.bert.folder import open_tagger
from bingli.core.models.bert.tagger import Tagger
from bingli.core.models.extractor import Device
from bingli.core.models.folders.card import read_card
from bingli.core.privacy.columns import column_kind
from bingli.core.terminology.dictionary import ScannedText
from bingli.core.terminology.rules import rules

KINDS = {
    "name": N_("name"),
    "card": N_("identity card"),
    "phone": N_("telephone"),
    "number": N_("hospital number"),
    "address": N_("address"),
    "other": N_("other"),
}
MODEL_FOLDER = ASSETS / "masker"
SOMEWHERE, THROUGHOUT = 0.6, 0.15
"""How likely one character of an identifier must be, and how likely its others."""
SURE = 0.98
"""Only then does a name prevail over a medical term that it touches."""
_NOBODY = re.compile("不详|未知|本人|患者|家属|[父母]亲|配偶|暂无|none|null")

_remembered: dict[bytes, list[Span]] = {}
"""What a review found is needed again by the import. It holds offsets, and no text."""


def _filled(pattern: str) -> str:
    return re.sub(r"{([a-z]+)}", lambda part: rules("identifiers")["parts"][part[1]], pattern)


@cache
def _forms() -> list[tuple[str, re.Pattern[str]]]:
    data = rules("identifiers")
    return [
        (kind, re.compile(_filled(pattern)))
        for kind, patterns in data["forms"].items()
        for pattern in patterns
    ]


@cache
def _model() -> Tagger:
    return open_tagger(MODEL_FOLDER, read_card(MODEL_FOLDER), Device.CPU)


def _read(text: str) -> list[Span]:
    if not re.search("[一-鿿]|[A-Za-z]{2} [A-Za-z]", text):
        return []
    if (key := sha256(text.encode()).digest()) not in _remembered:
        terms = ScannedText(text).terms
        found, folded = _model().covering(text, THROUGHOUT), fold(text)
        _remembered[key] = [span for span in found if _is_believed(span, folded, terms)]
    return _remembered[key]


def _is_believed(span: Span, folded: str, terms: list[Span]) -> bool:
    overlap, sureness = max(map(span.overlap, terms), default=0), span.confidence or 0
    if span.length < 2 or overlap == span.length or sureness < (SURE if overlap else SOMEWHERE):
        return False
    pattern = rules("identifiers")["innocent"].get(span.type, "(?!)")
    return not re.match(
        _filled(pattern), folded[span.start : span.end] + "|" + folded[span.end :][:8]
    )


def identifiers(record: Record, also: Iterable[str] = ()) -> list[Span]:
    """In order and apart. What is found once is found wherever it occurs."""
    folded = fold(record.text)
    found = [Span(*hit.span(1), kind) for kind, form in _forms() for hit in form.finditer(folded)]
    found = _joined([*found, *_read(record.text)])
    strings = {folded[span.start : span.end]: span.type for span in found if span.length > 2}
    strings |= dict(_from_columns(record)) | {fold(text): "other" for text in also if text}
    for text, kind in strings.items():
        # 0012 is not in 1.0012, and a name may be typed with spaces in it.
        body = r"\s*".join(map(re.escape, text)) if kind == "name" else re.escape(text)
        before, after = (r"(?<![\d.])", r"(?!\.?\d)") if text.isascii() else ("", "")
        found += [Span(*hit.span(), kind) for hit in re.finditer(before + body + after, folded)]
    return _joined(found)


def _from_columns(record: Record) -> Iterator[tuple[str, str]]:
    for name, value in {**record.extra, **record.meta}.items():
        if (kind := column_kind(name, record.source)) and isinstance(value, str | int):
            parts = re.split(r"[、,;/]", fold(str(value))) if kind == "name" else [fold(str(value))]
            for part in ("".join(each.split()) for each in parts):
                # A short number could as well be a value.
                if len(part) >= (4 if part.isascii() else 2) and not _NOBODY.fullmatch(part):
                    yield part, kind


def _joined(spans: list[Span]) -> list[Span]:
    joined: list[Span] = []
    for span in sorted(dict.fromkeys(spans), key=lambda span: (span.start, -span.end)):
        if joined and span.start < joined[-1].end:
            joined[-1] = Span(joined[-1].start, max(span.end, joined[-1].end), joined[-1].type)
        else:
            joined.append(span)
    return joined
