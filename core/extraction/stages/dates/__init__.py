"""The stage that dates what the other stages have found."""

from bisect import bisect_right
from dataclasses import dataclass, replace

from bingli.annotation.observations import Observation
from bingli.annotation.roles import Role
from bingli.core.extraction.note import Entity, Note
from bingli.core.extraction.stage import Stage
from bingli.core.extraction.stages.dates.durations import add_durations
from bingli.core.extraction.stages.dates.expressions import PATTERNS, TimeReader, When
from bingli.core.terminology.patterns import end_before, start_after

_REACH = 400
"""How far a date reaches in a note that has no full stops."""


class Dates(Stage):
    """Fills `date` and `duration`. It runs last, so that it can date the observations too.

    A date holds from where it stands to the end of its sentence, the next date, or a clause such
    as 术后… that moves on in time. A date in brackets belongs to what stands before it. A list of
    dates gives `dates` as well, a range gives `until`, and 3月前 gives `ago`.

    2019.3.6行胃癌根治术，术后予化疗 dates the operation 2019-03-06, and leaves 化疗 undated.
    """

    name = "dates"
    revision = 2
    data_files = ("rules/dates.toml",)

    def read(self, note: Note) -> None:
        add_durations(note)
        times = TimeReader(note).read()
        _add_date_of_operation(note, times)
        scopes = _Scopes(note, times)
        for entity in note.entities:
            if (scope := scopes.around(entity.start)) and _happened_then(note, entity, scope):
                _add_time(entity, scope.when)
        note.observations = [_dated(each, scopes) for each in note.observations]


@dataclass(frozen=True, slots=True)
class _Scope:
    """The range of the text that an expression of time holds for."""

    start: int
    end: int
    when: When


class _Scopes:
    """Finds the time that holds at any place in a note."""

    def __init__(self, note: Note, times: list[When]) -> None:
        self._note = note
        self._entity_starts = [entity.start for entity in note.entities]
        self._scopes: list[_Scope] = []
        for when in times:
            if scope := self._scope_of(when):
                while self._scopes and self._scopes[-1].start >= scope.start:
                    self._scopes.pop()
                self._scopes.append(scope)
        self._starts = [scope.start for scope in self._scopes]

    def around(self, offset: int) -> _Scope | None:
        index = bisect_right(self._starts, offset)
        return self._scopes[index - 1] if index and offset < self._scopes[index - 1].end else None

    def _scope_of(self, when: When) -> _Scope | None:
        text = self._note.folded
        before = text[max(when.start - 12, 0) : when.start]
        end = end_before(PATTERNS.shift, text, when.end, _REACH)
        if item := PATTERNS.next_item.match(text, when.end, end):
            end = item.end()
        if PATTERNS.heading.search(before):
            return _Scope(when.start, when.end, when)
        bracket = PATTERNS.in_brackets.search(before)
        if bracket and PATTERNS.closes_brackets.match(text, when.end):
            owner = self._entity_before(when.start - len(bracket[0]), 6)
            if owner and owner.role is not Role.TEST:
                return _Scope(owner.start, when.end, when)
            return _Scope(owner.start if owner else when.start, end, when)
        if PATTERNS.dated_after.search(before):
            owner = self._entity_before(when.start, 8)
            return _Scope(owner.start if owner else when.start, when.end, when)
        if not when.ago and PATTERNS.ends_clause.match(text, when.end):
            # 行胃癌根治术 2019-3-6。
            owner = self._entity_before(when.start, 1)
            if owner and owner.role is not Role.SYMPTOM and not self._is_dated(owner):
                return _Scope(owner.start, end, when)
        return _Scope(when.start, end, when)

    def _is_dated(self, entity: Entity) -> bool:
        return bool(self._scopes) and self._scopes[-1].end > entity.start

    def _entity_before(self, offset: int, reach: int) -> Entity | None:
        """The entity that ends at most `reach` characters before the offset, in the same clause."""
        index = bisect_right(self._entity_starts, offset - 1)
        entity = self._note.entities[index - 1] if index else None
        if entity is None or offset - entity.end > reach:
            return None
        return None if PATTERNS.clause_end.search(self._note.folded, entity.end, offset) else entity


def _happened_then(note: Note, entity: Entity, scope: _Scope) -> bool:
    """Whether the date is this entity's, and not only that of the sentence that mentions it."""
    text, when = note.folded, scope.when
    if entity.start < when.start:
        return True
    if entity.role in (Role.SITE, Role.NONE):
        return False
    is_earlier = PATTERNS.earlier.match(text, entity.end) or entity.text.endswith(("术后", "疗后"))
    if entity.role not in (Role.TREATMENT, Role.DRUG):
        return not is_earlier or entity.role is not Role.DISEASE
    clause = max(when.end, start_after(PATTERNS.clause_end, text, entity.start, 80))
    # A list of diagnoses names old operations too, so the note must say that this one was done.
    is_done = entity.start - when.end < 3 or PATTERNS.performed.search(
        text, max(when.end, entity.start - 80), entity.start
    )
    is_far = "procedure" in entity.attributes and entity.start - when.end > 20
    if (is_earlier or is_far) and not is_done:
        return False
    if entity.assertion == "planned" and clause > when.end + 1:
        return False
    is_rough = when.ago or (when.dates and not when.dates[0].day)
    if is_rough or PATTERNS.same_day.search(text, clause, entity.start):
        return True
    other = PATTERNS.other_event.search(text, when.end, clause)
    # In 2019-3-6行化疗，同时予止吐药 the other event is also a treatment, so the date is shared.
    return not other or bool(
        PATTERNS.treated.search(
            text, when.end, end_before(PATTERNS.clause_end, text, other.end(), 80)
        )
    )


def _add_date_of_operation(note: Note, times: list[When]) -> None:
    """An operation record gives 手术日期 in a field of its own, apart from the operation's name."""
    text = note.folded
    fields = [
        when
        for when in times
        if when.dates and PATTERNS.operation_date.search(text, max(when.start - 10, 0), when.start)
    ]
    if len(fields) != 1:
        return
    for entity in note.entities:
        is_named = PATTERNS.operation_name.search(text, max(entity.start - 60, 0), entity.start)
        if "procedure" in entity.attributes and is_named:
            _add_time(entity, fields[0])


def _add_time(entity: Entity, when: When) -> None:
    for key, value in when.details.items():
        entity.add_detail(key, value, when.start, when.end)


def _dated(observation: Observation, scopes: _Scopes) -> Observation:
    scope = scopes.around(observation.start)
    if observation.date or observation.kind == "habit" or not (scope and scope.when.dates):
        return observation
    details = dict(scope.when.details)
    date = details.pop("date")
    if observation.kind in ("regimen", "drug"):
        return replace(observation, date=date, attributes={**observation.attributes, **details})
    return replace(observation, date=date)
