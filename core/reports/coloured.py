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
    """In order and apart: a start, an end and a style."""

    def part(self, start: int, end: int) -> "Coloured":
        marks = [
            (max(first, start) - start, min(last, end) - start, colour, struck)
            for first, last, colour, struck in self.marks
            if first < end and last > start
        ]
        return Coloured(self.text[start:end], marks)

    def runs(self) -> list[tuple[str, Style | None]]:
        """Excel offers to repair an empty run, and loses one that is only whitespace."""
        runs: list[tuple[str, Style | None]] = []

        def add(text: str, style: Style | None) -> None:
            if runs and not (text.strip() and runs[-1][0].strip()):
                runs[-1] = runs[-1][0] + text, runs[-1][1] if runs[-1][0].strip() else style
            else:
                runs.append((text, style))

        position = 0
        for start, end, colour, struck in self.marks:
            add(self.text[position:start], None)
            add(self.text[start:end], (colour, struck))
            position = end
        add(self.text[position:], None)
        return runs
