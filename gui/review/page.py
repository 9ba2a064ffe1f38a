"""A lead's page: tasks go out, come back, and become the gold."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QTabWidget, QWidget

from bingli.annotation.language import _
from bingli.core.analysis import layers
from bingli.core.analysis.cases import Case, Sheet
from bingli.core.operations.split import export_split
from bingli.core.review import adjudication, overview, tasks
from bingli.core.runtime.progress import Progress
from bingli.core.store.database import Locked
from bingli.core.store.project import Project
from bingli.core.store.team import Merged
from bingli.gui.jobs import JobBar
from bingli.gui.review.adjudication import Adjudication
from bingli.gui.review.handout_dialog import HandoutDialog
from bingli.gui.review.spot_checks import SpotChecks
from bingli.gui.widgets import dialogs
from bingli.gui.widgets.basics import button, column, group, panel, row
from bingli.gui.widgets.explorer import CasesView, SheetView
from bingli.gui.widgets.export_dialog import ExportDialog
from bingli.gui.widgets.page import Page
from bingli.gui.widgets.password import ask_password


class Explored(QWidget):
    """A table above its cases."""

    def __init__(self, make: Callable[[Project, Progress], Sheet], sides: tuple[str, str]) -> None:
        super().__init__()
        self.make, self.sides = make, sides
        self.sheet, self.cases = SheetView(), CasesView()
        self.setLayout(column((panel(self.sheet), 4), (self.cases, 3)))
        self.sheet.opened.connect(lambda: self.cases.show_cases(self.sheet.cases))


class ReviewPage(Page):
    def __init__(self, project: Project) -> None:
        super().__init__(project, _("Review"), "account-multiple-check-outline")
        self._password = project.password
        self.loading, self.tabs = JobBar(), QTabWidget()
        self.progress, self.comments = SheetView(), SheetView()
        self.agreement = Explored(overview.agreements, ("A", "B"))
        self.inconsistent = Explored(overview.inconsistent, (_("Gold"), _("Usually")))
        self.disputed = Explored(overview.disputed, (_("Gold"), _("Predicted")))
        self.adjudication, self.checks = Adjudication(project), SpotChecks(project)
        self.withdraw = button(_("Withdraw their unfinished records"), self._withdraw, "undo")
        self.withdraw.setEnabled(False)
        self.progress.opened.connect(
            lambda: self.withdraw.setEnabled(self.progress.table.currentIndex().isValid())
        )
        self.explored = (self.agreement, self.inconsistent, self.disputed)
        for title, view in {
            _("Progress"): group(
                column(
                    (panel(self.progress, row(None, self.withdraw)), 1), (panel(self.comments), 1)
                )
            ),
            _("Agreement"): self.agreement,
            _("Spot checks"): self.checks,
            _("Adjudication"): self.adjudication,
            _("Inconsistent"): self.inconsistent,
            _("Disputed by a model"): self.disputed,
        }.items():
            view.setContentsMargins(0, 8, 0, 0)
            self.tabs.addTab(view, title)
        self.hand_out = button(_("Hand out tasks…"), self._hand_out, "export-variant")
        self.merge = button(_("Merge tasks…"), self._choose, "call-merge")
        self.split = button(_("Export the split corpus…"), self._split, "tray-arrow-up")
        self.lay_out(
            [None, self.hand_out, self.merge, self.split],
            group(column(self.loading, (self.tabs, 1))),
        )
        self.tabs.currentChanged.connect(self.refresh)
        self.adjudication.changed.connect(self.refresh)
        for view in self.explored:
            view.cases.mended.connect(self._mend)
            view.cases.sought.connect(self.record_wanted)

    def refresh(self) -> None:
        project, tab = self.project, self.tabs.currentWidget()
        self.loading.stop()
        if isinstance(tab, Explored):
            tab.cases.set_sides(project.schema(), tab.sides, mendable=tab is not self.agreement)
            self.loading.start(partial(tab.make, project), tab.sheet.show_sheet)
        elif tab is self.adjudication:
            self.loading.start(partial(adjudication.ready, project), self.adjudication.show_waiting)
            self.adjudication.setFocus()
        elif tab is self.checks:
            self.checks.refresh()
        else:
            self.progress.show_sheet(overview.progress_sheet(project))
            self.comments.show_sheet(overview.comments_sheet(project))

    def _mend(self, case: Case) -> None:
        if not self.loading.busy:
            layers.mend(self.project, case)
            self.refresh()

    def _hand_out(self) -> None:
        def report(written: dict[Path, int]) -> None:
            self.refresh()
            self.notice.say(
                _("Records written to {path}: {count}", path=p, count=n) for p, n in written.items()
            )

        project = self.project
        names = [
            layer.name for layer in tasks.annotators(project) if "fork_of" not in layer.details
        ]
        dialog = HandoutDialog(self, names, len(tasks.unassigned(project)), project.password)
        if dialogs.ask(dialog):
            plan = dialog.plan
            if folder := dialogs.open_folder(self, _("Hand out tasks")):
                self._password = plan.password or self._password
                self.jobs.start(partial(tasks.hand_out, project, plan, folder), report)

    def _withdraw(self) -> None:
        layer = tasks.annotators(self.project)[self.progress.table.currentIndex().row()]
        question = _(
            "Withdraw the records that {name} has not finished? They can then go to others, and "
            "no longer hold up adjudication.",
            name=layer.name,
        )
        if dialogs.confirm(self, question, _("Withdraw")):
            self.project.team.withdraw(layer)
            self.refresh()

    def _choose(self) -> None:
        if paths := dialogs.open_files(self, _("Bingli task"), [tasks.SUFFIX]):
            self.take(paths)

    def take(self, paths: list[Path], lines: tuple[str, ...] = (), *, typed: bool = False) -> None:
        """One file after another, each whole or not at all."""

        def merge(_progress: Progress) -> Merged | Locked:
            try:
                return tasks.merge(self.project, paths[0], self._password)
            except Locked as locked:
                return locked

        def go_on(result: Merged | Locked) -> None:
            if isinstance(result, Merged):
                said = (*lines, *tasks.merge_lines(result))
                self.notice.say(said)
                self.refresh()
                self.take(paths[1:], said)
                return
            message = (
                str(result) if typed else _("{path} is protected by a password.", path=paths[0])
            )
            if password := ask_password(self, message):
                self._password = password
                self.take(paths, lines, typed=True)

        if paths:
            self.jobs.start(merge, go_on)

    def _split(self) -> None:
        if dialogs.ask(dialog := ExportDialog(self)):
            to, privacy = dialog.format.currentData(), dialog.privacy
            if folder := dialogs.open_folder(self, _("Export the split corpus…")):
                self.jobs.start(
                    partial(export_split, self.project, folder, to, privacy),
                    lambda _result: self.notice.say(
                        [_("Wrote {path}", path=folder), *self.jobs.notes], folder
                    ),
                )
