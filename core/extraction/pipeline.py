"""The stages that read a note, in their order."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import NamedTuple

from bingli.annotation.doubts import MODEL_DOUBTS
from bingli.annotation.observations import Observation
from bingli.annotation.records import Record
from bingli.annotation.roles import Role
from bingli.annotation.spans import Span
from bingli.core.extraction.note import Entity, Note
from bingli.core.extraction.stage import Stage
from bingli.core.extraction.stages.assertions import Assertions
from bingli.core.extraction.stages.codes import Codes, models_spans
from bingli.core.extraction.stages.dates import Dates
from bingli.core.extraction.stages.drugs import Drugs
from bingli.core.extraction.stages.habits import Habits
from bingli.core.extraction.stages.measurements import Measurements
from bingli.core.extraction.stages.names import StandardNames
from bingli.core.extraction.stages.sites import Places
from bingli.core.extraction.stages.tumours import Tumours
from bingli.core.models.common.span_edges import without_denial
from bingli.core.models.extractor import Extractor
from bingli.core.terminology.coding.coders import Coders
from bingli.core.terminology.names import Term

ENTITIES = "entities"
"""The name of the first step, in which a model finds the entities."""


def rule_stages(terms: Sequence[Term] = (), coders: Coders | None = None) -> list[Stage]:
    """Every stage after the model. `terms` are the user's own dictionary."""
    return [
        Assertions(),
        StandardNames(terms),
        Measurements(terms),
        Habits(),
        Places(),
        Drugs(),
        Tumours(),
        Codes(coders or Coders(terms)),
        Dates(),
    ]


def parse_versions(versions: str) -> dict[str, str]:
    """Each stage's version, from the form in which they are stored: "entities=1a names=2.f3"."""
    return dict(part.split("=", 1) for part in versions.split())


def join_versions(versions: Mapping[str, str]) -> str:
    return " ".join(f"{name}={version}" for name, version in versions.items())


def as_the_model_gave(span: Span, attributes: Collection[str]) -> Span:
    """The span without what rules added. `attributes` are those that the model gives."""
    return Span(
        span.start,
        span.end,
        span.type,
        span.assertion if "assertion" in attributes and not span.cue else None,
        span.confidence,
        id=span.id,
        attributes={
            name: value
            for name, value in span.attributes.items()
            if name in attributes and name not in span.evidence
        },
        doubt=span.doubt if span.doubt in MODEL_DOUBTS else "",
        type_role=span.type_role,
    )


class Details(NamedTuple):
    """What the stages have found in one note."""

    spans: tuple[Span, ...]
    observations: list[Observation]


def read_details(stages: Sequence[Stage], notes: Sequence[Note]) -> list[Details]:
    for stage in stages:
        stage.read_all(notes)
    return [Details(tuple(map(Entity.as_span, note.entities)), note.observations) for note in notes]


class Pipeline:
    """A model that finds a note's entities, followed by the stages that add details to them.

    With no model, the stages read the spans that a record already has, and keep their assertions
    and attributes.
    """

    def __init__(
        self,
        extractor: Extractor | None,
        stages: Sequence[Stage] | None = None,
        roles: Mapping[str, Role] | None = None,
    ) -> None:
        """`roles` are those that a project gives its types. They override the model's own."""
        self.extractor = extractor
        self.stages = rule_stages() if stages is None else stages
        self.worker_stages = list(takewhile(lambda stage: stage.runs_in_workers, self.stages))
        """The first stages, which may read notes in another process."""
        self._roles = {**(extractor.roles if extractor else {}), **(roles or {})}
        self.versions = {ENTITIES: extractor.version} if extractor else {}
        self.versions |= {stage.name: stage.version for stage in self.stages}

    def read(self, records: Iterable[Record]) -> list[Record]:
        """Read a few notes. `runner.run` reads many, with progress and resuming."""
        notes = [Note(record) for record in records]
        self.find_entities(notes)
        return self.finish(notes, read_details(self.worker_stages, notes))

    def find_entities(self, notes: Sequence[Note]) -> None:
        """The model sees only the text, and its spans take the place of any that a record had."""
        if self.extractor is None:
            for note in notes:
                note.set_entities(list(note.record.spans or ()))
        elif notes:
            for note, (spans, relations) in zip(notes, self.extractor.find(notes), strict=True):
                note.relations = relations
                note.set_entities([without_denial(note.text, self._with_role(s)) for s in spans])

    def reuse_entities(self, note: Note) -> None:
        """Reuse the entities that this model found earlier, without what the rules added."""
        given = self.extractor.attributes if self.extractor else ()
        spans = (as_the_model_gave(span, given) for span in models_spans(note.record))
        note.set_entities([span if span.type_role else self._with_role(span) for span in spans])
        note.relations = note.record.relations

    def finish(self, notes: Sequence[Note], found: Sequence[Details]) -> list[Record]:
        """The records, from what `worker_stages` found. Any later stages read the notes first."""
        if later := self.stages[len(self.worker_stages) :]:
            for note, (spans, observations) in zip(notes, found, strict=True):
                note.set_entities(spans)
                note.observations = observations
            found = read_details(later, notes)
        return [self._result(note, each) for note, each in zip(notes, found, strict=True)]

    def _with_role(self, span: Span) -> Span:
        role = self._roles.get(span.type, span.role)
        return span if role is span.role else replace(span, type_role=role)

    def _result(self, note: Note, found: Details) -> Record:
        record, spans = note.record, found.spans
        observations = tuple(sorted(found.observations, key=lambda each: each.start))
        if self.extractor:
            return replace(
                record,
                spans=spans,
                relations=note.relations,
                observations=observations,
                model=self.extractor.name,
                learned=self.extractor.knows(record.text),
            )
        if record.spans is None:
            return record
        return replace(record, spans=spans, observations=observations or record.observations)
