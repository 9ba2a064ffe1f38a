"""How far two annotators agree: span F1, and Cohen's kappa over characters."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from bingli.annotation.detail_scoring import attribute_names, score_details
from bingli.annotation.language import _
from bingli.annotation.records import Record
from bingli.annotation.schema import Schema
from bingli.annotation.scoring import score
from bingli.annotation.spans import outermost
from bingli.core.analysis.cases import Figure, Pair, Sheet
from bingli.core.analysis.details import by_name, detail_cases, figures_of


def _types_by_character(record: Record) -> list[str]:
    types = [""] * len(record.text)
    for span in outermost(record.spans or ()):
        types[span.start : span.end] = [span.type] * span.length
    return types


def _kappa(table: Counter[tuple[str, str]], only: str | None = None) -> float | None:
    """With `only`, of that type against all else. None where both used one class throughout."""
    total, same = table.total(), 0
    margins: tuple[Counter[object], Counter[object]] = Counter(), Counter()
    for (first, second), count in table.items():
        classes = (first == only, second == only) if only else (first, second)
        if classes[0] == classes[1]:
            same += count
        for margin, its_class in zip(margins, classes, strict=True):
            margin[its_class] += count
    chance = sum(count * margins[1][name] for name, count in margins[0].items())
    return round((same * total - chance) / (total**2 - chance), 4) if total**2 > chance else None


def agreement(pairs: Sequence[Pair]) -> dict[str, Any]:
    """`scoring.score`, with "kappa" for all types and for each, and the same for details."""
    table: Counter[tuple[str, str]] = Counter()
    for pair in pairs:
        table.update(zip(*map(_types_by_character, (pair.gold, pair.predicted)), strict=True))
    figures = score((pair.gold.spans or (), pair.predicted.spans or ()) for pair in pairs)
    types = {name: each | {"kappa": _kappa(table, name)} for name, each in figures["types"].items()}
    details = score_details(
        [(p.gold.labelling, p.predicted.labelling) for p in pairs], _attributes(pairs)
    )
    for name, each in details["attributes"]["types"].items():
        each["kappa"] = _attribute_kappa(pairs, name)
    return figures | {"kappa": _kappa(table), "types": types} | details


def _attributes(pairs: Sequence[Pair]) -> set[str]:
    return attribute_names([record.labelling for p in pairs for record in (p.gold, p.predicted)])


def _attribute_kappa(pairs: Sequence[Pair], name: str) -> float | None:
    """Over the spans that both have, of the types that have this attribute."""
    blank = "present" if name == "assertion" else ""
    shared = []
    for pair in pairs:
        theirs = {span: span for span in pair.predicted.spans or ()}
        shared += [(span, theirs[span]) for span in pair.gold.spans or () if span in theirs]
    types = {span.type for both in shared for span in both if name in span.all_attributes}
    return _kappa(
        Counter(
            (first.all_attributes.get(name, blank), second.all_attributes.get(name, blank))
            for first, second in shared
            if first.type in types
        )
    )


def agreement_sheet(compared: Sequence[tuple[str, str, Sequence[Pair]]], schema: Schema) -> Sheet:
    overall: list[list[Figure]] = []
    by_type: list[list[Figure]] = []
    for first, second, pairs in compared:
        figures = agreement(pairs)
        differing = [case for pair in pairs for case in pair.cases if case.kind != "correct"]
        for name, each in [(None, figures), *figures["types"].items()]:
            cases = [c for c in differing if name in (None, *(span.type for span in c.spans))]
            label = schema.with_types([name])[name].label if name else _("All types")
            kappa = "" if each["kappa"] is None else f"{each['kappa']:.3f}"
            values = (first, second, label, len(pairs), each["f1"], kappa, len(cases))
            (by_type if name else overall).append([Figure(value, cases) for value in values])
        for title, cases in by_name(detail_cases(pairs, _attributes(pairs))).items():
            value = figures["attributes"]["types"].get(title, {}).get("kappa")
            differing = [case for case in cases if case.kind != "correct"]
            f1, kappa = figures_of(cases)["f1"], "" if value is None else f"{value:.3f}"
            values = (first, second, title, len(pairs), f1, kappa, len(differing))
            by_type.append([Figure(value, differing) for value in values])
    columns = [
        "A",
        "B",
        _("Entity type"),
        _("Records"),
        _("F1"),
        _("Kappa"),
        _("Differences"),
    ]
    return Sheet(
        _("Agreement"),
        columns,
        [*overall, *by_type],
        [
            _("On the records that both have finished."),
            _(
                "Kappa is over characters for entity types, and over the spans that both have for "
                "an attribute."
            ),
        ],
    )
