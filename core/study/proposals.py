"""The variables that a new study starts with, so that its first table is useful as it is."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from bingli.annotation.roles import Role
from bingli.core.runtime.progress import SILENT, Progress
from bingli.core.study.cells import is_positive
from bingli.core.study.index import ResultIndex
from bingli.core.study.matching import Matcher
from bingli.core.study.ready_made import VariableSet, ready_made, variable_sets, with_needed
from bingli.core.study.sources.finder import NOT_KNOWN, meets
from bingli.core.study.study import Study
from bingli.core.study.table import StudyTable
from bingli.core.study.variables import FROM_MENTIONS, ValueSource, ValueType, Variable
from bingli.core.terminology.rules import group_of

COMMONEST = 20
FITTING_SHARE = 0.15
"""A set fits when this share of the rows has one of the findings that it is about."""
USEFUL_SHARE = 0.01
"""A variable of a fitting set is proposed when this share of the rows has a value for it."""


def build_table(index: ResultIndex, study: Study, progress: Progress = SILENT) -> StudyTable:
    """The study's table. If it has no variables, those that fit the notes are proposed."""
    if study.variables:
        return StudyTable(index, study, progress)
    table = StudyTable(index, replace(study, criteria=()), progress)
    counts = _Counts(table)
    sets = [each for each in variable_sets() if counts.fits(each)]
    sets.sort(key=lambda each: each is not variable_sets()[0] and not each.fits)
    least = max(1, USEFUL_SHARE * len(table.rows))
    likely = [v for each in sets for v in each.variables if counts.may_reach(v, least)]
    table = table.with_study(replace(table.study, variables=with_needed(likely)), progress)

    def is_useful(variable: Variable) -> bool:
        values = (cell.value for cell in table.columns[variable.name].cells.values())
        return sum(map(is_positive, values)) >= least

    names = [name for each in study.criteria for name in each.variable.needs]
    variables = [*filter(is_useful, likely), *counts.commonest(study)]
    chosen = with_needed(variables, filter(None, [*names, study.group_by]))
    return table.with_study(replace(study, variables=chosen), progress)


class _Counts:
    """Counts the rows that have each finding. For speed it looks only at entities."""

    def __init__(self, table: StudyTable) -> None:
        self._table, self._index = table, table.index
        self._matches = {
            name: Matcher(variable, table.wordings.names).matches(table.wordings)
            for name, variable in ready_made().items()
            if variable.source in FROM_MENTIONS and variable.type is ValueType.YES_NO
        }
        self._affirming = {
            name: self._rows(found, ready_made()[name].only)
            for name, found in self._matches.items()
        }

    def _rows(self, mentions: Iterable[int], only: Iterable[str] = ()) -> set[int]:
        index, row_of = self._index, self._table.rows.row_of
        return {
            row_of[index.note_of[entity]]
            for mention in mentions
            for entity in index.postings[mention]
            if (reading := index.reading(entity)).assertion in ("present", "past")
            and reading.doubt != NOT_KNOWN
            and (not only or all(meets(reading.attributes, condition) for condition in only))
        }

    def fits(self, given: VariableSet) -> bool:
        if not given.fits:
            return given.fits is not None
        rows = set[int]().union(*(self._affirming[name] for name in given.fits))
        return len(rows) >= max(1, FITTING_SHARE * len(self._table.rows))

    def may_reach(self, variable: Variable, least: float) -> bool:
        if variable.source is ValueSource.COLUMN and variable.type is ValueType.DATE:
            return False  # The export's own column is in the table already.
        return variable.name not in self._affirming or len(self._affirming[variable.name]) >= least

    def commonest(self, study: Study) -> list[Variable]:
        """The findings that most rows affirm, and any that have been corrected."""
        known, mentions = ready_made(), self._index.mentions
        findings = {
            name: known[name]
            for name, found in self._matches.items()
            if self._affirming[name] or (found and known[name].contains)
        }
        counts = {name: len(self._affirming[name]) for name in findings}
        # An operation such as 胃癌根治术 is a finding of its own, though it names a disease.
        covered = {
            number
            for name, found in self._matches.items()
            for number in found
            if known[name].contains
            and (known[name].type_group or group_of(mentions[number].role) != "treatment")
        }
        corrected = dict.fromkeys(each.variable for each in study.corrections)
        others: defaultdict[str, list[int]] = defaultdict(list)
        for number, mention in enumerate(mentions):
            if mention.role in (Role.TEST, Role.SIGN, Role.SITE) or not mention.is_entity:
                continue
            name = self._table.wordings.names.standard(mention.text, mention.role).name
            if (number not in covered or name in corrected) and name not in known and len(name) > 1:
                findings.setdefault(name, Variable(name, (name,), (), group_of(mention.role)))
                others[name].append(number)
        counts |= {name: len(self._rows(found)) for name, found in others.items()}
        ranked = sorted(counts, key=lambda name: -counts[name])[:COMMONEST]
        findings = {**known, **findings}
        return [findings[name] for name in dict.fromkeys([*ranked, *corrected]) if name in findings]
