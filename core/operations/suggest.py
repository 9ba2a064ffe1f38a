"""Suggestions for a record. They are made when it is opened, and never stored."""

from dataclasses import replace

from bingli.annotation.records import Record
from bingli.annotation.schema import Schema, built_in
from bingli.annotation.spans import Origin, Span
from bingli.core.extraction.pipeline import Pipeline
from bingli.core.extraction.stages.assertions import Assertions
from bingli.core.models.extractor import Extractor
from bingli.core.models.folders import library
from bingli.core.models.loading import Shipped, model_named
from bingli.core.models.quick.combined import FEWEST_RECORDS, Combined
from bingli.core.models.quick.learner import Quick
from bingli.core.models.quick.refit import Hints, Refit
from bingli.core.operations.subprocess_extractor import kept_extractor
from bingli.core.runtime.child import in_child
from bingli.core.runtime.progress import Progress
from bingli.core.store.project import Project
from bingli.core.store.values import UNFINISHED, Query, Status

OFF, QUICK = "off", "quick"
MOST_LEARNED = 600
"""Beyond this a refit takes minutes, and a BERT is the better learner."""
POOL = 200


class Suggestions:
    """Where a project's suggestions come from, and what the quick learner has learned so far."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self.ranking = False
        """Whether refits also choose the records that are most useful to label."""
        self.most_useful: list[int] = []
        self._hints = Hints({})
        self._learner: Extractor | None = None
        self._learned_from: object = None

    def sources(self) -> list[str]:
        """A task that was handed out for blind labelling has no source of suggestions."""
        if self._project.setting("blind"):
            return [OFF]
        return [OFF, QUICK, *(each.value for each in Shipped), *map(str, library.installed())]

    @property
    def source(self) -> str:
        chosen: str = self._project.setting("suggestions", QUICK)
        return chosen if chosen in self.sources() else OFF

    def choose(self, source: str) -> None:
        self._project.set_setting("suggestions", source)

    def suggest(self, source: str, record: Record, schema: Schema) -> list[Span]:
        """Only spans of the types that the schema offers are suggested."""
        if source == QUICK:
            extractor = self._learner or kept_extractor(Shipped.STARTER)
        else:
            extractor = kept_extractor(model_named(source))
        [found] = Pipeline(extractor, [Assertions()], schema.roles).read([record])
        return [
            replace(span, type=name, origin=Origin.PREDICTED)
            for span in found.spans or ()
            if (name := schema.current_name(span.type))
        ]

    def refit(self, progress: Progress) -> None:
        """Fit the learner again in a child process, if the finished records have changed."""
        ranking, job = self.ranking, self._refit_job()
        what = ranking, job.starter_names, [(record.id, record.spans) for record in job.records]
        types = {span.type for record in job.records for span in record.spans or ()}
        has_own_types = bool(types - set(job.starter_names.values()))
        is_worth_it = ranking or has_own_types or len(job.records) >= FEWEST_RECORDS
        if types and is_worth_it and what != self._learned_from:
            fitted = in_child(job, progress)
            self._hints, self.most_useful = Hints(fitted.hints), fitted.most_useful
            learner = Quick(fitted.weights, fitted.types, self._hints)
            self._learner = Combined(learner, fitted.learners_types, self._hints, job.starter_names)
        self._learned_from = what

    def _refit_job(self) -> Refit:
        """It learns from the latest finished records, and ranks a sample that changes little."""
        project, gold, schema = self._project, self._project.gold, self._project.schema()
        done = project.members(gold, [Status.DONE])[-MOST_LEARNED:]
        waiting = project.find(gold, Query(statuses=UNFINISHED)) if self.ranking else []
        pool = sorted(waiting, key=lambda id_: id_ * 2654435761 % 2**32)[:POOL]
        return Refit(
            [entry.record for entry in project.entries(gold, done)],
            dict(self._hints.known),
            {entry.id: entry.record.text for entry in project.entries(gold, pool)},
            {old: new for old in built_in("cemr").names if (new := schema.current_name(old))},
        )
