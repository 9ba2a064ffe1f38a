"""Times the buttons of a clinician: the Extract and Coding pages."""

from functools import partial

from PySide6.QtCore import Qt

from bingli.core.models.loading import model_named
from bingli.core.study.browsing import Heading
from bingli.gui.study.sample_dialog import SampleChoice
from tests.benchmarks.everything.driver import accept, choose, driver, search

ANSWERS = 10


def time_a_study(material):
    user, records = driver(), material.gold
    first = material.table("first.csv", records[: material.count * 9 // 10])
    second = material.table("next.csv", records[material.count * 9 // 10 :])
    workspace = user.open(path := material.project("study"))
    page = user.go_to(workspace.extract)
    page.model.choose(model_named("dictionary"))
    user.step("a new study from nine tenths", partial(page.take, [first]))
    user.step("add the next export", partial(page.take_next_export, [second]))
    assert len(page.table.study.table.rows) == material.count // 2
    page.paste.note.setPlainText(records[0].text)
    user.click("extract a pasted note", page.paste.go)
    user.window.close_project()
    workspace = user.open(path)
    page = user.go_to(workspace.extract)

    _time_the_table(user, page.table)
    user.step("Table 1", partial(page.tabs.setCurrentWidget, page.summary))
    user.step("Table 1 by groups", partial(choose, page.summary.group_by, 1))
    user.step("the Notes tab", partial(page.tabs.setCurrentWidget, page.notes))
    user.click("export the workbook", page.export_button, files=[material.folder / "study.xlsx"])

    def mask(dialog):
        dialog.masks.setChecked(True)
        accept(dialog)

    user.click("export it masked", page.export_button, mask, [material.folder / "masked.xlsx"])
    _time_coding(user, workspace.coding, material)
    user.go_to(page)
    user.step("delete the results", page.menu.commands()[-1].act)
    assert page.study is None
    user.window.close_project()


def _time_the_table(user, view):
    def add_variable(dialog):
        search(dialog.search, "皮疹和瘙痒")
        user.wait(dialog)
        accept(dialog)

    def add_criterion(dialog):
        dialog.formula.setText("[年龄] ≥ 30")
        dialog.include.click()
        user.wait(dialog)
        accept(dialog)

    def read_sample(dialog):
        if isinstance(dialog, SampleChoice):
            accept(dialog)
            return
        for _answer in range(ANSWERS):
            dialog.answer.codes[0].click()
            user.wait(dialog)

    def filter_by_first(dialog):
        dialog.values.item(0).setCheckState(Qt.CheckState.Checked)
        accept(dialog)

    user.click("add a variable", view.variables, add_variable)
    user.click("add a criterion", view.criteria, add_criterion)
    user.step("one row a visit", partial(choose, view.unit, 1))
    user.click("undo that", view.undo)
    user.click("next to check", view.next_flag)
    user.click("confirm a cell", view.side.confirm)
    view.grid.go_to_column(Heading("皮疹和瘙痒"))
    user.click(f"check a sample of {ANSWERS}", view.check, read_sample)
    sort, _descending, filtering, _edit = view.row_tools.commands(Heading("年龄"))
    user.step("sort", sort.act)
    user.step("filter", filtering.act, filter_by_first)
    user.step("find a patient", partial(view.row_tools.search.textEdited.emit, "B0000001"))


def _time_coding(user, page, material):
    user.go_to(page)
    user.step("load a code list", page.load_list.act, files=[material.code_list])
    print(f"# {len(page.queue.wordings)} wordings")
    user.step("search the list", partial(page.chooser.search.setText, "肺炎"))
    page.chooser.search.clear()
    for name in ("code a wording", "code another"):
        user.step(name, partial(page.chooser.decided.emit, page.chooser.choice.listed[:1]))
    user.click("undo a coding", page.undo)
    user.click("update the proposals", page.renew)
    earlier = material.codings(material.count // 2)
    user.step("load half as many earlier codings", page.load_earlier.act, files=[earlier])
    user.go_to(page)
