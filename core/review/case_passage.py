"""The sentence of one case, with what each of the two sides says there."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from bingli.annotation.labelling import Link
from bingli.annotation.spans import Span
from bingli.annotation.text import Sentences
from bingli.core.analysis.cases import Case


@dataclass(frozen=True)
class CasePassage:
    """The text and labels to show for a case. Labels that only the second side has are dashed."""

    text: str
    spans: list[Span] = field(default_factory=list)
    only_second: frozenset[Span] = frozenset()
    links: list[Link] = field(default_factory=list)
    second_links: list[Link] = field(default_factory=list)
    captions: Mapping[Span | Link, str] = field(default_factory=dict)


def case_passage(case: Case, sides: tuple[str, str]) -> CasePassage:
    """A label of the whole record has no sentence, so it gets the whole note."""
    pair, own, detail = case.pair, case.spans, case.detail
    if not own:
        return CasePassage(pair.gold.text)
    start, end = Sentences(pair.gold.text).extent(min(own).start, max(span.end for span in own))

    def moved(span: Span) -> Span:
        return Span(span.start - start, span.end - start, span.type)

    def whose(*has_it: bool) -> str:
        return " " + " + ".join(name for name, has in zip(sides, has_it, strict=True) if has)

    # Include each side's overlapping spans, so that a wrong type is visible too.
    first, second = (
        {
            moved(span)
            for span in {*(record.spans or ()), *filter(None, [its])}
            if start <= span.start and span.end <= end and any(map(span.overlap, own))
        }
        for record, its in ((pair.gold, case.gold), (pair.predicted, case.predicted))
    )
    spans = sorted(first | second)
    captions: dict[Span | Link, str] = {s: whose(s in first, s in second) for s in spans}
    shown = CasePassage(
        pair.gold.text[start:end], spans, frozenset(second - first), [], [], captions
    )
    if detail and detail.tail:
        link = Link(moved(detail.span), moved(detail.tail), detail.name)
        captions[link] = whose(bool(detail.gold), bool(detail.predicted))
        (shown.links if detail.gold else shown.second_links).append(link)
    elif detail:
        values = zip(sides, (detail.gold, detail.predicted), strict=True)
        captions[moved(detail.span)] = " " + " ".join(f"{who}: {v or '–'}" for who, v in values)
    return shown
