"""What a person reads to check a cell or a patient: sentences, choices and a timeline."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from bingli.annotation.dates import parse_date
from bingli.annotation.language import _
from bingli.annotation.roles import Role
from bingli.annotation.spans import ASSERTION_NAMES
from bingli.annotation.text import Sentences
from bingli.core.study.cells import (
    HINTED,
    SAMPLE_DIFFERS,
    UNCOUNTED,
    Candidate,
    CellValue,
    flag_reason,
    value_text,
)
from bingli.core.study.picking import OUTSIDE
from bingli.core.study.summary import value_label
from bingli.core.study.table import StudyTable

_REACH = 60
_EVENTS = (Role.DISEASE, Role.TREATMENT, Role.DRUG, Role.TEST, Role.SYMPTOM)


class Quote(NamedTuple):
    """Some words of a note, between the rest of their sentence."""

    before: str
    words: str
    after: str


class Evidence(NamedTuple):
    """One candidate, as it is shown."""

    candidate: Candidate
    heading: str
    """Its value, or why it gives none."""
    date: str
    remark: str
    quote: Quote


def quote(table: StudyTable, candidate: Candidate, reach: int = _REACH) -> Quote:
    if candidate.written:
        return Quote("", candidate.written, "")
    text, start, end = table.index.notes[candidate.note].text, candidate.start, candidate.end
    first, last = Sentences(text).extent(start, end, reach)
    return Quote(text[first:start].lstrip(), text[start:end], text[end:last].rstrip())


def cell_evidence(table: StudyTable, row: int, name: str) -> list[Evidence]:
    """Every candidate of a cell, in the order of its notes."""
    column = table.columns[name]
    found: list[Evidence] = []
    for each in column.candidates(row):
        if found and _repeats(found[-1].candidate, each):
            continue
        note_date = table.index.notes[each.note].date
        remarks = []
        if each.assertion != "present" and each.doubt != UNCOUNTED:
            remarks.append(_(ASSERTION_NAMES.get(each.assertion, each.assertion)))
        if each.doubt not in ("", UNCOUNTED, HINTED):
            remarks.append(
                _("Outside the window") if each.doubt == OUTSIDE else flag_reason(each.doubt)
            )
        date = each.date or (_("note of {date}", date=note_date.iso) if note_date else "")
        heading = _("Not counted") if each.value is None else value_label(each.value)
        shown = Evidence(each, heading, date, " · ".join(remarks), quote(table, each))
        # Each text column of one row of the export is a note with the same other columns.
        if not (each.written and found and found[-1][1:] == shown[1:]):
            found.append(shown)
    return found


def cell_remarks(table: StudyTable, row: int, name: str | None) -> Iterator[str]:
    """Yield the remarks about a row, and about its cell for this variable."""
    if conflict := table.rows.in_doubt.get(row):
        yield conflict.description()
    if row in table.removed_by:
        criterion = table.study.criteria[table.removed_by[row]]
        yield _("Left out by “{criterion}”.", criterion=criterion.description)
    if name is None:
        return
    column = table.columns[name]
    if column.cell(row).corrected:
        yield _(
            "Corrected. Bingli had given: {value}", value=value_label(column.automatic(row).value)
        )
        if SAMPLE_DIFFERS in column.cell(row).flags:
            answer = column.answers[row].current[0].value or _("Missing")
            yield _("The answer in the sample was: {value}", value=answer)
    elif answers := column.answers.get(row):
        earlier = [*answers.shared, *answers.outdated][0]
        yield _("The earlier answer was: {value}", value=earlier.value or _("Missing"))
    if column.variable.formula:
        yield column.variable.formula
    for needed in column.variable.needs:
        yield f"{needed}: {value_label(table.cell(row, needed).value)}"
    if column.finder and not column.candidates(row):
        yield _("Nothing was found for it in these notes.")


def _repeats(one: Candidate, other: Candidate) -> bool:
    """Whether both give one value for the same words, as an entity and a rule often do."""
    return one.note == other.note and other.start < one.end and one.value == other.value


def value_choices(table: StudyTable, row: int, name: str) -> list[CellValue]:
    """The different values that a cell could take from its notes."""
    column = table.columns[name]
    values = [column.automatic(row).value, *(each.value for each in column.candidates(row))]
    return [value for value in dict.fromkeys(values) if value_text(value)]


def timeline(table: StudyTable, row: int) -> list[tuple[str, list[str]]]:
    """A row's events, by date. An undated laboratory value or dose takes its note's date."""
    index, notes = table.index, table.rows.notes[row]
    events: defaultdict[str, dict[str, None]] = defaultdict(dict)
    for note in notes:
        if date := index.notes[note].date:
            source = index.notes[note].record.source
            events[date.iso][f"【{source.column or source.file or _('Notes')}】"] = None
        for entity in index.entities_in(note):
            mention, reading = index.mentions[index.mention_of[entity]], index.reading(entity)
            is_event = mention.role in _EVENTS and reading.assertion in ("present", "past")
            day = index.date(entity)
            if not day and date and reading.assertion == "present" and "dose" in reading.attributes:
                day = "" if "stopped" in reading.attributes else date.iso
            if is_event and day:
                text = mention.text if mention.is_entity else mention.site + mention.text
                details = (reading.attributes.get(key, "") for key in ("dose", "frequency"))
                events[day][" ".join(filter(None, (text, *details)))] = None
    for name in index.values:
        for each in index.values_of(name, notes):
            note_date = index.notes[each.note].date
            day = each.date or (note_date.iso if note_date and each.unit else "")
            if day and each.value != "" and each.reading.assertion == "present":
                second = "" if each.second is None else f"/{value_text(each.second)}"
                events[day][f"{name} {each.sign}{value_text(each.value)}{second}{each.unit}"] = None
    return [(date, list(events[date])) for date in sorted(filter(parse_date, events))]
