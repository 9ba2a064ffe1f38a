"""The short questions about a study."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QDialog, QGridLayout, QLineEdit, QWidget

from bingli.annotation.language import _
from bingli.core.study.study import SHEET_NAMES, Sheet, WorkbookChoices
from bingli.core.study.table import StudyTable
from bingli.gui.widgets.basics import accept_button, button, column, label, row
from bingli.gui.widgets.tables import LazyRows, TableView


class _Question(QDialog):
    """A dialog whose button `go` is the usual answer."""

    def __init__(self, parent: QWidget, title: str, usual: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.go = accept_button(self, usual)
        self.cancel = button(_("Cancel"), self.reject)


class NameDialog(_Question):
    """Asks for a study's name."""

    def __init__(self, parent: QWidget, name: str) -> None:
        super().__init__(parent, _("Rename the study…"), _("Save"))
        self.name = QLineEdit(name)
        self.name.setMinimumWidth(320)
        self.name.selectAll()
        self.setLayout(column(self.name, row(None, self.cancel, self.go), margin=18, spacing=12))


class WhichStudyDialog(_Question):
    """Asks whether dropped files start a study, or are the next export of the open one."""

    def __init__(self, parent: QWidget, name: str) -> None:
        super().__init__(parent, _("Extract"), _("Start a new study"))
        self.adds = False
        self.add = button(_("Add to this study"), self._add)
        question = _("Are these files the next export of “{name}”, or a new study?", name=name)
        buttons = row(None, self.cancel, self.add, self.go)
        self.setLayout(column(label(question, wrap=True), buttons, margin=18, spacing=14))

    def _add(self) -> None:
        self.adds = True
        self.accept()


class OldAnswersDialog(_Question):
    """Asks what becomes of the corrections that were made under an earlier definition."""

    def __init__(self, parent: QWidget, count: int) -> None:
        super().__init__(parent, _("Corrections"), _("Check them one by one"))
        self.keep: bool | None = None
        """None means that they are not applied, and cells that disagree with them are flagged."""
        self.hold = button(_("They still hold"), partial(self._choose, keep=True))
        self.drop = button(_("Withdraw them"), partial(self._choose, keep=False))
        question = _(
            "Corrections that were made under the earlier definition: {count}. They are set aside, "
            "and a cell that now differs from its earlier answer is flagged.",
            count=count,
        )
        buttons = row(None, self.drop, self.hold, self.go)
        self.setLayout(column(label(question, wrap=True), buttons, margin=18, spacing=14))

    def _choose(self, *, keep: bool) -> None:
        self.keep = keep
        self.accept()


class WorkbookDialog(_Question):
    """Asks which sheets a workbook has, and what it may reveal."""

    def __init__(self, parent: QWidget, earlier: WorkbookChoices) -> None:
        super().__init__(parent, _("Export to Excel…"), _("Export"))
        self.sheets = {sheet: QCheckBox(_(title)) for sheet, title in SHEET_NAMES.items()}
        ticks = QGridLayout()
        for number, (sheet, tick) in enumerate(self.sheets.items()):
            tick.setChecked(sheet in earlier.sheets)
            tick.toggled.connect(lambda: self.go.setEnabled(bool(self.choices.sheets)))
            ticks.addWidget(tick, *divmod(number, 3))
        self.short_names = QCheckBox(_("Short English column names, for SPSS and R"))
        self.short_names.setChecked(earlier.short_names)
        self.identifying = QCheckBox(
            _("Keep the columns of names, identity cards, telephones and addresses")
        )
        self.masks = QCheckBox(_("Mask identifiers in the notes, and replace patients' numbers"))
        options = (self.short_names, self.identifying, self.masks)
        heading, buttons = label(_("Sheets"), "heading"), row(None, self.cancel, self.go)
        self.setLayout(column(heading, ticks, label(), *options, buttons, margin=18, spacing=10))

    @property
    def choices(self) -> WorkbookChoices:
        sheets = tuple(sheet for sheet in Sheet if self.sheets[sheet].isChecked())
        return WorkbookChoices(sheets, self.short_names.isChecked(), self.identifying.isChecked())


class IdentityDialog(_Question):
    """Asks, for each conflict between numbers and names, whether it is one person."""

    def __init__(self, parent: QWidget, table: StudyTable) -> None:
        super().__init__(parent, _("Are these the same person?"), _("Save"))
        self._table, self._conflicts = table, table.rows.conflicts
        self.decisions = dict(table.study.same_person)
        self.listed = TableView(stretch=2)
        self.listed.setProperty("role", "boxed")
        self.listed.setSelectionMode(TableView.SelectionMode.ExtendedSelection)
        self.listed.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        titles = [_("Decision") + " " * 16, _("Conflict"), _("In the export")]
        self.listed.fill(titles, LazyRows(len(self._conflicts), self._row))
        self.listed.selectRow(0)
        self.same = button(_("Same person"), partial(self._decide, same=True))
        self.different = button(_("Different people"), partial(self._decide, same=False))
        advice = _(
            "Until you decide, these people have separate rows, which are flagged. Select one "
            "line or several, and say which it is."
        )
        buttons = row(self.same, self.different, None, self.cancel, self.go)
        self.setLayout(column(label(advice, wrap=True), (self.listed, 1), buttons, margin=16))
        self.resize(900, 420)

    def _row(self, number: int) -> list[str]:
        conflict = self._conflicts[number]
        words = {None: _("Not decided"), True: _("Same person"), False: _("Different people")}
        identities = (self._table.index.notes[at].identity for at in conflict.notes)
        people = dict.fromkeys(
            f"{each.patient} {each.name} {each.sex}".strip() for each in identities
        )
        return [
            words[self.decisions.get(conflict.key)],
            conflict.description(),
            "  /  ".join(people),
        ]

    def _decide(self, *, same: bool) -> None:
        rows = [index.row() for index in self.listed.selectionModel().selectedRows()]
        self.decisions |= {self._conflicts[number].key: same for number in rows}
        self.listed.redraw()
        if rows and max(rows) + 1 < len(self._conflicts):
            self.listed.selectRow(max(rows) + 1)
