"""Where two sides differ on relations and attributes."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from bingli.annotation.detail_scoring import (
    attribute_details,
    attribute_names,
    detail_figures,
    relation_details,
)
from bingli.annotation.language import _
from bingli.core.analysis.cases import DETAIL_KIND_NAMES, Case, Figure, Pair, Sheet, counted


def detail_cases(pairs: Sequence[Pair], names: Collection[str] | None = None) -> list[Case]:
    """Every relation, and every attribute in `names`, which by default are those of the gold."""
    labellings = [(pair.gold.labelling, pair.predicted.labelling) for pair in pairs]
    if names is None:
        names = attribute_names([gold for gold, _predicted in labellings])
    return [
        Case(
            pair,
            each.kind,
            each.span if each.gold else None,
            each.span if each.predicted else None,
            each,
        )
        for pair, sides in zip(pairs, labellings, strict=True)
        for each in (*relation_details(*sides), *attribute_details(*sides, names))
    ]


def by_name(cases: Sequence[Case]) -> dict[str, list[Case]]:
    """Group the cases, errors first, under "→dose" for a relation or "side" for an attribute."""
    groups: defaultdict[str, list[Case]] = defaultdict(list)
    for case in sorted(cases, key=lambda case: case.kind == "correct"):
        if case.detail:
            groups[f"→{case.detail.name}" if case.detail.tail else case.detail.name].append(case)
    return dict(sorted(groups.items()))


def figures_of(cases: Sequence[Case]) -> dict[str, float]:
    return detail_figures([case.detail for case in cases if case.detail])


def details_sheet(cases: Sequence[Case]) -> Sheet:
    groups = by_name(cases)
    relations = [case for title, some in groups.items() if title[0] == "→" for case in some]
    if len({title for title in groups if title[0] == "→"}) > 1:
        groups[_("All relations")] = sorted(relations, key=lambda case: case.kind == "correct")
    kinds, rows = ("correct", "spurious", "missed", "value"), []
    for title, some in groups.items():
        figures = figures_of(some)
        scores = (Figure(float(figures[key]), some) for key in ("precision", "recall", "f1"))
        counts = (counted([case for case in some if case.kind == kind]) for kind in kinds)
        rows.append([Figure(title, some), *scores, *counts])
    columns = [_("Relation or attribute"), _("Precision"), _("Recall"), _("F1")]
    return Sheet(
        _("Relations and attributes"),
        [*columns, *(_(DETAIL_KIND_NAMES[kind]) for kind in kinds)],
        rows,
        [_("A relation or an attribute is right only if its spans are right too.")],
    )
