"""Cutting a note into pieces that fit the encoder."""

import re
from bisect import bisect_right
from dataclasses import dataclass

from bingli.annotation.text import sentence_edges


@dataclass(frozen=True, slots=True)
class Piece:
    """A part of a note. The model reads start:end, and only own_start:own_end is predicted.

    The own ranges of a note's pieces follow one another with no gap or overlap.
    """

    start: int
    end: int
    own_start: int
    own_end: int

    @property
    def owned(self) -> slice:
        """The owned range, counted from the piece's own start."""
        return slice(self.own_start - self.start, self.own_end - self.start)


def cut(text: str, limit: int, *, at_commas: bool = False) -> list[Piece]:
    """Cut a text into pieces of as many whole sentences as fit in `limit` characters.

    A longer sentence is cut into overlapping windows.
    """
    edges = sentence_edges(text)
    if at_commas:
        edges = sorted({*edges, *(comma.end() for comma in re.finditer(r"，|,(?!\d)", text))})
    margin = limit // 8
    pieces: list[Piece] = []
    start = own_start = 0
    while own_start < len(text):
        edge = edges[bisect_right(edges, start + limit) - 1]
        if edge > own_start:
            pieces.append(Piece(start, edge, own_start, edge))
            start = own_start = edge
        else:
            end = start + limit
            pieces.append(Piece(start, end, own_start, end - margin))
            start, own_start = end - 2 * margin, end - margin
    return pieces
