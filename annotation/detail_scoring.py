"""Scores for relations and attributes, with the same figures as for spans."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

from bingli.annotation.labelling import Labelling
from bingli.annotation.scoring import Counts
from bingli.annotation.spans import Span


class Detail(NamedTuple):
    """One relation from a span, or one attribute of it, as the gold and the prediction have it."""

    name: str
    """The relation's type or the attribute's name."""
    span: Span
    tail: Span | None
    """The other end of a relation. An attribute has none."""
    gold: str
    predicted: str
    """`gold` and `predicted` hold the attribute's value or the relation's type, or "" if absent."""

    @property
    def kind(self) -> str:
        if self.gold == self.predicted:
            return "correct"
        if self.gold and self.predicted:
            return "value"
        return "missed" if self.gold else "spurious"


def relation_details(gold: Labelling, predicted: Labelling) -> Iterator[Detail]:
    """A relation is right when its type and both of its spans are."""
    ours, theirs = gold.links(), predicted.links()
    for link in sorted(ours | theirs):
        head, tail, name = link
        yield Detail(name, head, tail, name if link in ours else "", name if link in theirs else "")


def attribute_details(
    gold: Labelling, predicted: Labelling, names: Collection[str]
) -> Iterator[Detail]:
    """An attribute is right when its value and its span are."""
    ours, theirs = (
        {span: span.all_attributes for span in side.spans} for side in (gold, predicted)
    )
    for span in sorted({*ours, *theirs}):
        first, second = ours.get(span, {}), theirs.get(span, {})
        for name in sorted({*first, *second}):
            values = first.get(name, ""), second.get(name, "")
            # Many corpora mark only the assertions that are not "present", so a blank is no error.
            is_blank = name == "assertion" and set(values) == {"", "present"}
            if name in names and not (is_blank and span in ours and span in theirs):
                yield Detail(name, span, None, *values)


def attribute_names(labellings: Sequence[Labelling]) -> set[str]:
    return {name for each in labellings for span in each.spans for name in span.all_attributes}


def detail_figures(details: Sequence[Detail]) -> dict[str, Any]:
    """Precision, recall and F1 in percent, for all of them and under "types" for each name."""
    total = Counts()
    by_name: defaultdict[str, Counts] = defaultdict(Counts)
    for detail in details:
        for counts in (total, by_name[detail.name]):
            if detail.gold:
                counts.gold += 1
            if detail.predicted:
                counts.predicted += 1
            if detail.kind == "correct":
                counts.correct += 1
    return total.figures() | {"types": {name: by_name[name].figures() for name in sorted(by_name)}}


def score_details(
    pairs: Sequence[tuple[Labelling, Labelling]], names: Collection[str] | None = None
) -> dict[str, Any]:
    """The figures under "relations" and "attributes", from each record's gold and prediction.

    Only the attributes in `names` count. By default they are those that the gold uses, since rules
    add others that nobody was asked to label.
    """
    if names is None:
        names = attribute_names([gold for gold, _predicted in pairs])
    return {
        "relations": detail_figures([each for pair in pairs for each in relation_details(*pair)]),
        "attributes": detail_figures(
            [each for pair in pairs for each in attribute_details(*pair, names)]
        ),
    }
