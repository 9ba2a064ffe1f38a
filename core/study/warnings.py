"""What the user must be told about a table before they rely on it."""

from collections.abc import Callable, Iterator

from bingli.annotation.language import _
from bingli.core.study.cells import UNCOUNTED
from bingli.core.study.corrections import rows_of
from bingli.core.study.table import StudyTable

_MOST_NAMED = 5


def table_warnings(table: StudyTable, show_number: Callable[[str], str] = str) -> Iterator[str]:
    """`show_number` may mask the patients' numbers that are quoted."""
    if undecided := [each for each in table.rows.conflicts if each.same_person is None]:
        yield _(
            "Conflicts between patients' numbers and their names, sexes or identity cards: "
            "{count}. {examples} These people have separate rows, which are flagged. Decide in the "
            "window, or give --conflicting-ids same or different.",
            count=len(undecided),
            examples=" ".join(each.description(show_number) for each in undecided[:_MOST_NAMED]),
        )
    unfound = []
    for variable in table.variables:
        column = table.columns[variable.name]
        if any(cell.value != column.empty.value for cell in column.cells.values()):
            continue
        if count := sum(UNCOUNTED in cell.flags for cell in column.cells.values()):
            yield _(
                "Nothing was counted for {name}, but its words are in the text of {count} rows, "
                "which are flagged.",
                name=variable.name,
                count=count,
            )
        else:
            unfound.append(variable.name)
    if unfound:
        yield _("No value was found for: {names}", names="、".join(unfound))
    in_use = (each for each in table.study.corrections if each.variable in table.columns)
    if count := sum(not rows_of(each, table.rows) for each in in_use):
        yield _("Corrections that belong to no row of this table: {count}.", count=count)
    if table.study.criteria and not table.included:
        yield _("No row meets the criteria, so the table is empty.")
