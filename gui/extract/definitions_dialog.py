"""Define findings, and see which mentions each one matches."""

from collections.abc import Sequence
from dataclasses import replace

from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QFormLayout,
    QLineEdit,
    QListWidget,
    QWidget,
)

from bingli.annotation.formats.lists import words
from bingli.annotation.language import _
from bingli.annotation.problems import Problem
from bingli.annotation.spans import ASSERTION_NAMES
from bingli.core.runtime.files import replacing
from bingli.core.runtime.progress import SILENT
from bingli.core.study.findings import (
    AMONG,
    TITLES,
    USUAL,
    Finding,
    Matcher,
    definition_cells,
    read_findings,
    ready_made,
)
from bingli.core.study.table import FindingsTable
from bingli.gui.widgets import dialogs
from bingli.gui.widgets.basics import Command, button, column, label, menu, row
from bingli.gui.widgets.tables import TableView


class DefinitionsDialog(QDialog):
    def __init__(self, parent: QWidget, table: FindingsTable) -> None:
        super().__init__(parent)
        self.setWindowTitle(_("Define findings"))
        self._table = table
        self.findings = list(table.findings)
        self._names_before = [finding.name for finding in self.findings]
        self.listed = QListWidget()
        self.listed.setProperty("role", "boxed")
        self.new = QComboBox(editable=True)
        self.new.addItems([finding.name for finding in ready_made()])
        self.new.setCurrentIndex(-1)
        self.new.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self.add = button(_("Add"), self._add, "plus")
        self.remove = button("", self._remove, "trash-can-outline", "quiet", _("Remove"))
        self.name = QLineEdit()
        self.contains = QLineEdit(placeholderText=_("Such as 胃*癌、贲门*癌"))
        self.excludes = QLineEdit()
        self.among = QComboBox()
        for group, title in AMONG.items():
            self.among.addItem(_(title), group)
        self.history = QCheckBox(_("A mention as history (既往, …史) counts as yes"))
        self.matches = TableView(stretch=0)
        self.matches.setProperty("role", "boxed")
        self.exclude = button(_("Exclude this mention"), self._exclude)
        self._count = label(role="heading")
        self.go = button(_("Save"), self._save, role="primary")
        self._build()
        self.listed.currentRowChanged.connect(self._show)
        if typed := self.new.lineEdit():
            typed.setPlaceholderText(_("Type or pick a finding"))
            typed.returnPressed.connect(self._add)
        for field in (self.name, self.contains, self.excludes):
            field.textEdited.connect(self._edited)
        self.among.activated.connect(self._edited)
        self.history.clicked.connect(self._edited)
        self._list(0)

    def _build(self) -> None:
        form = QFormLayout()
        fields = (self.name, self.contains, self.excludes, self.among)
        for title, field in zip(TITLES.values(), fields, strict=False):
            form.addRow(_(title), field)
        form.addRow("", self.history)
        hint = _("A word also stands for its synonyms. * is any characters, and =词 is exactly 词.")
        form.addRow("", label(hint, "muted", wrap=True))
        self.more = [
            Command(_("Load from a file…"), (), self._load),
            Command(_("Save to a file…"), (), self._write),
            Command(_("Remove all"), (), lambda: self._replace([])),
        ]
        left = column(
            row((self.new, 1), self.add),
            (self.listed, 1),
            row(button(_("More…"), menu(self, *self.more)), None, self.remove),
        )
        buttons = row(self.exclude, None, button(_("Cancel"), self.reject), self.go)
        right = column(form, self._count, (self.matches, 1), buttons)
        self.setLayout(row((left, 1), (right, 3), margin=16, spacing=16))
        self.resize(1000, 620)

    @property
    def renamed(self) -> dict[str, str]:
        pairs = zip(self._names_before, self.findings, strict=True)
        return {old: finding.name for old, finding in pairs if old and old != finding.name}

    def _list(self, current: int) -> None:
        self.listed.clear()
        self.listed.addItems([finding.name for finding in self.findings])
        self.listed.setCurrentRow(min(current, len(self.findings) - 1))
        self._show()

    @property
    def _current(self) -> Finding | None:
        index = self.listed.currentRow()
        return self.findings[index] if 0 <= index < len(self.findings) else None

    def _show(self) -> None:
        finding = self._current or Finding("", ())
        fields = (self.name, self.contains, self.excludes)
        for field, text in zip(fields, definition_cells(finding), strict=False):
            field.setText(text)
        self.among.setCurrentIndex(self.among.findData(finding.among))
        self.history.setChecked(finding.history)
        for part in (*fields, self.among, self.history, self.remove, self.exclude):
            part.setEnabled(self._current is not None)
        self._show_matches(finding)

    def _edited(self) -> None:
        index = self.listed.currentRow()
        self.findings[index] = finding = Finding(
            self.name.text().strip(),
            words(self.contains.text()),
            words(self.excludes.text()),
            self.among.currentData(),
            self.history.isChecked(),
        )
        self.listed.item(index).setText(finding.name)
        self._show_matches(finding)

    def _show_matches(self, finding: Finding) -> None:
        mention_index, order = self._table.mention_index, list(reversed(ASSERTION_NAMES))
        found = [
            (m[1], mention_index.tally(m))
            for m in mention_index.matching(Matcher(finding, self._table.names))
        ]
        found.sort(key=lambda pair: -pair[1].total())
        total = sum(tally.total() for _text, tally in found)
        self._count.setText(
            _(
                "Matching mentions: {count}, in {wordings} wordings",
                count=total,
                wordings=len(found),
            )
        )
        self.matches.fill(
            [_("Entity"), _("Mentions"), *(_(ASSERTION_NAMES[name]) for name in order)],
            [
                [text, str(tally.total()), *(str(tally[name] or "") for name in order)]
                for text, tally in found
            ],
        )

    def _add(self) -> None:
        if not (name := self.new.currentText().strip()):
            return
        names = [finding.name for finding in self.findings]
        if name not in names:
            known = {finding.name: finding for finding in ready_made()}
            self.findings.append(
                known.get(name)
                or self._table.resolve_group(Finding(name, words(name), among=USUAL))
            )
            self._names_before.append("")
        self.new.clearEditText()
        self._list([*names, name].index(name))

    def _remove(self) -> None:
        index = self.listed.currentRow()
        del self.findings[index], self._names_before[index]
        self._list(index)

    def _exclude(self) -> None:
        if (finding := self._current) and (index := self.matches.currentIndex()).isValid():
            excludes = (*finding.excludes, f"={self.matches.rows[index.row()][0]}")
            self.findings[self.listed.currentRow()] = replace(finding, excludes=excludes)
            self._show()

    def _replace(self, findings: Sequence[Finding]) -> None:
        self.findings, self._names_before = (
            list(map(self._table.resolve_group, findings)),
            [""] * len(findings),
        )
        self._list(0)

    def _load(self) -> None:
        if path := dialogs.open_file(self, _("Definitions"), *dialogs.TABLES):
            try:
                self._replace(read_findings(path, SILENT.note))
            except Problem as problem:
                dialogs.tell(self, str(problem))

    def _write(self) -> None:
        from bingli.core.reports.sheets import Column, workbook

        title = _("Definitions")
        if path := dialogs.save_file(self, title, title, {".xlsx": _("Excel workbook")}):
            columns = [Column(_(each), 60) for each in TITLES.values()]
            try:
                with replacing(path) as file, workbook(file) as book:
                    book.table(title, columns, lambda: map(definition_cells, self.findings))
            except Problem as problem:
                dialogs.tell(self, str(problem))

    def _save(self) -> None:
        names = [finding.name for finding in self.findings]
        for index, finding in enumerate(self.findings):
            if not (finding.name and finding.contains) or names.count(finding.name) > 1:
                self._list(index)
                dialogs.tell(
                    self, _("Each finding needs a name of its own, and a word to contain.")
                )
                return
        self.accept()
