"""The menu of a study's less common commands, such as renaming and deleting it."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QMenu

from bingli.annotation.language import _
from bingli.core.models.loading import model_label
from bingli.core.operations.erase import removed_lines
from bingli.core.operations.export import export, export_layer, layer_privacy
from bingli.core.privacy.gate import unchanged
from bingli.core.runtime.progress import Progress
from bingli.core.store.values import Layer
from bingli.core.study.study import Study, WorkbookChoices
from bingli.core.terminology.names import Term, read_dictionary
from bingli.gui.study.small_dialogs import NameDialog, WorkbookDialog
from bingli.gui.widgets import dialogs
from bingli.gui.widgets.basics import Command, literal

if TYPE_CHECKING:
    from bingli.gui.extract.page import ExtractPage


def started(run: Layer) -> str:
    return f"{datetime.fromisoformat(run.created).astimezone():%m-%d %H:%M}"


class StudyMenu(QMenu):
    """The commands for the study that a page shows. It is filled each time that it opens."""

    def __init__(self, page: "ExtractPage") -> None:
        super().__init__(page)
        self._page, self._project = page, page.project
        self._workbook = WorkbookChoices()
        self.aboutToShow.connect(self._fill)

    def commands(self) -> list[Command]:
        page = self._page
        _files, folder = page.choosers(page.take_next_export)
        commands = [
            Command(_("Rename the study…"), (), self._rename),
            Command(_("Add a folder of notes…"), (), folder.act),
            Command(_("Load a dictionary…"), (), self._choose_dictionary),
        ]
        if count := len(self._project.studies.terms()):
            title = f"{_('Remove the dictionary')} ({count})"
            commands.append(Command(title, (), lambda: self._use_terms([])))
        for run in page.study.runs[-2::-1] if page.study else ():
            about = f"{run.details['inputs']} · {model_label(str(run.model))} · {started(run)}"
            title = _("Show earlier results: {about}", about=about)
            commands.append(Command(title, (), partial(self._show_run, run)))
        return [*commands, Command(_("Delete these results"), (), self._delete)]

    def _fill(self) -> None:
        self.clear()
        for command in self.commands():
            self.addAction(literal(command.text), command.act)

    def _show_run(self, run: Layer) -> None:
        if study := self._page.study:
            self._project.studies.show_run(study.id, run)
            self._page.list_studies()

    def _rename(self) -> None:
        page, studies = self._page, self._project.studies
        if page.study and dialogs.ask(dialog := NameDialog(page, page.study.name)):
            name = dialog.name.text().strip()
            page.building.stop()
            stored = studies.read(page.study.id)
            studies.save(stored, replace(stored, name=name), "rename", can_undo=False)
            if opened := page.table.study:
                opened.follow(replace(opened.study, name=name))
            page.list_studies()

    def _choose_dictionary(self) -> None:
        if path := dialogs.open_file(self._page, _("Dictionary"), *dialogs.TABLES):
            self._page.jobs.start(lambda p: read_dictionary(path, p.note), self._use_terms)

    def _use_terms(self, terms: Sequence[Term]) -> None:
        self._page.close_table()
        self._project.studies.set_terms(terms)
        self._page.list_studies()

    def _delete(self) -> None:
        page = self._page
        if not (study := page.study):
            return
        question = _(
            "Delete these results? Records that were added only for them go too, unless they "
            "have labels or were handed out in a task. So do the codes that you gave to "
            "wordings that no other note has."
        )
        if len(study.runs) <= 1:
            question += "\n" + _(
                "The study “{name}” goes too, with its variables and corrections.", name=study.name
            )
        if not dialogs.confirm(page, question, _("Delete")):
            return
        run, page.run = page.run, None
        page.close_table()
        page.notes.show_run(None)
        page.say([])
        if run is None:
            self._project.studies.delete(study.id)
            page.list_studies()
            return
        page.removing.emit()
        page.jobs.start(
            lambda _progress: self._project.delete_run(run),
            lambda removed: page.say(list(removed_lines(removed))),
        )

    def export(self) -> None:
        """Export the pasted note if its tab is open, and otherwise the study."""
        page = self._page
        kinds = {".xlsx": _("Excel workbook"), ".jsonl": "Bingli JSONL"}
        if page.tabs.currentWidget() is page.paste:
            page.export(_("findings"), kinds, self._write_pasted)
            return
        run, dialog = page.run, WorkbookDialog(page, self._workbook)
        if run and page.study and dialogs.ask(dialog):
            choices = self._workbook = dialog.choices
            privacy = layer_privacy(run, mask=dialog.masks.isChecked())
            table = page.table.study.table if page.table.study else None
            write = partial(
                export_layer, self._project, run, privacy=privacy, workbook=choices, table=table
            )
            stem = f"{page.study.name}-{_('findings')}"
            page.export(stem, kinds, lambda path, progress: write(path, None, progress))

    def _write_pasted(self, path: Path, progress: Progress) -> None:
        """Export the pasted note, with the variables of the open study if there is one."""
        if result := self._page.paste.result:
            opened = self._page.table.study
            variables = opened.study.variables if opened else ()
            study = Study(variables, terms=self._project.studies.terms())
            export(unchanged([result[0]]), path, schema=result[1], study=study, progress=progress)
