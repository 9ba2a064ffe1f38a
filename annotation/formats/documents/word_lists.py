"""The bullets of Word's lists, which forms use as tick boxes.

A bullet is not in its paragraph's text. The paragraph, or its style, names a list and a level.
"""

from collections.abc import Sequence
from typing import Any

from bingli.annotation.formats.documents import symbols

_DEEPEST_STYLE = 20
"""Limits the chain of styles, since in a damaged file a style may be based on itself."""


def attribute(element: Any, name: str) -> str:
    """The value of an attribute in any namespace, or "" if it or the element is missing."""
    pairs = () if element is None else element.items()
    return next((value for key, value in pairs if key.rpartition("}")[2] == name), "")


class Bullets:
    """Knows which paragraphs of one document have a box or a tick as their bullet."""

    def __init__(self, roots: Sequence[Any]) -> None:
        """`roots` hold the document's definitions of lists and styles."""

        def by_id(tag: str, key: str) -> dict[str, Any]:
            return {attribute(e, key): e for root in roots for e in root.iter(f"{{*}}{tag}")}

        self._styles = by_id("style", "styleId")
        templates = by_id("abstractNum", "abstractNumId")
        self._boxes: dict[tuple[str, str], str] = {}
        for list_id, numbering in by_id("num", "numId").items():
            template = templates.get(_value(numbering, "{*}abstractNumId"))
            inherited = [] if template is None else template.findall("{*}lvl")
            for level in [*inherited, *numbering.findall("{*}lvlOverride/{*}lvl")]:
                self._boxes[list_id, attribute(level, "ilvl")] = _box(level)

    def box(self, paragraph: Any) -> str:
        """The paragraph's bullet if that is a box or a tick, and otherwise nothing."""
        list_id = level = ""
        holder, style = paragraph, _value(paragraph, "{*}pPr/{*}pStyle")
        for _depth in range(_DEEPEST_STYLE):
            list_id = list_id or _value(holder, "{*}pPr/{*}numPr/{*}numId")
            level = level or _value(holder, "{*}pPr/{*}numPr/{*}ilvl")
            if list_id or (holder := self._styles.get(style)) is None:
                break
            style = _value(holder, "{*}basedOn")
        return self._boxes.get((list_id, level or "0"), "")


def _value(element: Any, path: str) -> str:
    return attribute(element.find(path), "val")


def _box(level: Any) -> str:
    fonts = level.find("{*}rPr/{*}rFonts")
    font = attribute(fonts, "ascii") or attribute(fonts, "hAnsi")
    return symbols.bullet_box(symbols.in_font(_value(level, "{*}lvlText"), font))
