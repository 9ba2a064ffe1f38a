"""The Review page, where a lead hands out tasks, merges them and builds the gold."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QTabWidget, QWidget

from bingli.annotation.language import _
from bingli.core.analysis.cases import Sheet
from bingli.core.operations.export import export_agreement
from bingli.core.operations.hand_out import hand_out
from bingli.core.operations.split import export_split
from bingli.core.review import adjudication, handout, overview, tasks
from bingli.core.runtime.progress import Progress
from bingli.core.store.database import Locked
from bingli.core.store.merging import Merged
from bingli.core.store.project import Project
from bingli.core.store.values import Purpose
from bingli.gui.jobs import JobBar
from bingli.gui.review.adjudication import Adjudication
from bingli.gui.review.comments import Comments
from bingli.gui.review.concordance_view import ConcordanceView
from bingli.gui.review.guideline_view import GuidelineView
from bingli.gui.review.handout_dialog import HandoutDialog
from bingli.gui.review.spot_checks import SpotChecks
from bingli.gui.widgets import dialogs
from bingli.gui.widgets.basics import button, column, group, panel, row
from bingli.gui.widgets.explorer import CasesView, SheetView
from bingli.gui.widgets.export_dialog import ExportDialog
from bingli.gui.widgets.page import Page
from bingli.gui.widgets.password import ask_password


class SheetWithCases(QWidget):
    """A table above its cases."""

    def __init__(
        self,
        project: Project,
        make: Callable[[Project, Progress], Sheet],
        sides: tuple[str, str],
        *tools: QWidget,
    ) -> None:
        super().__init__()
        self.make, self.sides = make, sides
        self.sheet, self.cases = SheetView(), CasesView(project, self)
        above = panel(row((self.sheet, 1), column(*tools, None)))
        self.setLayout(column((above, 4), (self.cases, 3)))
        self.sheet.opened.connect(lambda: self.cases.show_cases(self.sheet.cases))


class ReviewPage(Page):
    """Hands out and merges tasks, and has a tab for each way of checking the labels."""

    def __init__(self, project: Project) -> None:
        super().__init__(project, _("Review"), "account-multiple-check-outline")
        self._password = project.password
        self.loading, self.tabs = JobBar(), QTabWidget()
        self.progress, self.comments = SheetView(), Comments(project)
        self.export_button = button(_("Export to Excel…"), self._export, "microsoft-excel")
        self.agreement = SheetWithCases(
            project, overview.agreements, ("A", "B"), self.export_button
        )
        self.inconsistent = SheetWithCases(
            project, overview.inconsistent, (_("Gold"), _("Usually"))
        )
        self.disputed = SheetWithCases(project, overview.disputed, (_("Gold"), _("Predicted")))
        self.adjudication, self.checks = Adjudication(project), SpotChecks(project)
        self.concordance = ConcordanceView(project, self.loading, self.jobs)
        self.guideline = GuidelineView(project)
        self.withdraw = button(_("Withdraw their unfinished records"), self._withdraw, "undo")
        self.withdraw.setEnabled(False)
        self.hand_out = button(_("Hand out tasks…"), self._hand_out, "export-variant")
        self.merge = button(_("Merge tasks…"), self._choose, "call-merge")
        self.split = button(_("Export the split corpus…"), self._split, "tray-arrow-up")
        self._build()
        self.progress.opened.connect(
            lambda: self.withdraw.setEnabled(self.progress.table.currentIndex().isValid())
        )
        self.tabs.currentChanged.connect(self.refresh)
        self.adjudication.changed.connect(self.refresh)
        self.guideline.handout_wanted.connect(partial(self._hand_out, Purpose.AGAIN))
        self.comments.record_wanted.connect(self.record_wanted)
        self.concordance.record_wanted.connect(self.record_wanted)
        for view in (self.agreement, self.inconsistent, self.disputed):
            view.cases.corrected.connect(self.refresh)
            view.cases.record_wanted.connect(self.record_wanted)
        self.loading.changed.connect(self._show_tools)

    def _build(self) -> None:
        people = panel(self.progress, row(None, self.withdraw))
        for title, view in {
            _("Progress"): group(column((people, 1), (self.comments, 1))),
            _("Agreement"): self.agreement,
            _("Spot checks"): self.checks,
            _("Adjudication"): self.adjudication,
            _("Concordance"): self.concordance,
            _("Inconsistent"): self.inconsistent,
            _("Disputed by a model"): self.disputed,
            _("Guideline"): self.guideline,
        }.items():
            view.setContentsMargins(0, 8, 0, 0)
            self.tabs.addTab(view, title)
        self.lay_out(
            [None, self.hand_out, self.merge, self.split],
            group(column(self.loading, (self.tabs, 1))),
        )

    def _show_tools(self) -> None:
        """Disable exporting and correcting while the table on show is out of date."""
        self.export_button.setEnabled(not self.loading.busy)
        for view in (self.inconsistent, self.disputed):
            view.cases.correct.blockSignals(self.loading.busy)

    def refresh(self) -> None:
        project, tab = self.project, self.tabs.currentWidget()
        self.loading.stop()
        if isinstance(tab, SheetWithCases):
            tab.cases.set_sides(project.schema(), tab.sides, can_correct=tab is not self.agreement)
            self.loading.start(partial(tab.make, project), tab.sheet.show_sheet)
        elif isinstance(tab, Adjudication):
            self.loading.start(partial(adjudication.ready, project), tab.show_waiting)
            tab.setFocus()
        elif isinstance(tab, SpotChecks | ConcordanceView | GuidelineView):
            tab.refresh()
            tab.setFocus()
        else:
            self.progress.show_sheet(overview.progress_sheet(project))
            self.comments.refresh()

    def _export(self) -> None:
        def write(path: Path, progress: Progress) -> None:
            export_agreement(sheet, overview.agreement_gate(self.project, sheet, progress), path)

        sheet = self.agreement.sheet.sheet
        self.export(_("Agreement"), {".xlsx": _("Excel workbook")}, write)

    def _hand_out(self, purpose: Purpose = Purpose.NEW) -> None:
        def report(written: dict[Path, int]) -> None:
            self.refresh()
            lines = (
                _("Records written to {path}: {count}", path=p, count=n) for p, n in written.items()
            )
            self.notice.say([*lines, *self.jobs.notes])

        if dialogs.ask(dialog := HandoutDialog(self, self.project, purpose)):
            plan, model = dialog.plan, dialog.model
            if folder := dialogs.open_folder(self, _("Hand out tasks")):
                self._password = plan.password or self._password
                self.jobs.start(partial(hand_out, self.project, plan, model, folder), report)

    def _withdraw(self) -> None:
        layer = handout.annotators(self.project)[self.progress.table.currentIndex().row()]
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
        """Merge the task files one by one. Each is merged completely or not at all."""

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
