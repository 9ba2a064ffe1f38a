"""A note in a cell, with its entities in their colours."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.styles import Color


@dataclass(frozen=True)
class Coloured:
    text: str
    marks: Sequence[tuple[int, int, str, bool]]
    """In order and apart: a start, an end, #rrggbb, and whether it is struck through."""

    def part(self, start: int, end: int) -> "Coloured":
        marks = [
            (max(first, start) - start, min(last, end) - start, colour, struck)
            for first, last, colour, struck in self.marks
            if first < end and last > start
        ]
        return Coloured(self.text[start:end], marks)

    def rich(self, escaped: Callable[[str], str]) -> CellRichText | str:
        """Excel offers to repair an empty run, and loses one that is only whitespace."""
        runs: list[tuple[str, InlineFont | None]] = []

        def add(text: str, font: InlineFont | None) -> None:
            if runs and not (text.strip() and runs[-1][0].strip()):
                runs[-1] = runs[-1][0] + text, runs[-1][1] if runs[-1][0].strip() else font
            else:
                runs.append((text, font))

        position = 0
        for start, end, colour, struck in self.marks:
            add(self.text[position:start], None)
            add(self.text[start:end], _font(colour, struck))
            position = end
        add(self.text[position:], None)
        if not any(font for _text, font in runs) or not self.text.strip():
            return escaped(self.text)
        return CellRichText(
            [TextBlock(font, escaped(text)) if font else escaped(text) for text, font in runs]
        )


@cache
def _font(colour: str, struck: bool) -> InlineFont:
    dark = "".join(f"{round(part * 0.8):02X}" for part in bytes.fromhex(colour[1:]))
    return InlineFont(
        rFont="Calibri", sz=11, b=True, color=Color(f"FF{dark}"), strike=struck or None
    )
