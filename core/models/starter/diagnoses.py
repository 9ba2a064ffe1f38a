"""Widens the starter's diseases to take in their grade or 术后, as in 高血压3级.

The patterns are in `assets/rules/diagnoses.toml`.
"""

from collections.abc import Iterator
from dataclasses import replace

from bingli.annotation.spans import Span
from bingli.core.terminology.diagnoses import PATTERNS


def whole_diagnoses(folded: str, spans: list[Span]) -> Iterator[Span]:
    """Yield the spans, which must be in order, with each diagnosis as a doctor would list it.

    A disease takes the grade, stage or 术后 that follows it. 腹痛待查 and 胸腔积液 are diseases.
    """
    endings = {"Dis": PATTERNS.ending, "Sym": PATTERNS.cause_unknown}
    limits = [*(span.start for span in spans[1:]), len(folded)]
    for span, limit in zip(spans, limits, strict=False):
        ending = endings[span.type].match(folded, span.end) if span.type in endings else None
        if ending and ending.end() <= limit:
            yield replace(span, end=ending.end(), type="Dis")
        elif span.type == "Abn" and PATTERNS.named_condition.search(folded, span.start, span.end):
            yield replace(span, type="Dis")
        else:
            yield span
