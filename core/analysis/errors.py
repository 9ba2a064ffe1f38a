"""The tables of an error analysis."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cache, cached_property, partial

from bingli.annotation.language import _
from bingli.annotation.schema import Schema
from bingli.annotation.scoring import ERROR_KINDS, Counts
from bingli.annotation.spans import Span
from bingli.annotation.text import natural
from bingli.core.analysis import bootstrap
from bingli.core.analysis.cases import KIND_NAMES, Case, Figure, Pair, Sheet, counted
from bingli.core.analysis.details import detail_cases, details_sheet
from bingli.core.privacy.columns import column_kind
from bingli.core.study.validation import wilson

Bucket = Callable[[Pair, Span], str]
MOST_STRINGS = 200
FEWEST_PATIENTS = 10
"""Resampling fewer patients than this gives intervals that are far too narrow."""
_LENGTHS = {1: "1", 2: "2", 4: "3–4", 8: "5–8", 16: "9–16"}


def grouped(cases: Iterable[Case], key: Callable[[Case], str]) -> defaultdict[str, list[Case]]:
    groups: defaultdict[str, list[Case]] = defaultdict(list)
    for case in cases:
        groups[key(case)].append(case)
    return groups


def _bucketed(cases: Iterable[Case], bucket: Bucket) -> dict[str, list[Case]]:
    """Group cases by bucket. If a case's two spans differ in bucket, the case is split in two."""
    groups: defaultdict[str, list[Case]] = defaultdict(list)
    for case in cases:
        first, *other = (bucket(case.pair, span) for span in case.spans)
        if other in ([], [first]):
            groups[first].append(case)
        else:
            groups[first].append(case._replace(predicted=None))
            groups[other[0]].append(case._replace(gold=None))
    return groups


class Analysis:
    """Compares predictions with the gold, and builds each table of the error analysis."""

    def __init__(self, pairs: Sequence[Pair], schema: Schema, seen: Collection[str] = ()) -> None:
        """`seen` holds the mentions in the model's training data, if they are known."""
        self.pairs, self._seen = pairs, seen
        self.cases = [case for pair in pairs for case in pair.cases]
        self._wrong = [case for case in self.cases if case.kind != "correct"]
        self._error_of_gold = {(case.pair, case.gold): case for case in self._wrong}
        self._error_of_prediction = {(case.pair, case.predicted): case for case in self._wrong}
        by_type = _bucketed(self.cases, lambda _pair, span: span.type)
        self.schema = schema.with_types(sorted(by_type))
        self._labels = {kind.name: kind.label for kind in self.schema.types if kind.name in by_type}
        self._by_type = [(label, by_type[name]) for name, label in self._labels.items()]

    def _rejoined(self, cases: Sequence[Case]) -> list[Case]:
        """Return the cases with the errors first, and with split cases made whole again."""
        whole = (
            self._error_of_gold[case.pair, case.gold]
            if case.gold
            else self._error_of_prediction[case.pair, case.predicted]
            for case in cases
            if case.kind != "correct"
        )
        return [*whole, *(case for case in cases if case.kind == "correct")]

    def scores(self) -> list[Sheet]:
        """Return two tables of scores: by exact match, and by overlap."""
        groups = [*self._by_type, (_("All types"), self.cases)]
        counts = bootstrap.resampled(
            [cases for _name, cases in groups], [p.owner for p in self.pairs]
        )
        names = (_("Precision"), _("Recall"), _("F1"))
        titles = [title for name in names for title in (name, _("{name} 95% CI", name=name))]
        note = _(
            "Intervals come from 1,000 resamplings of the patients, or else of the records. A type "
            "needs {count} patients to get one.",
            count=FEWEST_PATIENTS,
        )
        sheets, sides = [], [self._sides(cases) for _name, cases in groups]
        for overlap, title, about in (
            (False, _("Scores"), _("Start, end and type must all be right.")),
            (
                True,
                _("By overlap"),
                _("A prediction is right if it overlaps a gold span of its type."),
            ),
        ):
            rounds, rows = bootstrap.scores(counts, overlap=overlap), []
            for at, (name, _cases) in enumerate(groups):
                row = [Figure(name, sides[at][2])]
                for measure, cases in enumerate(sides[at]):
                    row += [Figure(float(rounds[0, at, measure]), cases)]
                    row += [Figure(_interval(rounds[:, at, measure], cases), cases)]
                rows.append([*row, counted(sides[at][1]), counted(sides[at][0])])
            columns = [_("Entity type"), *titles, _("Gold"), _("Predicted")]
            sheets.append(Sheet(title, columns, rows, [about, note]))
        return sheets

    def _sides(self, cases: Sequence[Case]) -> list[list[Case]]:
        """Return the cases that count towards precision, recall and F1."""
        predicted, gold = [c for c in cases if c.predicted], [c for c in cases if c.gold]
        return [self._rejoined(side) for side in (predicted, gold, cases)]

    def kinds(self) -> Sheet:
        by_type = grouped(self.cases, lambda case: case.spans[0].type)
        groups = [
            *((label, by_type[n]) for n, label in self._labels.items()),
            (_("All types"), self.cases),
        ]
        rows = []
        for name, cases in groups:
            by_kind = grouped(cases, lambda case: case.kind)
            rows.append([Figure(name, cases), *(counted(by_kind[kind]) for kind in KIND_NAMES)])
        total = max(len(self._wrong), 1)
        shares = (Figure(f"{len(each.cases) / total:.0%}", each.cases) for each in rows[-1][2:])
        rows.append([Figure(_("Share of errors")), Figure(""), *shares])
        note = _("An overlap with the wrong type counts as one spurious and one missed.")
        return Sheet(
            _("Kinds of error"), [_("Entity type"), *map(_, KIND_NAMES.values())], rows, [note]
        )

    @cached_property
    def detail_cases(self) -> list[Case]:
        return detail_cases(self.pairs)

    def details(self) -> Sheet:
        return details_sheet(self.detail_cases)

    def confusion(self) -> Sheet:
        def cell_of(case: Case) -> str:
            gold, predicted = (span.type if span else "" for span in (case.gold, case.predicted))
            return f"{gold}\n?" if case.kind == "boundary" else f"{gold}\n{predicted}"

        cells, rows = grouped(self.cases, cell_of), []
        for gold, label in (*self._labels.items(), ("", _(KIND_NAMES["spurious"]))):
            found = [cells[f"{gold}\n{predicted}"] for predicted in (*self._labels, "?", "")]
            total = max(sum(map(len, found)), 1)
            rows.append(
                [Figure(label), *(Figure(len(c), c, (len(c) / total) ** 0.5) for c in found)]
            )
        others = (_(KIND_NAMES[kind]) for kind in ("boundary", "missed"))
        note = _("A row is the gold type, and a column the predicted one.")
        return Sheet(_("Confusion"), [_("Gold"), *self._labels.values(), *others], rows, [note])

    def strings(self) -> Sheet:
        groups = grouped(self._wrong, lambda case: case.text(case.spans[0]))
        rows = []
        for text in sorted(groups, key=lambda text: -len(groups[text]))[:MOST_STRINGS]:
            by_kind = grouped(groups[text], lambda case: case.kind)
            counts = (counted(by_kind[kind]) for kind in ERROR_KINDS)
            rows.append([Figure(text, groups[text]), counted(groups[text]), *counts])
        kinds = (_(KIND_NAMES[kind]) for kind in ERROR_KINDS)
        return Sheet(_("Wrong strings"), [_("Entity"), _("Errors"), *kinds], rows)

    def slicings(self, most_values: int | None = None) -> dict[str, Callable[[], Sheet]]:
        """Return a function for each table of scores by group, under the table's title.

        If `most_values` is given, columns with more values than that, or with identifiers, are left
        out.
        """
        buckets: dict[str, Bucket] = {
            _("Length"): _length,
            _("Nesting"): partial(_nesting, cache(_nested)),
        }
        if self._seen:
            seen, unseen = _("seen in training"), _("unseen in training")
            buckets[_("Training")] = lambda pair, span: (
                seen if pair.gold.mention(span) in self._seen else unseen
            )
        for name in dict.fromkeys(name for pair in self.pairs for name in pair.gold.meta):
            if most_values and any(column_kind(name, pair.gold.source) for pair in self.pairs):
                continue
            if (
                not most_values
                or len({pair.gold.value(name) for pair in self.pairs}) <= most_values
            ):
                buckets.setdefault(name, partial(_column, name))
        return {title: partial(self._sliced, title, bucket) for title, bucket in buckets.items()}

    def _sliced(self, title: str, bucket: Bucket) -> Sheet:
        rows = []
        buckets = _bucketed(self.cases, bucket)
        for name in sorted(buckets, key=natural):
            cases = buckets[name]
            predicted, gold, both = self._sides(cases)
            figures = Counts(
                sum(c.kind == "correct" for c in cases), len(gold), len(predicted)
            ).figures()
            scores = map(
                Figure,
                (figures[key] for key in ("precision", "recall", "f1")),
                (predicted, gold, both),
            )
            rows.append([Figure(name, both), *scores, counted(gold), counted(predicted)])
        return Sheet(
            title, [title, _("Precision"), _("Recall"), _("F1"), _("Gold"), _("Predicted")], rows
        )


def _interval(rounds: bootstrap.Array, cases: Sequence[Case]) -> str:
    patients = len({case.pair.owner for case in cases})
    if patients < FEWEST_PATIENTS:
        return _("too few patients")
    low, high = bootstrap.interval(rounds)
    if low == high:
        # If every patient scores the same, resampling shows no spread, so use Wilson's interval.
        low, high = (100 * end for end in wilson(round(patients * low / 100), patients))
    return f"{low:.1f}–{high:.1f}"


def _length(_pair: Pair, span: Span) -> str:
    return next((name for most, name in _LENGTHS.items() if span.length <= most), "17+")


def _column(name: str, pair: Pair, _span: Span) -> str:
    return pair.gold.value(name)


def _nested(pair: Pair) -> set[int]:
    """Return the offsets of the characters that are in more than one gold span."""
    depth = Counter(at for span in pair.gold.spans or () for at in range(span.start, span.end))
    return {at for at, spans in depth.items() if spans > 1}


def _nesting(nested: Callable[[Pair], set[int]], pair: Pair, span: Span) -> str:
    return _("flat") if nested(pair).isdisjoint(range(span.start, span.end)) else _("nested")


def side_by_side(first: Analysis, second: Analysis, names: tuple[str, str]) -> Sheet:
    """Compare two models on the same records, with a paired bootstrap interval."""
    rounds = bootstrap.scores(
        bootstrap.resampled([first.cases, second.cases], [p.owner for p in first.pairs])
    )
    gain = rounds[:, 1, 2] - rounds[:, 0, 2]
    low, high = bootstrap.interval(gain)

    def only_in(ours: Analysis, theirs: Analysis) -> list[Case]:
        others = {
            (c.pair.id, c.spans[0], bool(c.gold)) for c in theirs.cases if c.kind != "correct"
        }
        wrong = (case for case in ours.cases if case.kind != "correct")
        return [c for c in wrong if (c.pair.id, c.spans[0], bool(c.gold)) not in others]

    changes = only_in(first, second), only_in(second, first)
    by_type = [grouped(cases, lambda case: case.spans[0].type) for cases in changes]
    schema = first.schema.with_types(second.schema.names)
    rows = [
        [Figure(kind.label), *(counted(each[kind.name]) for each in by_type)]
        for kind in schema.types
    ]
    rows.append([Figure(_("All types")), *map(counted, changes)])
    summary = _(
        "F1 is {first:.1f} for {a} and {second:.1f} for {b}: a change of {gain:+.1f} (95% CI "
        "{low:+.1f} to {high:+.1f}).",
        first=rounds[0, 0, 2],
        second=rounds[0, 1, 2],
        a=names[0],
        b=names[1],
        gain=gain[0],
        low=low,
        high=high,
    )
    verdict = _("That could be noise.") if low <= 0 <= high else _("That is more than noise.")
    if len({pair.owner for pair in first.pairs}) < FEWEST_PATIENTS:
        summary = _(
            "F1 is {first:.1f} for {a} and {second:.1f} for {b}.",
            first=rounds[0, 0, 2],
            second=rounds[0, 1, 2],
            a=names[0],
            b=names[1],
        )
        verdict = _("There are too few patients to tell whether that is noise.")
    columns = [_("Entity type"), _("Fixed by {b}", b=names[1]), _("Broken by {b}", b=names[1])]
    return Sheet(_("Two models"), columns, rows, [summary, verdict])
