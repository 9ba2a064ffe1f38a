"""Codes and ranges of codes, as a study protocol writes them: I20–I25, C18, 36.0."""

import re
import unicodedata
from dataclasses import dataclass

from bingli.annotation.language import _
from bingli.annotation.problems import Problem

# ICD-10 (I21.0), its morphology codes (M8140/3), ATC (L01BC06) and ICD-9-CM-3 (36.06).
_CODE = r"[A-Z]?\d[\dA-Z]*(?:\.[\dX][\dA-Z]*)?(?:/\d)?"
# A protocol may write "all codes under I21" as I21.-, I21.x or I21*.
_ANY_ENDING = re.compile(r"\.[-X*%]+(?![\dA-Z])|[*%†]")
_DASH = re.compile(r"\s*[-‐‑–—―−~〜至到]+\s*")
_SEPARATOR = re.compile(r"[\s,;、|+]+")
_MORPHOLOGY = re.compile(r"M?[89]\d{3,5}/\d|M[89]\d{3}")


def is_morphology(code: str) -> bool:
    """Whether it codes a tumour's tissue type, as M8140/3 does. M81.4 is a disease."""
    return bool(_MORPHOLOGY.fullmatch(code))


def _upper(text: str) -> str:
    return unicodedata.normalize("NFKC", text).upper()


def _key(code: str) -> str:
    """The code without its dot, so that a code begins with the keys of the codes above it."""
    if is_morphology(code):
        return "/" + code.removeprefix("M")[:4]
    category, _dot, rest = code.partition(".")
    # Excel saves the operation 01.24 as the number 1.24.
    return category.zfill(2) + rest


@dataclass(frozen=True)
class CodeRanges:
    """A set of codes, which holds each code that was named and every code under it.

    `"I21.001" in CodeRanges.parse("I20–I25, C18")` is true. A value with several codes, such as
    E11.401+G63.2* or "C18.2; M8140/3", is in the set when any of them is.
    """

    bounds: tuple[tuple[str, str], ...]

    @classmethod
    def parse(cls, text: str) -> "CodeRanges":
        """Raise `Problem` if any part of the text is neither a code nor a range."""
        cleaned = _DASH.sub("-", _ANY_ENDING.sub("", _upper(text)))
        return cls(tuple(_bounds(part) for part in _SEPARATOR.split(cleaned) if part))

    def __bool__(self) -> bool:
        return bool(self.bounds)

    def __contains__(self, codes: str | None) -> bool:
        keys = [_key(code) for code in re.findall(_CODE, _upper(codes or ""))]
        return any(
            low <= key.ljust(len(low), "0") and key[: len(high)] <= high
            for key in keys
            for low, high in self.bounds
            if _system(key) == _system(low)
        )


def _system(key: str) -> str:
    if key.startswith("/"):
        return "morphology"
    return "operations" if key[0].isdigit() else "diseases"


def _bounds(part: str) -> tuple[str, str]:
    found = re.fullmatch(f"({_CODE})(?:-({_CODE}))?", part)
    if found:
        first, last = found[1], found[2] or found[1]
        if first[0].isalpha() and last[0].isdigit():
            last = first[0] + last  # I20-25
        low, high = _key(first), _key(last)
        if _system(low) == _system(high) and low[: len(high)] <= high and len(first) > 1:
            return low, high
    raise Problem(
        _("“{text}” is not a code or a range of codes, such as C18 or I20-I25.", text=part)
    )
