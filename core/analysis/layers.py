"""A project's layers, paired up for comparison."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from bingli.annotation import editing
from bingli.annotation.language import _
from bingli.annotation.problems import Problem
from bingli.annotation.records import Record
from bingli.annotation.schema import Schema
from bingli.annotation.spans import span_order
from bingli.core.analysis.cases import Case, Pair
from bingli.core.runtime.progress import Progress
from bingli.core.store.project import Project
from bingli.core.store.values import Entry, Layer, Status


@dataclass(frozen=True)
class Paired:
    by_layer: list[list[Pair]]
    seen: set[str]
    """The gold mentions in the records that the first model learned from."""
    learned: int
    """How many records some model learned from."""


def paired(
    project: Project,
    reference: Layer,
    others: Sequence[Layer],
    progress: Progress,
    *,
    with_learned: bool = False,
) -> Paired:
    """Only the records that are finished in every one of the layers."""
    layers, schema = [reference, *others], project.schema()
    ids = sorted(set.intersection(*(set(project.members(each, [Status.DONE])) for each in layers)))
    rows = zip(*(project.entries(layer, ids) for layer in layers), strict=True)
    by_layer: list[list[Pair]] = [[] for _layer in others]
    seen, learned = set[str](), 0
    for entries in progress.each(_("Reading records"), rows, len(ids)):
        gold, *records = (_in_schema(entry.record, schema) for entry in entries)
        if records[0].learned:
            seen.update(map(gold.mention, gold.spans or ()))
        is_learned = any(record.learned for record in (gold, *records))
        learned += is_learned
        if with_learned or not is_learned:
            for pairs, record in zip(by_layer, records, strict=True):
                pairs.append(Pair(entries[0].id, gold, record))
    return Paired(by_layer, seen, learned)


def _in_schema(record: Record, schema: Schema) -> Record:
    """A run keeps the types that it predicted, which may since have been merged."""
    spans = record.spans or ()
    gone = {
        name: schema.current_name(name) for name in {span.type for span in spans} - {*schema.names}
    }
    heirs = {name: heir for name, heir in gone.items() if heir}
    return replace(record, spans=tuple(editing.retype(spans, heirs))) if heirs else record


def mend(project: Project, case: Case) -> None:
    """Make the gold say what the prediction says."""

    def change(entry: Entry) -> Entry:
        kept = [span for span in entry.record.spans or () if span != case.gold]
        new = [case.predicted] if case.predicted else []
        if case.gold and case.predicted:
            # The label keeps its id, and so its relations, and all that a person said of it.
            start, end, kind = span_order(case.predicted)
            mended = replace(case.gold, start=start, end=end, type=kind)
            return entry.with_spans(editing.put(kept, mended))
        return entry.with_spans(editing.accept(kept, new))

    if case.predicted and case.predicted.type not in project.schema().names:
        raise Problem(_("The project has no type {name}.", name=case.predicted.type))
    project.edit(project.gold, "mend", [case.pair.id], change)
