"""The commands that erase text permanently, for any page that shows a note."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path

from PySide6.QtGui import QAction

from bingli.annotation.language import _
from bingli.core.operations.erase import mask_everywhere, occurrences, removed_lines
from bingli.core.runtime.progress import Progress
from bingli.gui.widgets import dialogs
from bingli.gui.widgets.basics import Command
from bingli.gui.widgets.page import Page
from bingli.gui.widgets.record_list import RecordList
from bingli.gui.widgets.text_view import TextView

EXAMPLES = 6


class ErasingCommands:
    """“Mask everywhere” for the selection in `view`, and “Delete this record” for its note."""

    def __init__(
        self,
        page: Page,
        view: TextView,
        records: RecordList,
        show_again: Callable[[], None],
    ) -> None:
        self._page, self._view = page, view
        self._records, self._show_again = records, show_again
        self.mask = Command(_("Mask everywhere…"), ("Ctrl+M",), self._mask).on(view)
        self.delete = Command(_("Delete this record…"), (), self._delete).on(view)
        # A task's records belong to the project that it came from.
        self.delete.setVisible(not page.project.task)
        self.actions: list[QAction] = [self.mask, self.delete]

    def _mask(self) -> None:
        view, project = self._view, self._page.project
        current = (view.current.start, view.current.end) if view.current else None
        start, end = view.selection or current or (0, 0)
        text = view.text[start:end]

        def ask(found: Counter[str]) -> None:
            question = _(
                "Mask “{text}” in all records, their columns and comments, the history and the "
                "backups? Labels stay. This cannot be undone.\n\nPlaces in the notes: {count}",
                text=text,
                count=found.total(),
            )
            examples = [f"…{context}…" for context, _times in found.most_common(EXAMPLES)]
            if dialogs.confirm(self._page, "\n".join([question, *examples]), _("Mask")):
                self._erase(lambda progress: mask_everywhere(project, text, progress))

        self._page.jobs.start(lambda progress: occurrences(project, text, progress), ask)

    def _delete(self) -> None:
        if (record_id := self._records.current_id) is None:
            return
        if self._page.jobs.busy:
            dialogs.tell(self._page, _("Wait for the work in progress, or cancel it."))
            return
        question = _(
            "Delete this record and everyone's labels of it, also from the history and the "
            "backups? Corrections and coded wordings that rest on it alone go too. This cannot "
            "be undone."
        )

        def delete(progress: Progress) -> list[Path]:
            progress.step(_("Erasing from the project and its backups"))
            return self._page.project.delete_record(record_id)

        if dialogs.confirm(self._page, question, _("Delete")):
            # Take the record out of the list first, so that it is not painted while it is deleted.
            self._records.move_by(1)
            self._records.fill([each for each in self._records.ids if each != record_id])
            self._erase(delete)

    def _erase(self, work: Callable[[Progress], list[Path]]) -> None:
        def report(removed: list[Path]) -> None:
            self._show_again()
            done = _("Erased. Files and models that were made earlier are not changed.")
            self._page.notice.say([done, *removed_lines(removed)])

        self._page.removing.emit()
        self._page.jobs.start(work, report)
