"""Who gets which records, and what their task files may hold."""

from collections.abc import Sequence

from PySide6.QtWidgets import QCheckBox, QDialog, QFormLayout, QLineEdit, QSpinBox, QWidget

from bingli.annotation.formats.lists import words
from bingli.annotation.language import _
from bingli.core.review.tasks import Handout
from bingli.gui.widgets.basics import button, column, label, row
from bingli.gui.widgets.password import NewPassword


class HandoutDialog(QDialog):
    def __init__(self, parent: QWidget, names: Sequence[str], free: int, password: str) -> None:
        """A protected project's tasks need a password too."""
        super().__init__(parent)
        self.setWindowTitle(_("Hand out tasks"))
        self._needs_password = bool(password)
        self.names = QLineEdit("、".join(names), placeholderText=_("Names, with commas between"))
        self.count = QSpinBox(maximum=free, value=min(free, 300))
        self.overlap = QSpinBox(maximum=100, value=20, suffix=" %")
        self.suggestions = QCheckBox(_("Allow suggestions"))
        self.masks = QCheckBox(_("Mask names, numbers and addresses in the text"))
        self.metadata = QCheckBox(_("Include the source's columns, which may identify patients"))
        self.password = NewPassword()
        for box in (self.suggestions, self.masks):
            box.setChecked(True)
        self._each = label(role="muted", wrap=True)
        self.go = button(_("Choose a folder…"), self.accept, role="primary")
        form = QFormLayout(verticalSpacing=10)
        form.addRow(_("Annotators"), self.names)
        form.addRow(_("New records, of {count}", count=free), self.count)
        form.addRow(_("Share that everyone gets"), self.overlap)
        form.addRow(_("Password") if password else _("Password, if any"), self.password)
        boxes = (self.suggestions, self.masks, self.metadata)
        buttons = row(None, button(_("Cancel"), self.reject), self.go)
        self.setLayout(column(form, *boxes, self._each, buttons, margin=18, spacing=10))
        self.setMinimumWidth(560)
        for changed in (
            self.names.textChanged,
            self.count.valueChanged,
            self.overlap.valueChanged,
            self.password.changed,
        ):
            changed.connect(self._show)
        self._show()

    @property
    def plan(self) -> Handout:
        return Handout(
            words(self.names.text()),
            self.count.value(),
            self.overlap.value() / 100,
            self.suggestions.isChecked(),
            self.masks.isChecked(),
            self.metadata.isChecked(),
            self.password.text or "",
        )

    def _show(self) -> None:
        plan = self.plan
        each = plan.count * (plan.overlap + (1 - plan.overlap) / max(len(plan.annotators), 1))
        self._each.setText(
            _(
                "Each gets about {count} new records, and whatever they have not finished or was "
                "sent back.",
                count=round(each),
            )
        )
        is_safe = bool(plan.password) if self._needs_password else self.password.text is not None
        self.go.setEnabled(bool(plan.annotators) and is_safe)
