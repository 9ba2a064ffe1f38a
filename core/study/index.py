"""The stored results of a study's notes, in a form small enough to hold for a whole archive."""

from array import array
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from operator import attrgetter
from typing import Any, NamedTuple, TypeVar

from ahocorasick_rs import AhoCorasick

from bingli.annotation.dates import Date, date_of, time_order
from bingli.annotation.doubts import ORIGIN
from bingli.annotation.observations import Observation
from bingli.annotation.records import Record
from bingli.annotation.roles import Role
from bingli.annotation.spans import Span
from bingli.annotation.text import fold
from bingli.core.study.identities import Identity, identity_of
from bingli.core.study.unfolding import Unfolding

Notes = Sequence[int] | None
"""The numbers of the notes to search, or None for all of them."""

_MENTION_DETAILS = ("site", "drugs", "proposed_code")
_MOST_RECENT = 10_000
_AS_ENTITIES = {"regimen": Role.TREATMENT, "drug": Role.DRUG}
"""The kinds of observation that stand for an entity that the model missed."""
_OFFSET_BITS = 32
_BARE = Record("")
"""The notes of an index share this record's empty mappings."""


class Mention(NamedTuple):
    """The fields by which an entity is matched to a variable. Many entities share one."""

    role: Role
    text: str
    name: str = ""
    site: str = ""
    drugs: str = ""
    code: str = ""
    proposed_code: str = ""
    is_entity: bool = True
    """False for a drug, a cancer or a metastasis that a rule read. It counts as an entity would."""


class Reading(NamedTuple):
    """What the stages say about one entity, apart from its date. Many entities share one."""

    assertion: str
    doubt: str
    attributes: Mapping[str, str]


_Entity = tuple[int, int, int]
"""The numbers of an entity's mention, reading and date."""
_Shared = TypeVar("_Shared", bound=str | float)


class IndexedValue(NamedTuple):
    """An observation, with the number of its note."""

    note: int
    start: int
    end: int
    value: float | str
    second: float | None
    unit: str
    sign: str
    date: str
    reading: Reading


class IndexedNote(NamedTuple):
    """A note without its entities and observations, which the index holds."""

    id: int
    record: Record
    """Its columns and its source. The record's own text is empty, to save memory."""
    folded: str
    unfolding: Unfolding
    identity: Identity
    date: Date | None
    order: tuple[Date, Date]
    """What notes are sorted by, from the earliest."""

    @property
    def text(self) -> str:
        return self.unfolding.restore(self.folded)


def _copy(text: str) -> str:
    """Copy a string. Scanning the original would cache its UTF-8 form in it."""
    return f"{text} "[:-1]


class ResultIndex:
    """Finds the entities, values and words of many notes by what they are.

    An entity is a number, under which the arrays hold its range, and the numbers of its note,
    mention, reading and date. Add every note before searching.
    """

    def __init__(self) -> None:
        self.notes: list[IndexedNote] = []
        self.mentions: list[Mention] = []
        self.postings: list[array[int]] = []
        """The entities of each mention."""
        self.note_of, self.starts, self.ends = array("I"), array("I"), array("I")
        self.mention_of, self.reading_of, self.date_of = array("I"), array("I"), array("I")
        self.readings: list[Reading] = []
        self.dates: list[str] = []
        self.values: defaultdict[str, list[IndexedValue]] = defaultdict(list)
        self.word_assertions: dict[tuple[int, int, int, Role], tuple[str, str]] = {}
        """The assertions and doubts of unmarked words, kept because they are slow to work out."""
        self._first_entity = array("I", [0])
        self._value_notes: defaultdict[str, array[int]] = defaultdict(lambda: array("I"))
        self._recent: dict[tuple[object, ...], _Entity] = {}
        self._mention_numbers: dict[Mention, int] = {}
        self._reading_numbers: dict[tuple[object, ...], int] = {}
        self._date_numbers: dict[str, int] = {}
        self._shared_values: defaultdict[type, dict[Any, Any]] = defaultdict(dict)
        self._words: dict[str, array[int]] = {}

    def add(self, record_id: int, record: Record) -> None:
        """Add a note. A note that has not been through extraction is left out."""
        if record.spans is None:
            return
        text = record.text
        self._add_spans(record.spans, text)
        for each in record.observations:
            self._add_observation(each, text, record.spans)
        self._first_entity.append(len(self.starts))
        meta = {self._shared(column): value for column, value in record.meta.items()}
        bare = replace(
            _BARE,
            id=record.id,
            meta=meta,
            source=record.source,
            model=record.model and self._shared(record.model),
            extra=record.extra or _BARE.extra,
        )
        folded = fold(text)
        self.notes.append(
            IndexedNote(
                record_id,
                bare,
                folded,
                Unfolding.between(text, folded),
                identity_of(record),
                date_of(record),
                time_order(record),
            )
        )

    def finish(self) -> None:
        """Call this after the last note is added. It frees the look-up tables used for adding."""
        numbers = self._mention_numbers, self._reading_numbers, self._date_numbers
        for table in (self._recent, self._shared_values, *numbers):
            table.clear()

    def _shared(self, value: _Shared) -> _Shared:
        """Return one shared object for equal words or numbers, to save memory."""
        shared: _Shared = self._shared_values[type(value)].setdefault(value, value)
        return shared

    def _add_spans(self, spans: Sequence[Span], text: str) -> None:
        """Add a note's spans. Most repeat a recent span, so recent ones are cached."""
        if len(self._recent) > _MOST_RECENT:
            self._recent.clear()
        recent, found = self._recent, []
        for span in spans:
            written, details = text[span.start : span.end], span.attributes
            key = (
                written,
                span.type,
                span.type_role,
                span.assertion,
                span.doubt,
                span.name,
                span.code,
                *details,
                *details.values(),
            )
            if (known := recent.get(key)) is None:
                site, drugs, proposed = (details.get(name, "") for name in _MENTION_DETAILS)
                mention = Mention(span.role, written, span.name, site, drugs, span.code, proposed)
                known = recent[key] = self._entity(mention, span, details.get("date", ""))
            found.append(known)
        self._add_entities(spans, found)

    def _entity(self, mention: Mention, of: Span | Observation, date: str) -> _Entity:
        if mention not in self._mention_numbers:
            text, name, site = map(self._shared, (mention.text, mention.name, mention.site))
            mention = mention._replace(text=text, name=name, site=site)
            self._mention_numbers[mention] = len(self.mentions)
            self.mentions.append(mention)
            self.postings.append(array("I"))
        if date not in self._date_numbers:
            self._date_numbers[date] = len(self.dates)
            self.dates.append(date)
        return self._mention_numbers[mention], self._reading_number(of), self._date_numbers[date]

    def _add_entities(self, ranges: Sequence[Span | Observation], found: Sequence[_Entity]) -> None:
        if not found:
            return
        mentions, readings, dates = zip(*found, strict=True)
        for entity, mention in enumerate(mentions, len(self.starts)):
            self.postings[mention].append(entity)
        self.note_of.extend([len(self.notes)] * len(found))
        self.starts.extend([each.start for each in ranges])
        self.ends.extend([each.end for each in ranges])
        self.mention_of.extend(mentions)
        self.reading_of.extend(readings)
        self.date_of.extend(dates)

    def _reading_number(self, of: Span | Observation) -> int:
        details = of.attributes
        if "date" in details:
            details = {name: value for name, value in details.items() if name != "date"}
        words = (of.assertion or "present", of.doubt, *details, *details.values())
        if words not in self._reading_numbers:
            assertion, doubt, *rest = words = tuple(map(self._shared, words))
            shared = dict(zip(rest, rest[len(details) :], strict=False))
            self._reading_numbers[words] = len(self.readings)
            self.readings.append(Reading(assertion, doubt, shared))
        return self._reading_numbers[words]

    def _add_observation(self, each: Observation, text: str, spans: Sequence[Span]) -> None:
        if each.kind in _AS_ENTITIES:
            written, drugs = text[each.start : each.end], each.attributes.get("drugs", "")
            role = _AS_ENTITIES[each.kind]
            mention = Mention(role, written, each.name, drugs=drugs, is_entity=False)
            self._add_entities([each], [self._entity(mention, each, each.date)])
            return
        if each.name == "转移部位":
            site = each.attributes.get("organ") or str(each.value)
            mention = Mention(Role.DISEASE, "转移", site=site, is_entity=False)
            self._add_entities([each], [self._entity(mention, each, each.date)])
        elif each.name == "原发部位" and (each.doubt == ORIGIN or not _is_marked(each, spans)):
            is_inferred = each.doubt == ORIGIN
            name = f"{each.attributes['organ']}癌" if is_inferred else text[each.start : each.end]
            mention = Mention(Role.DISEASE, name, is_entity=False)
            self._add_entities([each], [self._entity(mention, each, each.date)])
        self._value_notes[each.name].append(len(self.notes))
        self.values[each.name].append(
            IndexedValue(
                self._shared(len(self.notes)),
                self._shared(each.start),
                self._shared(each.end),
                self._shared(each.value),
                each.second,
                self._shared(each.unit),
                each.sign,
                self._shared(each.date),
                self.readings[self._reading_number(each)],
            )
        )

    # Searching

    @cached_property
    def columns(self) -> list[str]:
        """The names of the export's own columns."""
        return list({name: None for note in self.notes for name in note.record.meta})

    def reading(self, entity: int) -> Reading:
        return self.readings[self.reading_of[entity]]

    def date(self, entity: int) -> str:
        return self.dates[self.date_of[entity]]

    def entities_in(self, note: int) -> range:
        return range(self._first_entity[note], self._first_entity[note + 1])

    def entities(self, mentions: Mapping[int, object], notes: Notes) -> Iterator[int]:
        """The entities that have one of these mentions."""
        if notes is None:
            return (entity for mention in mentions for entity in self.postings[mention])
        in_notes = (entity for note in notes for entity in self.entities_in(note))
        return (entity for entity in in_notes if self.mention_of[entity] in mentions)

    def values_of(self, name: str, notes: Notes) -> Iterable[IndexedValue]:
        if notes is None:
            return self.values.get(name, [])
        return [value for note in notes for value in self.values_in(name, note)]

    def values_in(self, name: str, note: int) -> list[IndexedValue]:
        notes = self._value_notes.get(name, ())
        first = bisect_left(notes, note)
        if first == len(notes) or notes[first] != note:
            return []
        return self.values[name][first : bisect_left(notes, note + 1, first)]

    def scan(self, words: Iterable[str]) -> None:
        """Find these folded words in all the notes, in one pass, for `occurrences` to give."""
        wanted = [word for word in set(words) if word not in self._words]
        if not wanted:
            return
        find, found = AhoCorasick(wanted).find_matches_as_indexes, [array("Q") for _word in wanted]
        for number, note in enumerate(self.notes):
            for word, start, _end in find(_copy(note.folded), overlapping=True):
                found[word].append(number << _OFFSET_BITS | start)
        self._words.update(zip(wanted, found, strict=True))

    def occurrences(self, word: str, notes: Notes) -> Iterator[tuple[int, int]]:
        """The note and the offset of each occurrence of a word that has been scanned for."""
        places = self._words[word]
        parts = [places]
        if notes is not None:
            edges = ([bisect_left(places, at << _OFFSET_BITS) for at in (n, n + 1)] for n in notes)
            parts = [places[first:after] for first, after in edges]
        return (divmod(place, 1 << _OFFSET_BITS) for part in parts for place in part)

    def excerpt(self, note: int, start: int, end: int) -> Record:
        """Part of a note as a record, with the ranges, roles and assertions of its entities."""
        spans = []
        for at in self.entities_in(note):
            if start <= self.starts[at] and self.ends[at] <= end:
                mention, assertion = self.mentions[self.mention_of[at]], self.reading(at).assertion
                if mention.is_entity:
                    first, last = self.starts[at] - start, self.ends[at] - start
                    spans.append(Span(first, last, mention.role, assertion, type_role=mention.role))
        whole = self.notes[note]
        meta, source = whole.record.meta, whole.record.source
        return Record(whole.text[start:end], tuple(spans), meta=meta, source=source)


def _is_marked(each: Observation, spans: Sequence[Span]) -> bool:
    """Whether one of a note's spans, which are in order, holds all of these words."""
    after = bisect_right(spans, each.start, key=attrgetter("start"))
    return bool(after) and each.end <= spans[after - 1].end
