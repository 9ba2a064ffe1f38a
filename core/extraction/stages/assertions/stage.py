"""The stage that gives entities their assertions, and the same reading for any other words."""

from bingli.annotation.doubts import MODEL_DOUBTS, MODEL_READS
from bingli.annotation.roles import Role
from bingli.core.extraction.note import ENTITY_MARK, Note
from bingli.core.extraction.stage import Stage
from bingli.core.extraction.stages.assertions.passage import FARTHEST, Passage


class Assertions(Stage):
    """Gives each entity that has no assertion one, with the cue that decided it.

    The method is ConText's (Harkema et al., 2009): cues with a direction and a reach. In
    否认高血压、糖尿病史, the cue 否认 reaches through the list, so both are absent. The cues are in
    `assets/rules/assertions.toml`. An entity gets a doubt if the model is sure of another
    assertion.
    """

    name = "assertions"
    revision = 4
    data_files = ("rules/assertions.toml", "rules/sections.toml", "rules/diagnoses.toml")

    def read(self, note: Note) -> None:
        if waiting := [entity for entity in note.entities if not entity.assertion]:
            passage = Passage(note, note.masked)
            for entity in waiting:
                assertion, entity.cue, doubt = passage.assertion(
                    entity.start, entity.end, entity.role
                )
                entity.assertion = assertion
                model_disagrees = entity.doubt in MODEL_DOUBTS - {MODEL_READS[assertion]}
                if doubt or not model_disagrees:
                    entity.doubt = doubt


def assertion_at(note: Note, start: int, end: int, role: Role) -> tuple[str, str, str]:
    """The assertion of any words of a note, with its cue and its doubt.

    The words are read as an entity of this role would be. Only their own sentence is searched.
    """
    earliest, latest = max(0, start - FARTHEST), end + FARTHEST
    before = note.masked[earliest:start].rpartition("。")[2]
    after = "".join(note.masked[end:latest].partition("。")[:2])
    masked = before + ENTITY_MARK * (end - start) + after
    return Passage(note, masked, start - len(before)).assertion(start, end, role)
