"""The dialog that chooses who gets which records, and what their task files may hold."""

from collections.abc import Mapping, Sequence
from functools import partial

from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QFormLayout,
    QLineEdit,
    QSpinBox,
    QWidget,
)

from bingli.annotation.formats.lists import words
from bingli.annotation.language import N_, _
from bingli.core.models.folders import library
from bingli.core.models.loading import Model, model_named
from bingli.core.review.handout import Handout, annotators, candidates, groups
from bingli.core.store.project import Project
from bingli.core.store.values import Purpose
from bingli.gui.jobs import Background
from bingli.gui.widgets.basics import accept_button, button, column, label, row
from bingli.gui.widgets.password import NewPassword

USUAL_COUNTS = {Purpose.NEW: 300, Purpose.CALIBRATION: 20, Purpose.AGAIN: 10**9}
_PURPOSES = {
    Purpose.NEW: N_("New records"),
    Purpose.CALIBRATION: N_("A calibration round on the gold"),
    Purpose.AGAIN: N_("Finished records again"),
}
_BLIND, _LEARNING = "blind", "own"


class HandoutDialog(QDialog):
    """Asks for a `Handout`, and counts the records that fit it while the lead types."""

    def __init__(self, parent: QWidget, project: Project, purpose: Purpose) -> None:
        """If the project has a password, the dialog requires one for the tasks too."""
        super().__init__(parent)
        self.setWindowTitle(_("Hand out tasks"))
        self._project = project
        self._groups: Mapping[str, Mapping[str, Sequence[int]]] = {}
        self.counting, self._grouping = Background(self), Background(self)
        self._counted: Handout | None = None
        self._user_set_count = False
        names = [each.name for each in annotators(project) if "fork_of" not in each.details]
        self.names = QLineEdit("、".join(names), placeholderText=_("Names, with commas between"))
        self.purpose, self.column, self.value = QComboBox(), QComboBox(), QComboBox()
        self.search = QLineEdit(placeholderText=_("Search text or ID"), clearButtonEnabled=True)
        self.outdated = QCheckBox(_("Only those finished under an earlier guideline"))
        self.outdated.setChecked(len(project.guidelines.versions()) > 1)
        self.count, self._available = QSpinBox(maximum=0), label(role="muted")
        self.overlap = QSpinBox(maximum=100, value=20, suffix=" %")
        self.suggestions = QComboBox()
        self.masks = QCheckBox(_("Mask names, numbers and addresses in the text"))
        self.masks.setChecked(Handout.masks)
        self.metadata = QCheckBox(_("Include the source's columns, which may identify patients"))
        self.password = NewPassword()
        self._about = label(role="muted", wrap=True)
        self.go = accept_button(self, _("Choose a folder…"))
        self._form = QFormLayout(verticalSpacing=8)
        self._fill_choices(purpose)
        self._build()
        self.purpose.currentIndexChanged.connect(self._purpose_chosen)
        self.column.currentIndexChanged.connect(self._column_chosen)
        for changed in (
            self.names.textChanged,
            self.search.textChanged,
            self.value.currentIndexChanged,
            self.outdated.toggled,
        ):
            changed.connect(self._recount)
        self.count.valueChanged.connect(self._count_chosen)
        self.overlap.valueChanged.connect(self._show)
        self.password.changed.connect(self._show)
        self.finished.connect(self.counting.stop)
        self.finished.connect(self._grouping.stop)
        self._column_chosen()
        self._grouping.request(partial(groups, project), self._show_groups)

    def _show_groups(self, found: Mapping[str, Mapping[str, Sequence[int]]]) -> None:
        """Offer the columns to choose from. In a large project they arrive after a few seconds."""
        self._groups = found
        self.column.addItems(list(found))

    def _fill_choices(self, purpose: Purpose) -> None:
        for each, title in _PURPOSES.items():
            self.purpose.addItem(_(title), each.value)
        self.purpose.setCurrentIndex(self.purpose.findData(purpose.value))
        self.column.addItem(_("All records in this project"))
        self.suggestions.addItem(_("Learning from each annotator's labels"), _LEARNING)
        self.suggestions.addItem(_("None: a blind task"), _BLIND)
        for folder in library.installed():
            self.suggestions.addItem(
                _("Send those of the model {name}", name=folder.name), str(folder)
            )

    def _build(self) -> None:
        form, is_protected = self._form, bool(self._project.password)
        form.addRow(_("Annotators"), self.names)
        form.addRow(_("What to hand out"), self.purpose)
        form.addRow("", self.outdated)
        form.addRow(_("Choose from"), row((self.column, 1), (self.value, 1)))
        form.addRow(_("Search"), self.search)
        form.addRow(_("Records"), row((self.count, 1), (self._available, 1)))
        form.addRow(_("Share that everyone gets"), self.overlap)
        form.addRow(_("Suggestions"), self.suggestions)
        form.addRow(_("Password") if is_protected else _("Password, if any"), self.password)
        buttons = row(None, button(_("Cancel"), self.reject), self.go)
        parts = (form, self.masks, self.metadata, self._about, None, buttons)
        self.setLayout(column(*parts, margin=18, spacing=10))
        self.setMinimumWidth(620)

    @property
    def plan(self) -> Handout:
        values = self._groups.get(self.column.currentText()) if self.column.currentIndex() else None
        return Handout(
            words(self.names.text()),
            self.count.value(),
            self.overlap.value() / 100,
            suggestions=self.suggestions.currentData() != _BLIND,
            masks=self.masks.isChecked(),
            metadata=self.metadata.isChecked(),
            password=self.password.text or "",
            purpose=Purpose(self.purpose.currentData()),
            search=self.search.text().strip(),
            only=frozenset(values.get(self.value.currentData(), ())) if values else None,
            outdated_only=self.outdated.isChecked(),
        )

    @property
    def model(self) -> Model | None:
        """The model whose suggestions go with the tasks."""
        chosen = self.suggestions.currentData()
        return None if chosen in (_BLIND, _LEARNING) else model_named(chosen)

    def _purpose_chosen(self) -> None:
        self._user_set_count = False
        self._recount()

    def _count_chosen(self) -> None:
        self._user_set_count = True
        self._show()

    def _column_chosen(self) -> None:
        self.value.clear()
        if self.column.currentIndex():
            for value, ids in self._groups[self.column.currentText()].items():
                self.value.addItem(f"{value[:40]} ({len(ids)})", value)
        self.value.setEnabled(self.value.count() > 0)
        self._recount()

    def _recount(self) -> None:
        def show(count: int) -> None:
            if plan is not self._counted:
                return
            user_set_count, wanted = self._user_set_count, self.count.value()
            self.count.setMaximum(count)
            self.count.setValue(
                min(count, wanted if user_set_count else USUAL_COUNTS[plan.purpose])
            )
            self._user_set_count = user_set_count
            self._available.setText(_("of {count} that fit", count=count))
            self._show()

        plan = self._counted = self.plan
        self.counting.request(lambda _progress: len(candidates(self._project, plan).ids), show)
        self._show()

    def _show(self) -> None:
        plan = self.plan
        self._form.setRowVisible(self.outdated, plan.purpose is Purpose.AGAIN)
        self._form.setRowVisible(self.overlap, plan.purpose is Purpose.NEW)
        self._form.setRowVisible(self.suggestions, plan.purpose is not Purpose.CALIBRATION)
        self._about.setText(plan.description())
        is_safe = bool(plan.password) if self._project.password else self.password.text is not None
        self.go.setEnabled(bool(plan.annotators) and is_safe and not self.counting.busy)
