from bingli.annotation.markup import marked
from bingli.annotation.records import Record
from bingli.core.models.quick.combined import learners_types
from bingli.core.models.quick.refit import Hints
from bingli.core.operations.suggest import QUICK, Suggestions
from bingli.core.runtime.progress import SILENT
from tests.support import mentions


def test_a_type_of_ones_own_leaves_the_starter_its_types(project):
    project.import_records(
        [marked(f"因[胸痛|Sym]入院，予[阿司匹林|Med][{n}00mg|剂量]口服") for n in "123"], "notes"
    )
    suggestions, record = Suggestions(project), Record("有高血压，伴头痛，予阿司匹林100mg口服")
    suggestions.refit(SILENT)
    found = record.with_labelling(suggestions.suggest(QUICK, record, project.schema()))
    assert mentions(found) == [
        ("高血压", "Dis"),
        ("头痛", "Sym"),
        ("阿司匹林", "Med"),
        ("100mg", "剂量"),
    ]


def test_the_learner_takes_a_type_once_it_is_better_at_it():
    records = [marked(f"第{n}天，[伴头痛|Sym]，有[高血压|Dis]") for n in range(24)]
    hints = Hints({record.text: [] for record in records})
    assert learners_types(records, hints, {"Sym": "Sym", "Dis": "Dis"}) == {"Sym"}
    assert learners_types(records[:4], hints, {"Sym": "Sym", "Dis": "Dis"}) == set()
