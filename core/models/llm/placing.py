"""From an answer's strings back to offsets."""

import re

from bingli.annotation.spans import Span
from bingli.annotation.text import fold
from bingli.core.models.llm.dialogue import Listed


def place(text: str, listed: Listed, *, nested: bool) -> tuple[list[Span], int]:
    """Every occurrence of each string, and how many strings have none.

    Unless entities nest, the longest go first, and the 胃 in 胃癌 is no occurrence of 胃.
    """
    spans: list[Span] = []
    unplaced, folded = len(listed.get("", ())), fold(text)
    said = dict.fromkeys(
        (kind, each) for kind, strings in listed.items() if kind for each in strings
    )
    for kind, mention in sorted(said, key=lambda pair: -len(pair[1])):
        hits = [*re.finditer(re.escape(mention), text)] or re.finditer(
            re.escape(fold(mention)), folded
        )
        found = [Span(*hit.span(), kind) for hit in hits]
        unplaced += not found
        spans += [span for span in found if nested or not any(map(span.overlap, spans))]
    return sorted(set(spans)), unplaced
