"""The format of a corpus, and what it may reveal."""

from PySide6.QtWidgets import QCheckBox, QComboBox, QDialog, QWidget

from bingli.annotation.formats.outputs import FORMATS
from bingli.annotation.language import _
from bingli.core.privacy.gate import CORPUS, ExportPrivacy, corpus_privacy
from bingli.gui.widgets.basics import accept_button, button, column, label, row


class ExportDialog(QDialog):
    """Asks for a corpus's format and for the privacy choice."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle(_("Export corpus…"))
        self.format = QComboBox()
        for name, each in FORMATS.items():
            self.format.addItem(each.title, name)
        self.metadata = QCheckBox(_("Include the source's columns, which may identify patients"))
        self.masks = QCheckBox(_("Mask names, numbers and addresses in the text"))
        self.masks.setChecked(CORPUS.mask)
        self.metadata.setChecked(CORPUS.metadata)
        self.go = accept_button(self, _("Export"))
        buttons = row(None, button(_("Cancel"), self.reject), self.go)
        choice = row(label(_("Format")), (self.format, 1))
        self.setLayout(column(choice, self.masks, self.metadata, buttons, margin=18, spacing=12))

    @property
    def privacy(self) -> ExportPrivacy:
        return corpus_privacy(mask=self.masks.isChecked(), metadata=self.metadata.isChecked())
