"""Opening a project that has a password, or is damaged."""

from collections.abc import Callable
from contextlib import ExitStack
from datetime import datetime
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QDialog, QListWidget, QWidget

from bingli.annotation.language import _
from bingli.core.store import backups, protection
from bingli.core.store.database import Damaged, Locked
from bingli.core.store.project import Project
from bingli.core.store.values import Status
from bingli.gui.waiting import wait_for
from bingli.gui.widgets import dialogs
from bingli.gui.widgets.basics import accept_button, button, column, label, row
from bingli.gui.widgets.password import ask_password

FULL_CHECK_BYTES = 10 * 2**20
"""A file up to this size is checked as it opens. A larger one is checked when it is backed up."""


def open_asking(parent: QWidget, path: Path, password: str = "") -> Project | None:
    """Open the project, asking for its password or a backup if need be. None means cancelled."""
    while True:
        try:
            return wait_for(parent, partial(_open_checked, path, password))
        except Locked as locked:
            if not (password := ask_password(parent, str(locked)) or ""):
                return None
        except Damaged as damaged:
            if not backups.listed(path):
                raise
            if not (backup := choose_backup(parent, path, str(damaged))):
                return None
            wait_for(parent, partial(protection.restore, path, backup))


def _open_checked(path: Path, password: str) -> Project:
    """Open and check the project. Of a large one, check only what the first page will read.

    Damage in the rest is found when it is backed up or read, and `DamageWatcher` then takes over.
    """
    with ExitStack() as failure:
        project = failure.enter_context(Project(path, password=password))
        if path.stat().st_size < FULL_CHECK_BYTES:
            project.verify()
        gold, ids = project.gold, project.find(project.gold)
        project.schema()
        project.members(gold, [Status.DONE])
        project.can_undo(gold)
        list(project.entries(gold, ids[:20]))
        failure.pop_all()
    return project


class DamageWatcher(QObject):
    """Reports, once and on the window's thread, that an open project has proved to be damaged."""

    found = Signal(str)

    def __init__(self, parent: QObject, project: Project, report: Callable[[str], None]) -> None:
        super().__init__(parent)
        self._project, self._report = project, report
        # The signal is queued, because the damage is found in the middle of a transaction.
        self.found.connect(self._pass_on, Qt.ConnectionType.QueuedConnection)
        project.damage_listeners.append(self.found.emit)

    def stop(self) -> None:
        self._project.damage_listeners.clear()

    def _pass_on(self, message: str) -> None:
        if self._project.damage_listeners:
            self.stop()
            if backups.listed(self._project.path):
                self._report(message)


class BackupsDialog(QDialog):
    """Lists a project's backups, and lets the user choose one to restore."""

    def __init__(self, parent: QWidget, paths: list[Path], why: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(_("Restore a backup…"))
        reasons = {backups.UPGRADE: _("before an upgrade"), backups.REPLACED: _("before a restore")}
        self.listed = QListWidget()
        self.listed.setProperty("role", "boxed")
        for path in paths:
            when, reason = datetime.fromtimestamp(path.stat().st_mtime), path.stem.split("_")[-1]
            self.listed.addItem(f"{when:%Y-%m-%d %H:%M:%S}   {reasons.get(reason, '')}")
        routine = (at for at, path in enumerate(paths) if not path.stem.endswith(backups.REPLACED))
        self.listed.setCurrentRow(next(routine, 0))
        self.go = accept_button(self, _("Restore"))
        advice = _("The project goes back to that time. What it holds now is kept as a backup too.")
        buttons = row(None, button(_("Cancel"), self.reject), self.go)
        words = label(f"{why}\n{advice}".strip(), wrap=True)
        self.setLayout(column(words, self.listed, buttons, margin=18))
        self.setMinimumWidth(520)


def choose_backup(parent: QWidget, project: Path, why: str = "") -> Path | None:
    if not (paths := backups.listed(project)):
        dialogs.tell(parent, _("This project has no backup yet."))
        return None
    dialog = BackupsDialog(parent, paths, why)
    return paths[dialog.listed.currentRow()] if dialogs.ask(dialog) else None
