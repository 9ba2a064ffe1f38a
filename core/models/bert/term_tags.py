"""The dictionary's matches as an input of the network.

A character's BIOES tag from the dictionary is packed into its token id, as `id + STEP * tag`. The
runtimes then pass a single list of numbers, whether or not a model uses the dictionary.
"""

from collections.abc import Iterable

from bingli.annotation.spans import Span
from bingli.core.models.bert.crf import tag_numbers

STEP = 2**20
"""More than any vocabulary's size."""
TERM_TYPES = ("Abn", "Dis", "Med", "Sym", "Test", "Tre")
"""Saved models depend on this order."""
TAGS = 1 + 4 * len(TERM_TYPES)


def tag_offsets(length: int, terms: Iterable[Span]) -> list[int]:
    """Return what to add to the token id of each character of a text with these terms."""
    offsets: list[int] = (tag_numbers(length, terms, TERM_TYPES) * STEP).tolist()
    return offsets


def with_tags(ids: list[int], offsets: list[int]) -> list[int]:
    """Add the offsets to the ids between a piece's first and last token."""
    tagged = (id_ + offset for id_, offset in zip(ids[1:-1], offsets, strict=True))
    return [ids[0], *tagged, ids[-1]]
