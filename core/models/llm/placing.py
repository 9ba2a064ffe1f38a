"""Finds the offsets of the strings that an answer lists."""

import re

from bingli.annotation.spans import Span
from bingli.annotation.text import fold
from bingli.core.models.llm.dialogue import Listed


def place(text: str, listed: Listed, *, nested: bool) -> tuple[list[Span], int]:
    """Return a span for every occurrence of each string, and the number of strings not found.

    Unless entities nest, longer strings are placed first, so the 胃 in 胃癌 does not count as 胃.
    """
    spans: list[Span] = []
    unplaced, folded = len(listed.get("", ())), fold(text)
    mentions = dict.fromkeys(
        (kind, each) for kind, strings in listed.items() if kind for each in strings
    )
    for kind, mention in sorted(mentions, key=lambda pair: -len(pair[1])):
        hits = [*re.finditer(re.escape(mention), text)] or re.finditer(
            re.escape(fold(mention)), folded
        )
        found = [Span(*hit.span(), kind) for hit in hits]
        if not found:
            unplaced += 1
        spans += [span for span in found if nested or not any(map(span.overlap, spans))]
    return sorted(set(spans)), unplaced
