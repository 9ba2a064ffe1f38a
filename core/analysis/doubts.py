"""Finds gold labels that are probably wrong. Each case's prediction is the proposed label."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from ahocorasick_rs import AhoCorasick, MatchKind

from bingli.annotation.language import _
from bingli.annotation.schema import Schema
from bingli.annotation.spans import Span
from bingli.core.analysis.cases import KIND_NAMES, Case, Figure, Pair, Sheet, counted
from bingli.core.analysis.errors import grouped

HIGH_CONFIDENCE = 0.9


def inconsistent(pairs: Sequence[Pair], schema: Schema) -> Sheet:
    """List strings that usually have one label, but elsewhere have another or none."""
    uses: defaultdict[str, defaultdict[str, list[tuple[Pair, Span]]]]
    uses = defaultdict(lambda: defaultdict(list))
    for pair in pairs:
        for span in pair.gold.spans or ():
            uses[pair.gold.mention(span)][span.type].append((pair, span))
    strings = [text for text in uses if len(text) > 1]
    finder = AhoCorasick(strings, MatchKind.LeftmostLongest)
    for pair in pairs:
        taken = {at for span in pair.gold.spans or () for at in range(span.start, span.end)}
        for number, start, end in finder.find_matches_as_indexes(pair.gold.text):
            if taken.isdisjoint(range(start, end)):
                uses[strings[number]][""].append((pair, Span(start, end, "")))
    ranked = []
    for text, ways in uses.items():
        usual = max(ways, key=lambda name: (len(ways[name]), bool(name)))
        if exceptions := [
            Case(
                pair,
                _error_kind(name, usual),
                span if name else None,
                Span(span.start, span.end, usual) if usual else None,
            )
            for name, places in ways.items()
            if name != usual
            for pair, span in places
        ]:
            label = schema.with_types([usual])[usual].label if usual else _("not labelled")
            same = [Case(p, "correct", s, s) for p, s in ways[usual] if usual]
            row = [
                Figure(text, exceptions),
                counted(exceptions),
                Figure(label, exceptions),
                Figure(len(ways[usual]), same),
            ]
            ranked.append((-len(ways[usual]) / len(exceptions), text, row))
    columns = [_("Entity"), _("Exceptions"), _("Usually"), _("Times")]
    note = _("Strings labelled in different ways in the gold, with the rarest exceptions first.")
    return Sheet(
        _("Inconsistent"),
        columns,
        [row for *_rank, row in sorted(ranked, key=lambda r: r[:2])],
        [note],
    )


def _error_kind(gold_type: str, proposed_type: str) -> str:
    """An empty type means that the string is not labelled."""
    if not gold_type:
        return "spurious"
    return "type" if proposed_type else "missed"


def disputed(pairs: Iterable[Pair]) -> Sheet:
    """List the confident predictions that differ from the gold."""
    cases = [
        case
        for pair in pairs
        for case in pair.cases
        if case.kind != "correct"
        and case.predicted
        and (case.predicted.confidence or 0) >= HIGH_CONFIDENCE
    ]
    groups = grouped(cases, lambda case: f"{case.kind} {case.text(case.predicted)}")
    rows = [
        [
            Figure(same[0].text(same[0].predicted), same),
            counted(same),
            Figure(_(KIND_NAMES[same[0].kind]), same),
        ]
        for same in sorted(groups.values(), key=len, reverse=True)
    ]
    note = _("Where the latest run differs from the gold with a confidence of 0.9 or more.")
    return Sheet(_("Disputed by a model"), [_("Predicted"), _("Times"), _("Error")], rows, [note])
