"""What every page has: a title, a job bar, a notice, and a way to take in files."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QDialog, QWidget

from bingli.annotation.formats.file import Undecodable
from bingli.annotation.formats.inputs import SUFFIXES, Inputs
from bingli.annotation.formats.layout import Layout
from bingli.annotation.formats.options import Options
from bingli.annotation.formats.table import Table
from bingli.annotation.language import _
from bingli.core.runtime.progress import Progress
from bingli.core.store.changes import Changes
from bingli.core.store.project import Project
from bingli.gui.jobs import JobBar
from bingli.gui.widgets import dialogs
from bingli.gui.widgets.basics import Command, Part, column, label, row
from bingli.gui.widgets.notice import Notice
from bingli.gui.widgets.preview import READ_AGAIN, EncodingDialog, Preview

Reader = Callable[[Progress], Inputs]
"""Opens the chosen inputs. Listing a large folder takes time, so it is called in a job."""


class Page(QWidget):
    """One page of a project. The workspace uses only the methods and signals declared here."""

    record_wanted = Signal(int)
    """The user wants to label this record."""
    model_chosen = Signal(object)
    """The user wants to extract with this model."""
    run_wanted = Signal()
    """The user wants a model to extract from all the records of the project."""
    removing = Signal()
    """Records are about to be removed, so no page may show them until this page's job ends."""

    def __init__(self, project: Project, title: str, icon: str) -> None:
        super().__init__()
        self.project, self.title, self.icon = project, title, icon
        self.jobs, self.notice = JobBar(), Notice()
        self.setAcceptDrops(type(self).take is not Page.take)

    def lay_out(self, tools: list[Part], body: QWidget) -> None:
        top = row(label(self.title, "title"), *tools)
        self.setLayout(column(top, self.jobs, self.notice, (body, 1), margin=12, spacing=10))

    @property
    def has_work_to_lose(self) -> bool:
        """Whether the user must be asked before its job is stopped."""
        return self.jobs.busy

    def refresh(self) -> None:
        """Called when the page comes to the front: another page may have changed things."""

    def project_changed(self, changes: Changes) -> None:
        """Called after a write to the project, while the page is in front."""

    def saved_state(self) -> Any:
        """The state to restore when the page is rebuilt in another language."""

    def restore_state(self, state: Any) -> None:
        """Called with what `saved_state` gave."""

    def say(self, lines: list[str]) -> None:
        self.notice.say(lines)

    def leave(self) -> None:
        """Called before the project closes."""

    def take(self, paths: list[Path]) -> None:
        """Called with files that were chosen or dropped."""

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(bool(dialogs.dropped(event.mimeData())))

    def dropEvent(self, event: QDropEvent) -> None:
        # The program that the files came from is frozen until this returns.
        paths = dialogs.dropped(event.mimeData())
        QTimer.singleShot(0, self, lambda: self.take(paths))

    def choosers(self, take: Callable[[list[Path]], None] | None = None) -> tuple[Command, Command]:
        """Commands to choose files and a folder. They give them to `take`, or to the page."""
        take = take or self.take

        def files() -> None:
            if paths := dialogs.open_files(self, _("Records"), SUFFIXES):
                take(paths)

        def folder() -> None:
            if path := dialogs.open_folder(self, _("A folder of records")):
                take([path])

        return Command(_("Choose files…"), (), files), Command(_("Choose a folder…"), (), folder)

    def preview(
        self,
        paths: list[Path],
        verb: str,
        then: Callable[[Reader], None],
        encoding: str | None = None,
        earlier: Sequence[Layout] = (),
    ) -> None:
        """Let the user check any tables among the inputs, and then go on."""

        def look(progress: Progress) -> list[Table] | Undecodable:
            tables = Inputs(paths, Options(encoding), progress.note).tables()
            try:
                return [
                    t for t in progress.each(_("Looking at the files"), tables) if not t.is_empty
                ]
            except Undecodable as problem:
                return problem

        def ask(tables: list[Table] | Undecodable) -> None:
            if isinstance(tables, Undecodable):
                dialog = EncodingDialog(self, str(tables))
                if dialog.exec():
                    self.preview(paths, verb, then, dialog.choice.currentData(), earlier)
                dialog.deleteLater()
                return
            options, answer = Options(encoding), int(QDialog.DialogCode.Accepted)
            if tables:
                preview = Preview(self, tables, encoding, verb, earlier)
                dialogs.ask(preview)
                answer, options = preview.result(), preview.options()
            if answer == READ_AGAIN:
                self.preview(paths, verb, then, options.encoding, earlier)
            elif answer == QDialog.DialogCode.Accepted:
                then(lambda progress: Inputs(paths, options, progress.note))

        self.notice.hide()
        self.jobs.start(look, ask)

    def export(
        self, stem: str, kinds: dict[str, str], write: Callable[[Path, Progress], object]
    ) -> None:
        if path := dialogs.save_file(self, _("Export"), stem, kinds):
            openable = path if path.suffix.lower() == ".xlsx" else None
            self.jobs.start(
                lambda progress: write(path, progress),
                lambda _result: self.notice.say(
                    [_("Wrote {path}", path=path), *self.jobs.notes], openable
                ),
            )
