"""Follows the clinician's guide in the window, and checks that each says what the other does."""

import re

from PySide6.QtCore import Qt

from bingli.annotation.language import _
from bingli.core.operations.guides import page_path
from bingli.core.study.browsing import Heading
from bingli.gui.study.sample_dialog import SampleChoice
from tests.support import sheet

# The patients whose pathology reports in the sample notes have positive nodes.
NODE_POSITIVE = {f"1001{number:02}" for number in (1, 3, 4, 9, 12, 16, 18, 21, 24, 26, 29, 31)}
KEYS = {"空格": "Space", "回车": "Return", "Enter": "Return", "Space": "Space", "F3": "F3"}


class Reader:
    """Does each numbered section of the guide, in the window's language.

    `take_picture` is called with a picture's name, and with the dialog that it shows, if any.
    """

    def __init__(self, person, take_picture=lambda name, dialog=None: None):
        self.person, self.take_picture = person, take_picture
        guide = page_path("clinician.md").read_text(encoding="utf-8")
        self.sections = re.split(r"^## \d\. ", guide, flags=re.MULTILINE)[1:]
        self.section, self.quoted = "", []

    def follow(self, workbook):
        steps = (
            self.read_the_export,
            self.settle_who_is_who,
            self.choose_variables,
            self.add_criteria,
            self.check_flagged_cells,
            self.add_the_next_export,
            self.check_a_sample,
            lambda: self.export(workbook),
        )
        for section, step in zip(self.sections, steps, strict=True):
            self.section = section
            self.quoted = re.findall(r"^ *> (.*)", section, flags=re.MULTILINE)
            step()
            assert self.quoted == []

    @property
    def page(self):
        return self.person.window.workspace.extract

    @property
    def view(self):
        return self.page.table

    def table(self):
        """The rows of the section's first table, without its titles and without bold type."""
        lines = re.search(r"(?:^\|.*\n)+", self.section, flags=re.MULTILINE)[0].splitlines()
        return [[cell.strip(" *") for cell in line[1:-1].split("|")] for line in lines[2:]]

    def sees(self, text):
        """The section's next quotation is a line of this text."""
        assert self.quoted.pop(0) in text.splitlines()

    def is_named(self, control):
        name = re.sub(r"…|: \d+| \d+ 处", "", control.text()).strip()
        assert f"**{name}**" in self.section
        return control

    def press(self, button):
        self.person.click(self.is_named(button))

    def answer(self, open_dialog, act):
        """Open a dialog, do this in it, and wait for the result."""
        self.person.in_dialog = act
        open_dialog()
        self.person.wait()
        self.person.qtbot.waitUntil(self.person.window.isActiveWindow)

    def choose(self, box, text):
        box.setCurrentIndex(box.findText(text))
        assert box.currentText() == text
        box.activated.emit(box.currentIndex())

    def read_the_export(self):
        def check_columns(preview):
            roles = [[title, box.currentText()] for title, box in preview.roles.items()]
            notes = preview.options().layouts
            [[ticked]] = [layout.text_columns for layout in notes.values()]
            assert [row[:2] for row in self.table()] == [
                [_("Header row"), str(preview.header.value())],
                *roles,
                [_("Columns that hold notes"), ticked],
            ]
            self.take_picture("columns", preview)
            self.press(preview.go)

        self.answer(self.person.window.open_sample_study, check_columns)
        self.sees(self.page.notice.text)
        assert 55 <= len(self.view.study.table.variables) <= 65

    def settle_who_is_who(self):
        def join(dialog):
            assert "100116" in dialog.listed.rows[0][1]
            self.press(dialog.same)
            self.press(dialog.go)

        assert len(self.view.browser.rows) == 31
        self.answer(lambda: self.press(self.view.identities), join)
        assert len(self.view.browser.rows) == 30
        self.page.notice.hide()

    def choose_variables(self):
        def choose(dialog):
            self.press(dialog.clear)
            for name in (re.search("性别.*奥沙利铂", self.section)[0], "息肉"):
                dialog.search.setText(name)
                self.person.qtbot.keyClick(dialog.search, Qt.Key.Key_Return)
            self.person.wait()
            assert [each.variable.name for each in dialog.draft.own] == ["息肉"]
            assert "乙状结肠息肉" in [row[0] for row in dialog.matches.rows]
            self.sees(dialog.summary.text())
            dialog.tabs.setCurrentWidget(dialog.matches)
            self.take_picture("variables", dialog)
            self.press(dialog.go)

        self.answer(lambda: self.press(self.view.variables), choose)
        names = [each.name for each in self.view.study.table.variables]
        assert (len(names), "分期类型" in names) == (13, True)

    def add_criteria(self):
        def add(dialog):
            names = [each.name for each in dialog.variables.values]
            buttons = {each.text().strip(): each for each in (dialog.include, dialog.exclude)}
            for name, condition, button, left in self.table():
                dialog.variables.item(names.index(name)).setCheckState(Qt.CheckState.Checked)
                if condition != f"{dialog.comparison.currentText()} {dialog.value.currentText()}":
                    self.choose(dialog.comparison, condition)
                self.press(buttons[button])
                self.person.wait()
                assert dialog.flow.rows[-1][-1] == left
            self.take_picture("criteria", dialog)
            self.press(dialog.go)

        self.answer(lambda: self.press(self.view.criteria), add)
        self.sees(self.view.status.text())

    def check_flagged_cells(self):
        self.press(self.view.next_flag)
        for patient, variable, reason, _advice, keys in self.table():
            assert self.view.side.heading.text().startswith(f"{patient}  ·  {variable}")
            assert reason in self.view.side.sentences.toPlainText()
            if patient == "100103":
                self.view.grid.horizontalScrollBar().setValue(0)
                self.view.grid.scrollTo(self.view.grid.currentIndex())
                self.take_picture("extract")
            for key in re.split("[,、] ?", keys):
                self.person.press(*([KEYS[key]] if key in KEYS else key))
        self.sees(self.view.status.text())

    def add_the_next_export(self):
        self.is_named(self.page.add_export)
        sample = self.is_named(self.page.add_export.menu().actions()[0])
        self.answer(sample.trigger, lambda preview: self.press(preview.go))
        self.sees(self.page.notice.text)
        assert self.view.side.heading.text().startswith("100129  ·  奥沙利铂")
        assert self.view.grid.currentIndex().data() == "9 → 1"
        self.press(self.view.next_flag)
        assert self.view.side.heading.text().startswith("100132  ·  结直肠癌  ·  1")
        self.person.press("Space")
        self.sees(self.view.status.text())
        assert f"**{self.view.row_tools.scope.currentText()}**" in self.section
        self.choose(self.view.row_tools.scope, _("Included rows"))
        self.page.notice.hide()

    def check_a_sample(self):
        answered = []

        def read(dialog):
            if isinstance(dialog, SampleChoice):
                self.press(dialog.go)
                return
            while dialog.place:
                answered.append(self.view.study.table.row_name(dialog.place[0]))
                dialog.answer.codes[1 if answered[-1] in NODE_POSITIVE else 0].click()
                is_shown = "100.0%" in dialog.report.toPlainText()
                assert is_shown == (len(answered) in (10, 20, 25))
            assert dialog.report.toPlainText().count("100.0%") == 3

        self.view.grid.go_to_column(Heading("淋巴结转移"))
        self.answer(lambda: self.press(self.view.check), read)
        assert len(answered) == 25

    def export(self, workbook):
        self.page.tabs.setCurrentWidget(self.page.summary)
        self.person.wait()
        self.choose(self.page.summary.group_by, "淋巴结转移")
        self.person.wait()
        figures = [list(row[1:]) for row in self.page.summary.table.rows]
        for _title, *stated in self.table():
            assert stated in figures
        self.take_picture("summary")
        self.person.in_dialog = lambda dialog: self.press(dialog.go)
        self.person.save_as(self.is_named(self.page.export_button), workbook)
        rows = {row["病案号"]: row for row in sheet(workbook, _("Findings"))}
        assert len(rows) == 25
        assert {number for number, row in rows.items() if row["淋巴结转移"] == 1} == NODE_POSITIVE
        assert rows["100115"]["糖尿病"] == 0
        assert rows["100118"]["首次手术日期"].day == 18
