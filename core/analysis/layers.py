"""A project's layers, paired up for comparison."""

from collections.abc import Sequence
from dataclasses import replace

from bingli.annotation import editing
from bingli.annotation.definitions import named
from bingli.annotation.detail_scoring import Detail
from bingli.annotation.labelling import Labelling, Relation
from bingli.annotation.language import _
from bingli.annotation.problems import Problem
from bingli.annotation.records import Record
from bingli.annotation.schema import Schema
from bingli.annotation.spans import span_order
from bingli.core.analysis.cases import Case, Pair
from bingli.core.analysis.comparison import Comparison, compare
from bingli.core.analysis.parts import split
from bingli.core.extraction.stages.codes import without_whole_items
from bingli.core.runtime.progress import Progress
from bingli.core.store.changes import Changes
from bingli.core.store.parts import Part
from bingli.core.store.project import Project
from bingli.core.store.values import Entry, Layer, Status


def paired(
    project: Project,
    reference: Layer,
    others: Sequence[Layer],
    progress: Progress,
    *,
    with_learned: bool = False,
    part: Part | None = None,
) -> Comparison:
    """Compare the records that all these layers have finished, in `part` if one is given."""
    layers, schema = [reference, *others], project.schema()
    ids = sorted(set.intersection(*(set(project.members(each, [Status.DONE])) for each in layers)))
    in_part = {entry.id for entry in split(project, progress)[part]} if part else set(ids)
    rows = zip(*(project.entries(layer, ids) for layer in layers), strict=True)
    by_layer: list[list[Pair]] = [[] for _layer in others]
    seen: set[str] = set()
    for entries in progress.each(_("Reading records"), rows, len(ids)):
        gold, *records = (_in_schema(without_whole_items(e.record), schema) for e in entries)
        if entries[0].id in in_part:
            for pairs, record in zip(by_layer, records, strict=True):
                pairs.append(Pair(entries[0].id, gold, record))
        elif records[0].learned:
            seen.update(map(gold.mention, gold.spans or ()))
    compared = compare(by_layer, with_learned=with_learned)
    return replace(compared, seen=compared.seen | seen)


def _in_schema(record: Record, schema: Schema) -> Record:
    """Give a run's types and details their current names, which may have changed since it ran."""
    spans = tuple(
        replace(span, attributes=dict(_current(schema, *each) for each in span.attributes.items()))
        if span.attributes
        else span
        for span in record.spans or ()
    )
    relations = tuple(
        replace(each, type=kind.name) if (kind := named(schema.relations, each.type)) else each
        for each in record.relations
    )
    renamed = replace(record, spans=spans, relations=relations)
    gone = {span.type for span in spans} - {*schema.names}
    if successors := {name: new for name in gone if (new := schema.current_name(name))}:
        return renamed.with_labelling(editing.retype(renamed.labelling, successors))
    return renamed


def _current(schema: Schema, name: str, value: str) -> tuple[str, str]:
    """The current names of an attribute and its value."""
    if not (kind := named(schema.attributes, name)):
        return name, value
    known = named(kind.values, value)
    return kind.name, known.name if known else value


def _with_detail(gold: Labelling, detail: Detail) -> Labelling:
    """Copy one relation or attribute from the prediction into the gold."""
    spans = {span: span for span in gold.spans}
    if not all(span in spans for span in (detail.span, detail.tail) if span):
        raise Problem(_("The gold lacks this span. Correct the span first, under “Scores”."))
    span, relations = spans[detail.span], set(gold.relations)
    if detail.tail:
        relation = Relation(span.id, spans[detail.tail].id, detail.name)
        relations = relations | {relation} if detail.predicted else relations - {relation}
    else:
        spans[span] = editing.with_attribute(span, detail.name, detail.predicted)
    return Labelling(spans.values(), relations, gold.labels)


def correct_gold(project: Project, case: Case) -> Changes:
    """Change the gold to match the prediction in this case."""

    def change(entry: Entry) -> Entry:
        if case.detail:
            return entry.with_labelling(_with_detail(entry.record.labelling, case.detail))
        kept = [span for span in entry.record.spans or () if span != case.gold]
        new = [case.predicted] if case.predicted else []
        if case.gold and case.predicted:
            # The span keeps its id, and so its relations and attributes.
            start, end, kind = span_order(case.predicted)
            corrected = replace(case.gold, start=start, end=end, type=kind)
            return entry.with_spans(editing.put(kept, corrected))
        return entry.with_spans(editing.accept(kept, new))

    schema, detail = project.schema(), case.detail
    if case.predicted and case.predicted.type not in schema.names:
        raise Problem(_("The project has no type {name}.", name=case.predicted.type))
    if detail and detail.tail and detail.predicted and not named(schema.relations, detail.name):
        raise Problem(_("The project has no type {name}.", name=detail.name))
    return project.edit(project.gold, "mend", [case.pair.id], change)
