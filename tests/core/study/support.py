"""Small studies for tests. Their notes are model-written, with their entities marked."""

from dataclasses import replace

from bingli.annotation.markup import marked
from bingli.annotation.records import Source
from bingli.core.study.cells import value_text
from bingli.core.study.index import ResultIndex
from bingli.core.study.proposals import build_table
from bingli.core.study.ready_made import ready_made, with_needed
from bingli.core.study.study import Study
from bingli.core.study.variables import Variable
from tests.support import through_rules

FEVER = Variable("发热", ("发热",))


def note(markup, patient="甲", visit="1", date="", **columns):
    source = Source("a.csv", id_column="住院号", patient_column="患者", date_column="日期")
    meta = {"患者": patient, "住院号": visit, "日期": date, **columns}
    return replace(marked(markup), meta=meta, source=source)


def variable(name, words="", **fields):
    return Variable.from_json({"name": name, "contains": words.split(), **fields})


def table(notes, *variables, stages=None, **study):
    """A variable may be given by its ready-made name."""
    index = ResultIndex()
    for number, record in enumerate(notes):
        index.add(number, through_rules(record, stages))
    given = with_needed(ready_made()[each] if isinstance(each, str) else each for each in variables)
    return build_table(index, Study(given, **study))


def patients(*markups):
    return [note(markup, f"P{number}") for number, markup in enumerate(markups)]


def shown(made, name):
    """Each row's value as text, with its first flag after a question mark."""
    cells = (made.cell(row, name) for row in range(len(made.rows)))
    return ["?".join([value_text(cell.value), *cell.flags[:1]]) for cell in cells]


def cells_of(given, *markups, **study):
    """The cells of one variable, for patients who have one note each."""
    return shown(table(patients(*markups), given, **study), getattr(given, "name", given))


def corrected(made, row, name, value):
    given = (*made.study.corrections, made.correction(row, name, value))
    return made.with_study(replace(made.study, corrections=given))
