"""Suggestions for a record. They are made when it is opened, and never stored."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property, partial

from bingli.annotation import editing
from bingli.annotation.definitions import ASSERTION
from bingli.annotation.labelling import Labelling, Link
from bingli.annotation.records import Record
from bingli.annotation.schema import Schema, built_in
from bingli.annotation.spans import Origin, Span
from bingli.annotation.suggestions import (
    AttributeValue,
    Detail,
    accept_details,
    allowed_by,
    details_of,
)
from bingli.core.extraction.pipeline import Pipeline
from bingli.core.extraction.stages.assertions import Assertions
from bingli.core.models.extractor import Extractor
from bingli.core.models.folders import library
from bingli.core.models.loading import Shipped, model_named
from bingli.core.models.quick.combined import FEWEST_RECORDS, Combined
from bingli.core.models.quick.details import DetailLearner, Hinted
from bingli.core.models.quick.learner import Quick
from bingli.core.models.quick.refit import Fitted, Hints, Refit
from bingli.core.operations.rule_details import rule_details
from bingli.core.operations.subprocess_extractor import kept_extractor
from bingli.core.review.tasks import SENT, sent_suggestions
from bingli.core.runtime.child import in_child
from bingli.core.runtime.progress import Progress
from bingli.core.store.project import Project
from bingli.core.store.values import UNFINISHED, Query, Status

OFF, QUICK = "off", "quick"
MAX_LEARNED = 600
"""The most records to learn from. With more, a refit takes minutes, and a BERT is better."""
POOL = 200
"""The number of unfinished records that are ranked by how useful they would be to label."""


class Suggestions:
    """Where a project's suggestions come from, and what the quick learner has learned so far."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self.ranking = False
        """Whether refits also choose the records that are most useful to label."""
        self.most_useful: list[int] = []
        self._hints = Hints({})
        self._learner: Extractor | None = None
        self._detail_learner: DetailLearner | None = None
        self._learned_from: object = None

    def sources(self) -> list[str]:
        """List the sources of suggestions. A blind task has none."""
        if self._project.setting("blind"):
            return [OFF]
        sent = [SENT] if self._project.task and self._sent else []
        return [
            OFF,
            *sent,
            QUICK,
            *(each.value for each in Shipped),
            *map(str, library.installed()),
        ]

    @property
    def source(self) -> str:
        chosen: str = self._project.setting("suggestions", QUICK)
        return chosen if chosen in self.sources() else OFF

    def choose(self, source: str) -> None:
        self._project.set_setting("suggestions", source)

    @cached_property
    def _sent(self) -> dict[str, Record]:
        return sent_suggestions(self._project)

    def _read(self, source: str, record: Record, schema: Schema) -> Record:
        """The record as the source's model reads it."""
        if source == SENT:
            return self._sent[record.id]
        if source == QUICK:
            extractor = self._learner or kept_extractor(Shipped.STARTER)
        else:
            extractor = kept_extractor(model_named(source))
        [found] = Pipeline(extractor, [Assertions()], schema.roles).read([record])
        return found

    def suggest(self, source: str, record: Record, schema: Schema) -> Labelling:
        """Spans with their attributes and relations, all only of the kinds that the schema has."""
        read = self._read(source, record, schema).labelling
        found = editing.retype(read, {s.type: schema.current_name(s.type) for s in read.spans})
        given = list(allowed_by(schema, details_of(found)))
        own = self._own_details(source, record.with_labelling(found), schema)
        # The quick learner's details replace those that came with the spans. A trained model's
        # details are kept.
        chosen = _prefer_first(own, given) if source == QUICK else _merged(found, given, own)
        kept = set(chosen).intersection(details_of(found))
        return accept_details(
            Labelling(_as_suggestion(span, kept) for span in found.spans),
            [each for each in chosen if each not in kept or isinstance(each, Link)],
        )

    def details(
        self, source: str, record: Record, schema: Schema, found: Labelling
    ) -> list[Detail]:
        """Attributes and relations for the record's spans, which a person may have drawn.

        `found` is what `suggest` gave. An assertion is suggested only where it is not "present",
        so that labelling plain findings takes no extra key.
        """
        own, given = self._own_details(source, record, schema), details_of(found)
        # The quick learner's relations depend on the spans in between, so they are predicted again.
        details = own if source == QUICK else _merged(found, given, own)
        return [each for each in details if each[1:] != (ASSERTION, "present")]

    def _own_details(self, source: str, record: Record, schema: Schema) -> list[Detail]:
        details, learner = rule_details(record, schema), self._detail_learner
        if source == QUICK and learner:
            details = learner.details(Hinted(record, details))
        return list(allowed_by(schema, details))

    def refit(self, progress: Progress) -> None:
        """Fit the learner again in a child process, if the finished records have changed."""
        ranking, job, schema = self.ranking, self._refit_job(), self._project.schema()
        labellings = [record.labelling for record in job.records]
        ids = [record.id for record in job.records]
        what = ranking, job.starter_names, ids, labellings, schema.attributes, schema.relations
        types = {span.type for each in labellings for span in each.spans}
        has_own_types = bool(types - set(job.starter_names.values()))
        has_own_kinds = has_own_types or any(each.detail_count for each in labellings)
        is_worth_it = ranking or has_own_kinds or len(job.records) >= FEWEST_RECORDS
        if types and is_worth_it and what != self._learned_from:
            fitted, self._detail_learner = in_child(partial(_refit, job, schema), progress)
            self._hints, self.most_useful = Hints(fitted.hints), fitted.most_useful
            learner = Quick(fitted.weights, fitted.types, self._hints)
            self._learner = Combined(learner, fitted.learners_types, self._hints, job.starter_names)
        self._learned_from = what

    def _refit_job(self) -> Refit:
        """Gather the latest finished records to learn from, and a sample of the rest to rank."""
        project, gold, schema = self._project, self._project.gold, self._project.schema()
        done = project.members(gold, [Status.DONE])[-MAX_LEARNED:]
        waiting = project.find(gold, Query(statuses=UNFINISHED)) if self.ranking else []
        # Sorting by this multiplicative hash shuffles the ids in the same way each time.
        pool = sorted(waiting, key=lambda id_: id_ * 2654435761 % 2**32)[:POOL]
        return Refit(
            [entry.record for entry in project.entries(gold, done)],
            dict(self._hints.known),
            {entry.id: entry.record.text for entry in project.entries(gold, pool)},
            {old: new for old in built_in("cemr").names if (new := schema.current_name(old))},
        )


def learn_details(records: Sequence[Record], schema: Schema) -> DetailLearner:
    """Fit the learner of attributes and relations, on the records that have some."""
    examples = [
        Hinted(record, rule_details(record, schema))
        for record in records
        if details_of(record.labelling)
    ]
    return DetailLearner(examples, schema)


def _refit(job: Refit, schema: Schema, progress: Progress) -> tuple[Fitted, DetailLearner]:
    return job(progress), learn_details(job.records, schema)


def _prefer_first(first: Sequence[Detail], second: Sequence[Detail]) -> list[Detail]:
    """Join two lists. Where both cover the same attribute or pair of spans, the first wins."""
    answered = {each[:2] for each in first}
    return [*first, *(each for each in second if each[:2] not in answered)]


def _merged(found: Labelling, given: Sequence[Detail], own: Sequence[Detail]) -> list[Detail]:
    """Add `own` details to the model's.

    If the model predicts relations, none is added between two of its spans.
    """
    judged = set(found.spans) if found.relations else set()
    rest = [d for d in own if not (isinstance(d, Link) and {d.head, d.tail} <= judged)]
    return _prefer_first(given, rest)


def _as_suggestion(span: Span, kept: Collection[Detail]) -> Span:
    """The span as a suggestion, with only those of its attributes that are kept."""
    for name, value in span.all_attributes.items():
        if AttributeValue(span, name, value) not in kept:
            span = editing.with_attribute(span, name, None)
    return replace(span, origin=Origin.PREDICTED)
