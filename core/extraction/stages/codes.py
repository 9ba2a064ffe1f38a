"""The stage that codes diagnoses, operations and drugs against the user's lists."""

import re
from collections.abc import Iterator
from dataclasses import replace

from bingli.annotation.records import Record
from bingli.annotation.spans import Span
from bingli.core.extraction.note import Entity, Note
from bingli.core.extraction.stage import Stage
from bingli.core.extraction.stages.assertions import assertion_at
from bingli.core.terminology.coding.coders import Coders
from bingli.core.terminology.coding.columns import kind_of_column
from bingli.core.terminology.coding.span_codes import (
    OF_ITEM,
    PROPOSED_CODE,
    PROPOSED_NAME,
    WHOLE_ITEM,
    wording_of,
)
from bingli.core.terminology.coding.values import ListKind
from bingli.core.terminology.rules import rules

ITEM_TYPES = {ListKind.DIAGNOSES: "Dis", ListKind.OPERATIONS: "Tre"}
"""The type of a whole item, where the note has no other entity of its role."""
LONGEST_ITEM = 60
"""Anything longer in such a column is prose, and is left to the model."""


class Codes(Stage):
    """Gives each disease, procedure and drug its code if that is sure, and else a proposal.

    With 急性心肌梗死 in the list, 急性心梗 gets its code, and 急性前壁心肌梗死 gets it as the
    attribute `proposed_code`. A person's decision on a wording comes before both, and a code from
    the dictionary or from an imported file before the matcher's.

    In a column of diagnoses or operations, each item of a cell is also coded as a whole. It becomes
    an entity of its own where the model marked only a part of it, or nothing.
    """

    name = "codes"
    data_files = ("rules/coding.toml", "terms/coding.toml", "terms/sites.toml")

    def __init__(self, coders: Coders) -> None:
        self._lists_version = coders.version
        # Coders may read a project, and their indexes are large. Only empty ones go to workers.
        self.runs_in_workers = not coders.kinds
        self._coders = coders if coders.kinds else Coders()

    @property
    def version(self) -> str:
        return f"{super().version}.{self._lists_version}"

    def read(self, note: Note) -> None:
        for entity in note.entities:
            entity.attributes.pop(OF_ITEM, None)
        kind = kind_of_column(note.record.source.column or "")
        if kind in ITEM_TYPES and kind in self._coders.kinds:
            note.entities += [Entity(span, note.text) for span in self._whole_items(note, kind)]
            note.entities.sort(key=lambda entity: (entity.start, entity.end, entity.type))
            if kind is ListKind.OPERATIONS:
                _mark_operations(note)
        for entity in note.entities:
            # A stored entity may have a proposal from a list that has since been removed.
            if entity.attributes.pop(PROPOSED_CODE, None):
                entity.attributes.pop(PROPOSED_NAME, None)
            if self._coders.kinds and (found := wording_of(note.text, entity.as_span())):
                self._code(entity, *found)

    def _code(self, entity: Entity, kind: ListKind, wording: str) -> None:
        if kind not in self._coders.kinds:
            return
        # The wording may lack the text's 术后, or have an approach such as 腹腔镜下 before it.
        is_own_wording = entity.text.startswith(wording)
        if entity.code and is_own_wording and not self._coders.decision(kind, wording):
            return
        codes = self._coders.span_codes(kind, wording)
        entity.code = codes.code
        entity.attributes |= codes.attributes
        # A drug keeps its generic name, since a list names each form and strength.
        if kind is not ListKind.DRUGS:
            entity.name = codes.name
            if (codes.is_sure or is_own_wording) and not codes.name and wording != entity.text:
                entity.name = wording

    def _whole_items(self, note: Note, kind: ListKind) -> Iterator[Span]:
        alike = (entity.as_span() for entity in note.entities if entity.role is kind.role)
        like = next(alike, Span(0, 0, ITEM_TYPES[kind]))
        for start, end in _items(note.folded, kind):
            inside = [each for each in note.entities if each.start < end and start < each.end]
            if any(e.role is kind.role and e.start <= start and end <= e.end for e in inside):
                continue
            assertion, cue, doubt = assertion_at(note, start, end, kind.role)
            # 肺炎（结核待排） has two assertions, so no one entity can stand for all of it.
            if any(each.assertion not in (None, assertion) for each in inside):
                continue
            wording = note.text[start:end]
            codes = self._coders.span_codes(kind, wording)
            if codes.code or codes.proposed_code or self._coders.decision(kind, wording):
                span = Span(start, end, like.type, assertion, type_role=like.type_role)
                yield replace(span, cue=cue, doubt=doubt, attributes={WHOLE_ITEM: "yes"})


def _mark_operations(note: Note) -> None:
    """An item is coded once: by the entity that covers it, and not by those inside it."""
    treatments = [each for each in note.entities if each.role is ListKind.OPERATIONS.role]
    for start, end in _items(note.folded, ListKind.OPERATIONS):
        covering = [each for each in treatments if each.start <= start and end <= each.end]
        for each in treatments if covering else ():
            if each is covering[0]:
                each.attributes[OF_ITEM] = "all"
            elif start <= each.start and each.end <= end:
                each.attributes[OF_ITEM], each.code = "part", ""


def models_spans(record: Record) -> list[Span]:
    """A stored record's spans, without the whole items that the `Codes` stage added."""
    return [span for span in record.spans or () if WHOLE_ITEM not in span.attributes]


def without_whole_items(record: Record) -> Record:
    """The record with only what its model found, for scoring it or for writing it as a corpus."""
    spans = models_spans(record)
    return record if len(spans) == len(record.spans or ()) else replace(record, spans=tuple(spans))


def _items(folded: str, kind: ListKind) -> Iterator[tuple[int, int]]:
    """The range of each item of a cell, without its number or a closing question mark."""
    patterns = rules("coding")["note"]
    name = "item" if kind is ListKind.DIAGNOSES else "operation_item"
    for item in re.finditer(patterns[name], folded):
        number = re.match(patterns["item_number"], item[0])
        start = item.start() + (number.end() if number else 0)
        end = item.start() + len(item[0].rstrip("?"))
        if 1 < end - start <= LONGEST_ITEM and not folded[start:end].isdigit():
            yield start, end
