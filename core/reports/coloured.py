"""A note in a cell, with its entities in their colours."""

from collections.abc import Sequence
from dataclasses import dataclass

Style = tuple[str, bool]
"""#rrggbb, and whether it is struck through."""


@dataclass(frozen=True, eq=False)
class Coloured:
    """A text with some ranges in colour."""

    text: str
    marks: Sequence[tuple[int, int, str, bool]]
    """Each mark's start, end, colour and strike-through. Marks are sorted and never overlap."""

    def part(self, start: int, end: int) -> "Coloured":
        marks = [
            (max(first, start) - start, min(last, end) - start, colour, struck)
            for first, last, colour, struck in self.marks
            if first < end and last > start
        ]
        return Coloured(self.text[start:end], marks)

    def runs(self) -> list[tuple[str, Style | None]]:
        """Split the text into styled runs. Blank runs are merged, as Excel mishandles them."""
        pieces: list[tuple[str, Style | None]] = []
        position = 0
        for start, end, colour, struck in self.marks:
            pieces += (self.text[position:start], None), (self.text[start:end], (colour, struck))
            position = end
        pieces.append((self.text[position:], None))
        runs = pieces[:1]
        for piece in pieces[1:]:
            text, style = runs[-1]
            if not text.strip():
                runs[-1] = text + piece[0], piece[1]
            elif not piece[0].strip():
                runs[-1] = text + piece[0], style
            else:
                runs.append(piece)
        return runs
