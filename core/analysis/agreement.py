"""How far two annotators agree: span F1, and Cohen's kappa over characters."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from bingli.annotation.language import _
from bingli.annotation.records import Record
from bingli.annotation.schema import Schema
from bingli.annotation.scoring import score
from bingli.annotation.spans import outermost
from bingli.core.analysis.cases import Figure, Pair, Sheet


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
        same += count * (classes[0] == classes[1])
        for margin, its_class in zip(margins, classes, strict=True):
            margin[its_class] += count
    chance = sum(count * margins[1][name] for name, count in margins[0].items())
    return round((same * total - chance) / (total**2 - chance), 4) if total**2 > chance else None


def agreement(pairs: Sequence[Pair]) -> dict[str, Any]:
    """`scoring.score`, with "kappa" for all types and for each."""
    table: Counter[tuple[str, str]] = Counter()
    for pair in pairs:
        table.update(zip(*map(_types_by_character, (pair.gold, pair.predicted)), strict=True))
    figures = score((pair.gold.spans or (), pair.predicted.spans or ()) for pair in pairs)
    types = {name: each | {"kappa": _kappa(table, name)} for name, each in figures["types"].items()}
    return figures | {"kappa": _kappa(table), "types": types}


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
    columns = [
        "A",
        "B",
        _("Entity type"),
        _("Records"),
        _("Span F1"),
        _("Character kappa"),
        _("Differences"),
    ]
    return Sheet(
        _("Agreement"),
        columns,
        [*overall, *by_type],
        [_("On the records that both have finished.")],
    )
