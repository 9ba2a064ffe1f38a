"""Importing records, with or without de-identification, and exporting the corpus."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from bingli.annotation.formats.inputs import SUFFIXES, Inputs
from bingli.annotation.formats.outputs import FORMATS
from bingli.annotation.language import _
from bingli.annotation.problems import Problem
from bingli.core.operations.deidentify import review
from bingli.core.operations.export import export_layer
from bingli.core.operations.importing import import_inputs, import_lines
from bingli.core.privacy.choices import (
    is_deidentified,
    project_choices,
    refuse_raw_records,
    remember,
)
from bingli.core.privacy.review import Found
from bingli.core.runtime.progress import Progress
from bingli.core.store.values import Imported
from bingli.gui.annotate.assertions_dialog import AssertionsDialog
from bingli.gui.annotate.identifiers_dialog import IdentifiersDialog
from bingli.gui.widgets import dialogs
from bingli.gui.widgets.export_dialog import ExportDialog
from bingli.gui.widgets.page import Page, Reader


def choose_and_deidentify(page: Page) -> None:
    if paths := dialogs.open_files(page, _("Records"), SUFFIXES):
        take(page, paths, deidentify=True)


def take(page: Page, paths: list[Path], *, deidentify: bool = False) -> None:
    if page.project.task:
        dialogs.tell(page, _("Records cannot be added to a task."))
        return
    if deidentify:
        try:
            refuse_raw_records(page.project)
        except Problem as problem:
            dialogs.tell(page, str(problem))
            return
    go_on = _review if deidentify or is_deidentified(page.project) else _import
    page.preview(paths, _("Import"), lambda reader: _map_assertions(page, reader, go_on))


def _map_assertions(page: Page, reader: Reader, go_on: Callable[[Page, Reader], None]) -> None:
    def mapped(mapping: dict[str, str], progress: Progress) -> Inputs:
        inputs = reader(progress)
        inputs.options = replace(inputs.options, assertions=mapping)
        return inputs

    def ask(unknown: Counter[str]) -> None:
        if not unknown:
            go_on(page, reader)
        elif dialogs.ask(dialog := AssertionsDialog(page, unknown)):
            go_on(page, partial(mapped, dialog.mapping))

    page.jobs.start(lambda progress: reader(progress).unknown_assertions(progress.check), ask)


def _review(page: Page, reader: Reader) -> None:
    choices = project_choices(page.project)

    def ask(found: Found) -> None:
        if dialogs.ask(dialog := IdentifiersDialog(page, found, choices)):
            remember(page.project, dialog.choices())
            _import(page, reader)

    page.jobs.start(lambda progress: review(reader(progress), choices, progress), ask)


def _import(page: Page, reader: Reader) -> None:
    def report(result: Imported) -> None:
        page.refresh()
        if page.isVisible():
            page.setFocus()
        page.notice.say([*import_lines(result, page.project.schema()), *page.jobs.notes])

    page.jobs.start(
        lambda progress: import_inputs(page.project, reader(progress), progress), report
    )


def export(page: Page) -> None:
    project = page.project
    if dialogs.ask(dialog := ExportDialog(page)):
        to, privacy = dialog.format.currentData(), dialog.privacy
        page.export(
            project.path.stem,
            {FORMATS[to].suffix: dialog.format.currentText()},
            lambda path, progress: export_layer(
                project, project.gold, path, to, progress, privacy=privacy
            ),
        )
