"""Relations, from two annotators' tasks to a trained model and back to a task."""

from dataclasses import replace

from bingli.annotation.definitions import AttributeType, RelationType, Value
from bingli.annotation.labelling import Labelling
from bingli.annotation.records import Record
from bingli.annotation.schema import SchemaEdit
from bingli.core.models.folders import library
from bingli.core.operations.train import Training
from bingli.core.operations.training_setup import project_corpus
from bingli.core.runtime.progress import SILENT
from bingli.core.store.project import Project
from bingli.core.store.values import Status
from tests.tiny import RELATED, TINY, related

DIFFERENT = related("有[糖尿病|Dis|past]，[肺炎|Dis|present]予[头孢|Med|present]。", (3, 1))
"""The second note with another assertion, and with the drug joined to the other disease."""


def define_details(project):
    schema = project.schema()
    degree = AttributeType("程度", (Value("重", key="Z"),), ("Sym",))
    treats = RelationType("treats", ("Med",), ("Dis",), key="1")
    details = replace(schema, attributes=(*schema.attributes, degree), relations=(treats,))
    project.edit_schema(SchemaEdit([(kind.name, kind) for kind in schema.types], {}, "", details))


def hand_out(person, folder, names, suggestions=0):
    def fill(dialog):
        dialog.names.setText(names)
        dialog.overlap.setValue(100)
        dialog.suggestions.setCurrentIndex(suggestions)
        person.wait()
        dialog.go.click()

    folder.mkdir()
    person.in_dialog = fill
    person.choose(folder)
    person.click(person.go_to("review").hand_out)
    person.wait()
    return sorted(folder.glob("*.bingli-task"), key=lambda path: "乙" in path.name)


def label(path, records):
    """Write an annotator's finished work into their task."""
    said = {record.text: record.labelling for record in records}
    with Project(path) as task:
        task.edit(
            task.gold,
            "label",
            task.find(task.gold),
            lambda e: replace(e.with_labelling(said[e.record.text]), status=Status.DONE),
        )


def tab(person, page, view):
    page.tabs.setCurrentWidget(view)
    person.wait()
    return view


def test_relations_go_through_tasks_adjudication_training_extraction_and_errors(
    person, project, base, tmp_path
):
    define_details(project)
    project.import_records([Record(record.text) for record in RELATED], "notes")
    person.open(project, "review")
    paths = hand_out(person, tmp_path / "first", "甲，乙")
    label(paths[0], RELATED)
    label(paths[1], [*RELATED, DIFFERENT])

    review = person.go_to("review")
    person.choose(*paths)
    person.click(review.merge)
    person.wait()
    rows = tab(person, review, review.agreement).sheet.sheet.rows
    scores = {str(row[2]): row[4].value for row in rows}
    assert (scores["All types"], scores["→treats"]) == (100, 50)

    judge, lead = tab(person, review, review.adjudication), review.project
    person.qtbot.waitUntil(judge.versions.hasFocus)
    offered = []
    while judge.state.dispute:
        offered.append([version.words for version in judge.versions.versions])
        person.press("A")
    assert offered == [
        ["possible", "present"],
        ["no relation", "头孢 → 糖尿病 · treats"],
        ["头孢 → 肺炎 · treats", "no relation"],
    ]
    person.press("Ctrl+Return")
    person.click(judge.unanimous)
    person.wait()
    assert [r.labelling for r in lead.finished(lead.gold)] == [r.labelling for r in RELATED]

    models = person.go_to("models")
    corpus, folder = project_corpus(lead, SILENT), library.free_folder("related")
    Training(corpus, folder, TINY, base=str(base), schema=lead.schema())(SILENT)
    models.refresh("related")
    person.click(models.use)
    person.window.workspace.extract.whole_project.act()
    person.wait()
    found = [record.labelling.links() for record in lead.finished(lead.layer("related"))]
    assert found == [record.labelling.links() for record in RELATED]

    lead.edit(lead.gold, "label", [1], lambda e: e.with_labelling(Labelling(e.record.spans)))
    errors = person.go_to("errors")
    person.wait()
    details = tab(person, errors, errors.sheets[-1])
    place = [str(row[0]) for row in details.sheet.rows].index("→treats")
    details.table.setCurrentIndex(details.table.model().index(place, 5))
    assert errors.cases.case.describe(gold=False) == "氨氯地平 →treats 高血压"
    person.click(errors.cases.correct)
    person.wait()
    assert details.sheet.rows[place][3].value == 100
    assert lead.entry(lead.gold, 1).record.labelling == RELATED[0].labelling

    lead.import_records([Record(RELATED[0].text, meta={"科室": "内科"})], "more")
    [path] = hand_out(person, tmp_path / "second", "甲", suggestions=2)
    library.remove(folder)
    page = person.open(Project(path))
    person.qtbot.waitUntil(lambda: bool(page.view.suggested_details))
    person.press("A")
    assert page.entry.record.labelling == RELATED[0].labelling
