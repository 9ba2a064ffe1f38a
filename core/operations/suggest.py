"""Suggestions for a record. They are made when it is opened, and never stored."""

from dataclasses import replace

from bingli.annotation.records import Record
from bingli.annotation.schema import Schema, built_in
from bingli.annotation.spans import Origin, Span
from bingli.core.extraction.pipeline import Pipeline
from bingli.core.extraction.stages.assertions import Assertions
from bingli.core.models.extractor import Extractor
from bingli.core.models.quick.refit import Hints, Refit
from bingli.core.store.project import Project
from bingli.core.store.values import UNFINISHED, Query, Status

OFF, QUICK = "off", "quick"
MOST_LEARNED = 600
"""Beyond this a refit takes minutes, and a BERT is the better learner."""
POOL = 200


def suggest(extractor: Extractor, record: Record, schema: Schema) -> list[Span]:
    """Only of the types that the schema offers."""
    [found] = Pipeline(extractor, [Assertions()], schema.roles).read([record])
    return [
        replace(span, type=name, origin=Origin.PREDICTED)
        for span in found.spans or ()
        if (name := schema.current_name(span.type))
    ]


def fewest_to_learn_from(schema: Schema) -> int:
    """Where the starter model knows the types, it is the better guide at first."""
    return 15 if set(schema.names) <= set(map(schema.current_name, built_in("cemr").names)) else 1


def refit_of(project: Project, hints: Hints, *, ranking: bool) -> Refit:
    """On the latest finished records. The pool is a sample, which stays much the same."""
    gold = project.gold
    done = project.members(gold, [Status.DONE])[-MOST_LEARNED:]
    waiting = project.find(gold, Query(statuses=UNFINISHED)) if ranking else []
    pool = sorted(waiting, key=lambda id_: id_ * 2654435761 % 2**32)[:POOL]
    return Refit(
        [entry.record for entry in project.entries(gold, done)],
        dict(hints.known),
        {entry.id: entry.record.text for entry in project.entries(gold, pool)},
    )
