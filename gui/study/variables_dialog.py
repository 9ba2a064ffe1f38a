"""Ticking ready-made variables and defining one's own, with what each would give."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt, QTimer
from PySide6.QtWidgets import (
    QDialog,
    QFrame,
    QLineEdit,
    QScrollArea,
    QTabWidget,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from bingli.annotation.language import _
from bingli.annotation.problems import Problem
from bingli.annotation.spans import ASSERTION_NAMES
from bingli.annotation.text import fold
from bingli.core.operations.export import export_definitions
from bingli.core.study.checks import BadVariable
from bingli.core.study.definitions import read_definitions
from bingli.core.study.draft import Choice, VariableDraft
from bingli.core.study.preview import VariablePreview, preview_variable
from bingli.core.study.table import StudyTable
from bingli.core.study.variables import FROM_MENTIONS, ValueSource, Variable
from bingli.gui.jobs import Background
from bingli.gui.study import markup
from bingli.gui.study.variable_form import VariableForm
from bingli.gui.widgets import dialogs
from bingli.gui.widgets.basics import Command, button, column, group, label, menu, row
from bingli.gui.widgets.tables import TableView

TYPING_PAUSE_MS = 120
_TICKED, _UNTICKED = Qt.CheckState.Checked, Qt.CheckState.Unchecked


class VariablesDialog(QDialog):
    """Edits a `VariableDraft`. Once it is accepted, `draft.study()` gives the new study."""

    def __init__(self, parent: QWidget, table: StudyTable, name: str = "") -> None:
        super().__init__(parent)
        self.setWindowTitle(_("Variables"))
        self._table, self.draft = table, VariableDraft(table)
        self._choices: list[tuple[QTreeWidgetItem, Choice]] = []
        self._previewing = Background(self)
        self._pause = QTimer(self, singleShot=True, interval=TYPING_PAUSE_MS)
        self.search = QLineEdit(placeholderText=_("Find a variable, or type a new one"))
        self.add = button(_("Add"), self._add, "plus")
        self.tree = QTreeWidget()
        self.tree.setHeaderHidden(True)
        self.tree.setUniformRowHeights(True)
        self.form = VariableForm(table)
        advice = _(
            "Each ticked variable is a column of the table. Open a set to tick more, or type a "
            "name and press Add to define your own. Select a variable to see what it gives."
        )
        self._advice = label(advice, "muted", wrap=True)
        self.summary = label(role="heading", wrap=True)
        self.values, self.matches = TableView(stretch=0), TableView(stretch=0)
        self.uncounted = markup.text_browser()
        self.tabs = QTabWidget()
        self.exclude = button(_("Exclude this mention"), self._exclude)
        self._count = label(role="muted")
        self.go = button(_("Save"), self._save, role="primary")
        self.more = [
            Command(_("Load from a file…"), (), self._load),
            Command(_("Save to a file…"), (), self._write),
        ]
        self.clear = button(_("Untick all"), self._untick_all)
        self._build()
        self.search.textChanged.connect(self._narrow)
        self.search.returnPressed.connect(self._add)
        self.tree.currentItemChanged.connect(self._show)
        self.tree.itemChanged.connect(self._ticked)
        self.form.edited.connect(self._edited)
        self.matches.selectionModel().currentChanged.connect(self._show_tools)
        self._pause.timeout.connect(self._preview)
        self._previewing.failed.connect(self._show_problem)
        self.finished.connect(self._stop)
        self._list(self.draft.find(name))

    def _build(self) -> None:
        self.values.horizontalHeader().hide()
        self.tabs.addTab(self.values, _("Distribution"))
        self.tabs.addTab(self.matches, _("Matches"))
        self.tabs.addTab(self.uncounted, _("Not counted"))
        fields = QScrollArea(widgetResizable=True)
        fields.setFrameShape(QFrame.Shape.NoFrame)
        fields.setWidget(group(column(self._advice, self.form, None)))
        left = column(row((self.search, 1), self.add), (self.tree, 1))
        right = column(self.summary, (self.tabs, 1), row(self.exclude, None))
        files = button(_("Definitions file"), menu(self, *self.more), "file-table-outline")
        buttons = row(
            self.clear, files, self._count, None, button(_("Cancel"), self.reject), self.go
        )
        body = row((left, 28), (fields, 38), (right, 34), spacing=14)
        self.setLayout(column((body, 1), buttons, margin=16, spacing=12))
        self.resize(1240, 620)
        self.search.setFocus()

    def _stop(self) -> None:
        self._pause.stop()
        self._previewing.stop()

    # The list

    def _list(self, current: Choice | None) -> None:
        with QSignalBlocker(self.tree):
            self.tree.clear()
            self._choices = []
            own = [(_("Your own variables"), self.draft.own)] if self.draft.own else []
            for title, choices in (*own, *self.draft.sets):
                parent = QTreeWidgetItem(self.tree, [title])
                parent.setData(0, Qt.ItemDataRole.UserRole, title)
                parent.setFlags(parent.flags() | Qt.ItemFlag.ItemIsAutoTristate)
                parent.setExpanded(choices is self.draft.own)
                for choice in choices:
                    item = QTreeWidgetItem(parent, [choice.variable.name])
                    item.setCheckState(0, _TICKED if choice.is_chosen else _UNTICKED)
                    self._choices.append((item, choice))
                    if choice is current:
                        self.tree.setCurrentItem(item)
        self._show_counts()
        self._show()

    def _show_counts(self) -> None:
        self._count.setText(_("Ticked: {count}", count=len(self.draft.variables)))
        with QSignalBlocker(self.tree):
            for parent in self._sets():
                ticked = sum(c.is_chosen for item, c in self._choices if item.parent() is parent)
                title = parent.data(0, Qt.ItemDataRole.UserRole)
                parent.setText(0, f"{title}  ({ticked}/{parent.childCount()})")

    def _sets(self) -> list[QTreeWidgetItem]:
        return list(
            dict.fromkeys(parent for item, _choice in self._choices if (parent := item.parent()))
        )

    @property
    def current(self) -> Choice | None:
        item = self.tree.currentItem()
        return next((choice for each, choice in self._choices if each is item), None)

    def _narrow(self, text: str) -> None:
        sought, found = fold(text.strip()), []
        for item, choice in self._choices:
            variable = choice.variable
            item.setHidden(
                sought
                not in fold(" ".join((variable.name, variable.short_name, *variable.contains)))
            )
            if not item.isHidden():
                found.append(item.parent())
        for parent in self._sets():
            parent.setHidden(parent not in found)
            parent.setExpanded(bool(sought))
        self._show_tools()

    def _ticked(self, item: QTreeWidgetItem) -> None:
        for each, choice in self._choices:
            if each is item:
                self.draft.choose(choice, chosen=item.checkState(0) == _TICKED)
                self._show_counts()

    def _add(self) -> None:
        if name := self.search.text().strip():
            choice = self.draft.add_typed(name)
            self.search.clear()
            self._list(choice)

    def _untick_all(self) -> None:
        self.draft.clear()
        self._list(self.current)

    # One definition

    def _show(self) -> None:
        choice = self.current
        self.form.setVisible(choice is not None)
        self.form.show_variable(
            choice.variable if choice else Variable(""), self.draft.date_names()
        )
        self._show_problem("")
        self._advice.setVisible(choice is None)
        self._preview()

    def _edited(self, variable: Variable) -> None:
        if (choice := self.current) and (item := self.tree.currentItem()):
            self.draft.edit(choice, variable)
            self.form.show_group(choice.variable.type_group)
            item.setText(0, variable.name)
            item.setCheckState(0, _TICKED)
            self._pause.start()

    def _preview(self) -> None:
        if choice := self.current:
            others = [each.after_renaming(self.draft.renamed) for each in self.draft.variables]
            variable = choice.variable.after_renaming(self.draft.renamed)
            work = partial(preview_variable, self._table, variable, others)
            self._previewing.request(work, partial(self._show_preview, choice))

    def _show_problem(self, cause: str) -> None:
        self.summary.setText(cause)
        self.values.fill([], [])
        self.matches.fill([], [])
        self.uncounted.clear()
        self.tabs.setTabText(1, _("Matches"))
        self.tabs.setTabText(2, _("Not counted"))
        self._show_tools()

    def _show_preview(self, choice: Choice, preview: VariablePreview) -> None:
        if choice is not self.current:
            return
        self.summary.setText(preview.summary)
        self.values.fill(["", ""], preview.distribution)
        used = [n for n in reversed(ASSERTION_NAMES) if any(c[n] for _text, c in preview.matches)]
        self.matches.fill(
            [_("As written"), *(_(ASSERTION_NAMES[name]) for name in used)],
            [[text, *(str(count[name] or "") for name in used)] for text, count in preview.matches],
        )
        quotes = [
            f"<p>{markup.muted(who)} {markup.quote_html(q)}</p>" for who, q in preview.uncounted
        ]
        if quotes and choice.variable.source is ValueSource.ENTITIES:
            advice = _("To count these too, take the value from “Words in the text”.")
            quotes.insert(0, markup.warning(advice))
        self.uncounted.setHtml("".join(quotes))
        self.tabs.setTabText(1, f"{_('Matches')} ({len(preview.matches)})")
        self.tabs.setTabText(2, f"{_('Not counted')} ({preview.uncounted_notes})")
        self._show_tools()

    def _show_tools(self) -> None:
        choice = self.current
        by_words = choice is not None and choice.variable.source in FROM_MENTIONS
        self.exclude.setEnabled(by_words and self.matches.currentIndex().isValid())
        self.add.setEnabled(bool(self.search.text().strip()))

    def _exclude(self) -> None:
        if (choice := self.current) and (index := self.matches.currentIndex()).isValid():
            excludes = (*choice.variable.excludes, f"={self.matches.rows[index.row()][0]}")
            self._edited(replace(choice.variable, excludes=excludes))
            self.form.show_variable(choice.variable)

    # Files, and saving

    def _load(self) -> None:
        if path := dialogs.open_file(self, _("Definitions"), *dialogs.TABLES):
            warnings: list[str] = []
            try:
                self.draft.load(*read_definitions(path, warnings.append))
            except Problem as problem:
                warnings.append(str(problem))
            self._list(
                self.draft.find(self.draft.variables[0].name) if self.draft.variables else None
            )
            if warnings:
                dialogs.tell(self, "\n".join(warnings))

    def _write(self) -> None:
        title = _("Definitions")
        try:
            study = self.draft.study()
            if path := dialogs.save_file(self, title, title, {".xlsx": _("Excel workbook")}):
                export_definitions(study, path)
        except Problem as problem:
            dialogs.tell(self, str(problem))

    def _save(self) -> None:
        try:
            self.draft.study()
        except Problem as problem:
            if isinstance(problem, BadVariable):
                self.search.clear()
                self._list(self.draft.find(problem.name))
            dialogs.tell(self, str(problem))
        else:
            self.accept()
