"""A study's table: a row for each patient or visit, and a column for each variable."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property

from bingli.annotation.language import _
from bingli.annotation.text import fold
from bingli.core.runtime.progress import SILENT, Progress
from bingli.core.study.cells import Cell, CellValue, Code, urgency, value_text
from bingli.core.study.checks import check_definitions, in_dependency_order
from bingli.core.study.columns import VariableColumn
from bingli.core.study.corrections import Correction
from bingli.core.study.criteria import FlowStep
from bingli.core.study.index import IndexedNote, ResultIndex
from bingli.core.study.matching import Matcher, Wordings
from bingli.core.study.rows import Rows
from bingli.core.study.sources.columns import ColumnFinder
from bingli.core.study.sources.finder import Finder
from bingli.core.study.sources.measurements import MeasurementFinder
from bingli.core.study.sources.mentions import MentionFinder
from bingli.core.study.study import Study
from bingli.core.study.variables import USUAL_GROUP, ValueSource, ValueType, Variable
from bingli.core.terminology.names import Names
from bingli.core.terminology.rules import group_of
from bingli.core.terminology.units import known_test


class StudyTable:
    """The table of one state of a study. It never changes, so any thread may read it.

    `with_study` gives the next state, and works out only the columns that differ.
    """

    def __init__(
        self,
        index: ResultIndex,
        study: Study,
        progress: Progress = SILENT,
        earlier: "StudyTable | None" = None,
    ) -> None:
        self.index = index
        self.study: Study
        self.wordings: Wordings
        self.rows: Rows
        if earlier and earlier.study.terms == study.terms:
            self.wordings = earlier.wordings
        else:
            self.wordings, earlier = Wordings(index.mentions, Names(study.terms)), None
        grouping = study.by_visit, study.same_person
        if earlier and (earlier.study.by_visit, earlier.study.same_person) == grouping:
            self.rows = earlier.rows
        else:
            self.rows, earlier = Rows(index.notes, study.same_person, by_visit=study.by_visit), None
        check_definitions(study.variables, study.criteria)
        unchanged = set(earlier.variables if earlier else ())
        self.variables: tuple[Variable, ...] = tuple(
            each if each in unchanged else self._with_unit(self.resolve_group(each))
            for each in study.variables
        )
        self.study = replace(study, variables=self.variables)
        self.columns: dict[str, VariableColumn] = {}
        """By name. The criteria have columns too."""
        self._fill(earlier.columns.values() if earlier else (), progress)

    def with_study(self, study: Study, progress: Progress = SILENT) -> "StudyTable":
        return StudyTable(self.index, study, progress, self)

    def _fill(self, earlier: Iterable[VariableColumn], progress: Progress) -> None:
        known = {_identity(column.variable): column for column in earlier}
        corrections: defaultdict[str, list[Correction]] = defaultdict(list)
        for correction in self.study.corrections:
            corrections[correction.variable].append(correction)
        wanted = in_dependency_order([*self.variables, *(c.variable for c in self.study.criteria)])
        finders = {v.name: self._finder(v) for v in wanted if _identity(v) not in known}
        self.index.scan(word for finder in finders.values() if finder for word in finder.words)

        for variable in progress.each(_("Building the table"), wanted, len(wanted)):
            inputs = [self.columns[name] for name in variable.needs]
            old, given = known.get(_identity(variable)), corrections[variable.name]
            if (
                old
                and (old.variable, old.corrections) == (variable, given)
                and old.is_built_on(inputs)
            ):
                self.columns[variable.name] = old
            else:
                finder = old.finder if old else finders[variable.name]
                self.columns[variable.name] = VariableColumn(
                    variable, finder, self.rows, inputs, given, old
                )

    def _finder(self, variable: Variable) -> Finder | None:
        match variable.source:
            case ValueSource.FORMULA:
                return None
            case ValueSource.MEASUREMENT:
                return MeasurementFinder(variable, self.index)
            case ValueSource.COLUMN:
                return ColumnFinder(variable, self.index)
        return MentionFinder(variable, self.index, self.wordings)

    def resolve_group(self, variable: Variable) -> Variable:
        """The variable with the group of types that it is most often found in, if it names none."""
        if variable.type_group != USUAL_GROUP:
            return variable
        mentions, words = self.index.mentions, set(map(fold, variable.contains))
        found = Matcher(replace(variable, type_group=""), self.wordings.names).matches(
            self.wordings
        )
        exact = [number for number in found if fold(mentions[number].text) in words]
        groups: Counter[str] = Counter()
        for number in exact or found:
            groups[group_of(mentions[number].role)] += len(self.index.postings[number])
        return replace(
            variable, type_group=max(groups, key=groups.__getitem__, default="condition")
        )

    def _with_unit(self, variable: Variable) -> Variable:
        """Store the unit that was found in the notes as part of the definition.

        Otherwise the next export could change it, and so the meaning of every correction.
        """
        is_test = variable.source is ValueSource.MEASUREMENT and known_test(variable.contains[0])
        if variable.type is not ValueType.NUMBER or variable.unit or is_test:
            return variable
        finder = self._finder(variable)
        return replace(variable, unit=finder.unit) if finder else variable

    # Rows and cells

    def cell(self, row: int, name: str) -> Cell:
        return self.columns[name].cell(row)

    def notes(self, row: int) -> list[IndexedNote]:
        return [self.index.notes[number] for number in self.rows.notes[row]]

    def row_name(self, row: int) -> str:
        """The patient's or the visit's number or, without one, where its first note is from."""
        record = self.index.notes[self.rows.notes[row][0]].record
        numbers = (
            [record.visit, record.patient]
            if self.study.by_visit
            else [record.patient, record.visit]
        )
        place = " ".join(str(part) for part in (record.source.file, record.source.row) if part)
        return next(filter(None, numbers), place or str(row + 1))

    def correction(self, row: int, name: str, value: CellValue) -> Correction:
        """The correction that gives this cell this value."""
        column = self.columns[name]
        return Correction(
            name,
            column.variable.definition,
            self.rows.owners[row],
            self.rows.note_keys(row),
            value_text(value),
            value_text(column.automatic(row).value),
        )

    # Criteria

    @cached_property
    def _selection(self) -> tuple[list[int], list[FlowStep], dict[int, int]]:
        remaining, steps = list(range(len(self.rows))), []
        removed_by: dict[int, int] = {}
        for number, criterion in enumerate(self.study.criteria):
            answers = self.columns[criterion.variable.name].cells
            lacking = Code.DENIED if criterion.asks_only_for_values else Code.UNMENTIONED
            missing = sum(answers[row].value is lacking for row in remaining)
            gone = [r for r in remaining if (answers[r].value is Code.YES) == criterion.excludes]
            removed_by |= dict.fromkeys(gone, number)
            remaining = [row for row in remaining if row not in removed_by]
            steps.append(FlowStep(criterion, len(gone), missing, len(remaining)))
        return remaining, steps, removed_by

    @property
    def included(self) -> list[int]:
        """The rows that pass every criterion."""
        return self._selection[0]

    @property
    def flow(self) -> list[FlowStep]:
        return self._selection[1]

    @property
    def removed_by(self) -> dict[int, int]:
        """For each row that is left out, the number of the criterion that removed it."""
        return self._selection[2]

    # Checking

    def rows_to_check(self, name: str) -> frozenset[int]:
        """The variable's flagged rows, without those that are excluded for another reason."""
        rows, removed_by = self.columns[name].flagged_rows, self.removed_by
        if not removed_by:
            return rows
        deciding = {n for n, each in enumerate(self.study.criteria) if name in each.variable.needs}
        return frozenset(r for r in rows if r not in removed_by or removed_by[r] in deciding)

    def cells_to_check(self) -> Iterator[tuple[int, int, int]]:
        """Yield each flagged cell's urgency, row and column. The likeliest error sorts first."""
        for place, variable in enumerate(self.variables):
            found = self.columns[variable.name].cells
            for row in self.rows_to_check(variable.name):
                yield urgency(found[row].flags[0]), row, place


def _identity(variable: Variable) -> object:
    """Two variables with the same identity have the same automatic cells."""
    return variable.definition, variable.hints
