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


def with_terms(ids: list[int], terms: Iterable[Span]) -> list[int]:
    """Add the tags of a text's terms to the token ids of its characters."""
    tags = tag_numbers(len(ids), terms, TERM_TYPES)
    return [id_ + STEP * tag if tag else id_ for id_, tag in zip(ids, tags, strict=True)]
