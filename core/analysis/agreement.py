"""How far two annotators agree on spans, attributes, relations and record labels."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from bingli.annotation.definitions import ASSERTION_TYPE
from bingli.annotation.detail_scoring import attribute_names, score_details
from bingli.annotation.language import _
from bingli.annotation.records import Record
from bingli.annotation.schema import Schema
from bingli.annotation.scoring import Counts, score
from bingli.annotation.spans import outermost
from bingli.core.analysis.cases import Case, Figure, Pair, Sheet
from bingli.core.analysis.details import by_name, detail_cases, figures_of


def _types_by_character(record: Record) -> list[str]:
    types = [""] * len(record.text)
    for span in outermost(record.spans or ()):
        types[span.start : span.end] = [span.type] * span.length
    return types


def _kappa(table: Counter[tuple[str, str]], only: str | None = None) -> float | None:
    """Cohen's kappa, or None if both sides used a single class throughout.

    With `only`, it compares that type with all the other classes together.
    """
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
    """The figures of `scoring.score`, plus kappa, and the same for details and record labels."""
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
    labels = {name: _label_figures(pairs, name) for name in _label_names(pairs)}
    return figures | {"kappa": _kappa(table), "types": types} | details | {"labels": labels}


def _label_names(pairs: Sequence[Pair]) -> list[str]:
    return sorted({name for pair in pairs for name in (*pair.gold.labels, *pair.predicted.labels)})


def _label_values(pair: Pair, name: str) -> tuple[str, str]:
    return pair.gold.labels.get(name, ""), pair.predicted.labels.get(name, "")


def _label_figures(pairs: Sequence[Pair], name: str) -> dict[str, Any]:
    values = [_label_values(pair, name) for pair in pairs]
    counts = Counts(
        correct=sum(bool(first) and first == second for first, second in values),
        gold=sum(bool(first) for first, _second in values),
        predicted=sum(bool(second) for _first, second in values),
    )
    return counts.figures() | {"kappa": _kappa(Counter(values))}


def _attributes(pairs: Sequence[Pair]) -> set[str]:
    return attribute_names([record.labelling for p in pairs for record in (p.gold, p.predicted)])


def _attribute_kappa(pairs: Sequence[Pair], name: str) -> float | None:
    """One attribute's kappa, over the spans that both have and whose type uses it."""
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


def _rows(
    pairs: Sequence[Pair], schema: Schema
) -> Iterator[tuple[str, Mapping[str, Any], list[Case]]]:
    """Each row's title, figures and differences. The first row is for all entity types."""
    figures = agreement(pairs)
    differing = [case for pair in pairs for case in pair.cases if case.kind != "correct"]
    yield _("All types"), figures, differing
    for name, each in figures["types"].items():
        cases = [case for case in differing if any(span.type == name for span in case.spans)]
        yield schema.with_types([name])[name].label, each, cases
    for title, cases in by_name(detail_cases(pairs, _attributes(pairs))).items():
        each = figures["attributes"]["types"].get(title) or figures_of(cases)
        shown = ASSERTION_TYPE.label if title == ASSERTION_TYPE.name else title
        yield shown, each, [case for case in cases if case.kind != "correct"]
    for name, each in figures["labels"].items():
        unequal = (pair for pair in pairs if len(set(_label_values(pair, name))) > 1)
        cases = [Case(pair, "value", None, None, label=name) for pair in unequal]
        yield _("Record label: {name}", name=name), each, cases


def agreement_sheet(compared: Sequence[tuple[str, str, Sequence[Pair]]], schema: Schema) -> Sheet:
    """The agreement table. The overall row of each pair of annotators comes first."""
    overall: list[list[Figure]] = []
    others: list[list[Figure]] = []
    for first, second, pairs in compared:
        rows = []
        for title, figures, cases in _rows(pairs, schema):
            kappa = "" if figures.get("kappa") is None else f"{figures['kappa']:.3f}"
            values = (first, second, title, len(pairs), figures["f1"], kappa, len(cases))
            rows.append([Figure(value, cases) for value in values])
        overall.append(rows[0])
        others += rows[1:]
    columns = ["A", "B", _("Labels compared"), _("Records"), _("F1"), _("Kappa"), _("Differences")]
    notes = [
        _("On the records that both have finished."),
        _("A relation or an attribute is right only if its spans are right too."),
        _(
            "Kappa is over characters for entity types, and over the spans that both have for "
            "an attribute."
        ),
    ]
    return Sheet(_("Agreement"), columns, [*overall, *others], notes)


def differences(sheet: Sheet) -> Iterator[tuple[str, str, Case]]:
    """List each difference in an `agreement_sheet` once, with the names of its two sides."""
    listed = ((str(row[0]), str(row[1]), case) for row in sheet.rows for case in row[0].cases)
    return iter(dict.fromkeys(listed))
