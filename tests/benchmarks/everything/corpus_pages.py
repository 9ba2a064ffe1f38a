"""Times the buttons of those who build a corpus: the menus, Annotate, Review, Errors and Models."""

import subprocess
import sys
from dataclasses import replace
from functools import partial

from bingli.annotation.language import Language
from bingli.core.store.project import Project
from bingli.core.store.values import GOLD, Status
from bingli.gui.models.train_dialog import QUICK
from tests.benchmarks.everything.driver import accept, choose, driver, search
from tests.benchmarks.everything.timing import timed

START = "from tests.benchmarks.window import open_window; open_window().application.processEvents()"


def time_labelling(material):
    user, count = driver(), material.count
    window, step, click = user.window, user.step, user.click
    table = material.table("notes.csv", material.gold)
    corpus = material.written("corpus.jsonl", material.gold)
    with timed("start the window"):
        subprocess.run([sys.executable, "-c", START], check=True)
    step("open the guide", window.show_guide)
    window.guides.close()
    step("open the sample project", window.open_sample)

    page = user.open(material.project("masked notes")).annotate
    step("import a table, and de-identify it", page.hidden_import.act, files=[table])
    page = user.open(material.project("notes")).annotate
    step("import a table", partial(page.take, [table]))
    page = user.open(path := material.project("corpus")).annotate
    step("import a corpus", partial(page.take, [corpus]))
    assert len(page.browser.done) == count
    step("close the project", window.close_project)
    step("open it, with a backup", partial(window.open_project, path))

    page = window.workspace.annotate
    step("search", partial(search, page.browser.search, "发热"))
    step("clear the search", partial(search, page.browser.search, ""))
    step("filter by a type", partial(choose, page.browser.type, 1))
    step("Done, next", page.finish.click)
    _time_bulk_edits(user, page)
    click("export the corpus", page.export_button, files=[material.folder / "out.jsonl"])

    page.view.select(3, 6)
    step("mask everywhere", page.erasing.mask.trigger)
    step("delete a record", page.erasing.delete.trigger)
    assert page.browser.total == count - 1
    step("switch the language", partial(window.switch_language, Language.ZH))
    window.switch_language(Language.EN)
    step("restore a backup", window.restore)

    def type_password(dialog):
        for field in dialog.entry.fields:
            field.setText("secret")
        accept(dialog)

    step("set a password", window.set_password, type_password)
    assert window.workspace.project.password
    window.close_project()


def _time_bulk_edits(user, page):
    def merge_two_types(dialog):
        dialog.types.merge_targets.actions()[0].trigger()
        accept(dialog)

    def tick_all(dialog):
        dialog.listed.tick_all(True)
        accept(dialog)

    page.view.select(at := page.view.text.index("，"), at + 1)
    page.view.label("Sym")
    page.view.pick(next(span for span in page.view.spans if span.start == at))
    [like_this] = (each for each in page.actions() if each.text() == "Label all like this")
    user.step("label all like this", like_this.trigger, tick_all)
    user.click("undo that", page.undo)
    types = len(page.project.schema().types)
    user.click("merge two types", page.edit_types, merge_two_types)
    assert len(page.project.schema().types) == types - 1
    user.click("undo the merging of types", page.undo)


def time_a_team(material):
    """Two annotators each label all the records. They differ on every second one."""
    user, folder = driver(), material.folder / "team"
    step, click = user.step, user.click
    folder.mkdir()
    path = material.project(
        "team", (GOLD, [replace(r, spans=None, relations=()) for r in material.gold])
    )
    review = user.go_to(user.open(path).review)

    def hand_out_all(dialog):
        dialog.names.setText("甲，乙")
        dialog.overlap.setValue(100)
        dialog.count.setValue(material.count)
        user.wait(dialog)
        accept(dialog)

    def show(name, tab):
        step(name, partial(review.tabs.setCurrentWidget, tab))
        return tab

    click("hand out tasks", review.hand_out, hand_out_all, [folder])
    tasks = sorted(folder.glob("*.bingli-task"))
    for task, records in zip(tasks, (material.gold, material.other), strict=True):
        _label(task, records)
    click("merge two tasks", review.merge, files=tasks)
    click("merge them again", review.merge, files=tasks)
    show("Agreement", review.agreement)
    click("export the agreement", review.export_button, files=[folder / "agreement.xlsx"])
    click("draw spot checks", show("Spot checks", review.checks).draw)
    judge = show("Adjudication", review.adjudication)
    step("settle a dispute", partial(judge.versions.taken.emit, 0))
    click("take the undisputed", judge.unanimous)
    assert review.project.count(review.project.gold, Status.DONE) >= material.count // 2
    click("undo taking the undisputed", judge.undo_bar.undo)

    layers = (GOLD, material.gold), ("model", material.predicted)
    workspace = user.open(material.project("scored", *layers))
    review = user.go_to(workspace.review)
    show("Inconsistent", review.inconsistent)
    show("Disputed by a model", review.disputed)
    lines = show("Concordance", review.concordance)
    step("find words", partial(search, lines.search, "痛"))
    lines.search.clear()
    step("find a type", partial(choose, lines.type, 1))
    step("select all the lines", lines.table.selectAll)
    lines.new_type.setCurrentIndex(1)
    click("give them another type", lines.retype)
    click("undo that", lines.undo_bar.undo)
    _time_errors(user, workspace.errors, folder)
    review.tabs.setCurrentIndex(0)
    click("export the split corpus", user.go_to(review).split, files=[folder])
    user.window.close_project()


def _label(path, records):
    """Do an annotator's work in a task file."""

    def finish(entry):
        return replace(
            entry.with_labelling(records[entry.number - 1].labelling), status=Status.DONE
        )

    with Project(path) as task:
        task.edit(task.gold, "label", task.find(task.gold), finish)


def _time_errors(user, page, folder):
    user.go_to(page)
    for at in range(page.slice_by.count()):
        user.step(f"slice by {page.slice_by.itemText(at)}", partial(choose, page.slice_by, at))
    page.tabs.setCurrentWidget(kinds := page.sheets[2])
    cell = kinds.table.model().index(len(kinds.sheet.rows) - 2, 5)
    user.step("open a number's cases", partial(kinds.table.setCurrentIndex, cell))
    user.click("correct the gold", page.cases.correct)
    user.click("export the errors", page.export_button, files=[folder / "errors.xlsx"])


def time_models(material):
    """The quick learner learns from a fiftieth of the records. The others have no labels."""
    user, few = driver(), max(30, material.count // 50)
    rest = [replace(record, spans=None, relations=()) for record in material.gold[few:]]
    workspace = user.open(material.project("models", (GOLD, [*material.gold[:few], *rest])))

    def quick(dialog):
        dialog.preset.setCurrentIndex(dialog.preset.findData(QUICK))
        accept(dialog)

    page, packed = user.go_to(workspace.models), material.folder / "model.bingli-model"
    user.click("open the training dialog", page.train_button, lambda dialog: dialog.reject())
    user.click("train the quick learner", page.train_button, quick)
    user.click("export a model", page.pack, files=[packed])
    user.click("import a model", page.import_button, files=[packed])
    user.go_to(workspace.errors)
    user.click("the learning curve", workspace.errors.curve.draw)
    user.window.close_project()
