"""What a definition would give, to show while it is being typed."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from bingli.annotation.language import _
from bingli.core.runtime.progress import SILENT, Progress
from bingli.core.study.cells import HINTED, UNCOUNTED, is_positive
from bingli.core.study.evidence import Quote, quote
from bingli.core.study.matching import code_ranges
from bingli.core.study.ready_made import with_needed
from bingli.core.study.summary import describe
from bingli.core.study.table import StudyTable
from bingli.core.study.variables import FROM_MENTIONS, Variable

MOST_QUOTES = 200


@dataclass(frozen=True)
class VariablePreview:
    """One variable's matches, values and missed words over all the rows of a table."""

    variable: Variable
    """The variable, with its group of types filled in if that was guessed."""
    summary: str
    distribution: list[list[str]]
    matches: list[tuple[str, Counter[str]]]
    """Each wording with its assertions, the commonest first."""
    uncounted: list[tuple[str, Quote]]
    """The first few words that were not counted, each with the name of its row."""
    uncounted_notes: int


def preview_variable(
    table: StudyTable, variable: Variable, others: Sequence[Variable], progress: Progress = SILENT
) -> VariablePreview:
    """Compute the preview. `others` are the variables that it may need.

    A bad definition raises `Problem`.
    """
    available = {each.name: each for each in (*others, variable)}
    needed, waiting = {}, [variable.name]
    while waiting:
        if (name := waiting.pop()) in available and name not in needed:
            needed[name] = available[name]
            waiting += needed[name].needs
    study = replace(
        table.study, variables=with_needed(needed.values()), criteria=(), corrections=()
    )
    trial = table.with_study(study, progress)
    column, rows = trial.columns[variable.name], range(len(table.rows))

    wordings: defaultdict[str, Counter[str]] = defaultdict(Counter)
    uncounted, notes = [], table.index.notes
    for each in column.finder.candidates(None) if column.finder else ():
        if each.doubt == UNCOUNTED:
            uncounted.append(each)
        elif each.doubt != HINTED:
            text = each.written or notes[each.note].text[each.start : each.end]
            wordings[text][each.assertion] += 1
    summary = _(
        "Rows with a yes or a value: {count} of {total}. Flagged: {flagged}.",
        count=sum(is_positive(cell.value) for cell in column.cells.values()),
        total=len(rows),
        flagged=len(column.flagged_rows),
    )
    by_codes = variable.source in FROM_MENTIONS and code_ranges(variable)
    if by_codes and not wordings and not any(each.code for each in table.index.mentions):
        advice = _("No mention has a code yet. To search by codes, load a code list under Coding.")
        summary = _("{first} {second}", first=summary, second=advice)
    return VariablePreview(
        column.variable,
        summary,
        list(describe(column, [rows])),
        sorted(wordings.items(), key=lambda pair: -pair[1].total()),
        [
            (table.row_name(table.rows.row_of[each.note]), quote(table, each, 20))
            for each in sorted(uncounted, key=lambda each: each[:2])[:MOST_QUOTES]
        ],
        len({each.note for each in uncounted}),
    )
