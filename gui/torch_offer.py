"""The offer to install torch, which a training dialog shows until that is done."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QDialog, QWidget

from bingli.annotation.language import _
from bingli.core.operations.install_torch import can_install_torch, install_torch, nvidia_card
from bingli.gui.jobs import JobBar
from bingli.gui.widgets import dialogs
from bingli.gui.widgets.basics import button, column, group, label, row


class TorchOffer(QWidget):
    """Says that a BERT and an LLM need torch, and installs it. It is hidden if torch is here."""

    installed = Signal()
    """This is emitted after the dialog has closed, so that its page can open it again."""

    def __init__(self, dialog: QDialog) -> None:
        super().__init__(dialog)
        self._dialog = dialog
        is_needed = can_install_torch()
        card = nvidia_card() if is_needed else None
        about = _(
            "To train a BERT or an LLM, Bingli needs torch. It is downloaded once, which takes "
            "a few minutes, or longer for a GPU."
        )
        self.install = button(
            _("Install torch for {card}", card=card.name) if card else _("Install torch"),
            partial(self._install, use_gpu=True),
            "download",
        )
        self.cpu_only = button(_("Only for the CPU"), partial(self._install, use_gpu=False))
        self.jobs = JobBar()
        buttons = group(row(self.install, self.cpu_only, None))
        self.setLayout(column(label(about, "muted", wrap=True), buttons, self.jobs))
        self.cpu_only.setVisible(card is not None)
        self.setHidden(not is_needed)
        self.jobs.changed.connect(lambda: buttons.setHidden(self.jobs.busy))
        dialog.finished.connect(self.jobs.stop)

    def _install(self, *, use_gpu: bool) -> None:
        self.jobs.start(partial(install_torch, use_gpu=use_gpu), self._finish)

    def _finish(self, _nothing: None) -> None:
        # The last note only says that torch is installed. Any other is about the card.
        if warnings := self.jobs.notes[:-1]:
            dialogs.tell(self, "\n".join(warnings))
        self._dialog.reject()
        self.installed.emit()
