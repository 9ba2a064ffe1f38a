"""Compare two layers, open any number's cases, and correct the gold."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QComboBox, QSplitter, QStackedWidget, QTabWidget

from bingli.annotation.language import _
from bingli.core.analysis import layers
from bingli.core.analysis.cases import Pair, Sheet
from bingli.core.analysis.comparison import Comparison
from bingli.core.analysis.errors import Analysis, side_by_side
from bingli.core.operations.export import export_errors
from bingli.core.privacy.gate import MASKED, project_gate
from bingli.core.runtime.progress import Progress
from bingli.core.store.parts import PART_NAMES, Part
from bingli.core.store.project import Project
from bingli.core.store.values import LayerKind, Status
from bingli.gui.errors.curve_view import CurveView
from bingli.gui.jobs import JobBar
from bingli.gui.widgets.basics import button, column, empty_state, group, label, panel, row
from bingli.gui.widgets.explorer import CasesView, SheetView
from bingli.gui.widgets.layer_choice import LayerChoice
from bingli.gui.widgets.page import Page


@dataclass(frozen=True)
class Report:
    """Everything that the page shows for one comparison."""

    paired: Comparison
    analysis: Analysis
    sheets: list[Sheet]
    slicings: dict[str, Callable[[], Sheet]]
    two_models: Sheet | None


class ErrorsPage(Page):
    """The scores of one layer against another, with the cases behind every number."""

    def __init__(self, project: Project) -> None:
        super().__init__(project, _("Errors"), "target")
        self.report: Report | None = None
        self.loading = JobBar()
        self.reference, self.predicted = LayerChoice(), LayerChoice()
        self.second = LayerChoice(_("No second model"))
        self.part = QComboBox()
        self.learned = QCheckBox(_("Count records that it learned from"))
        self.export_button = button(_("Export to Excel…"), self._export, "microsoft-excel")
        self._scope = label(role="muted", elide=True)
        self.tabs, self.cases, self.slice_by = QTabWidget(), CasesView(project, self), QComboBox()
        titles = (
            _("Scores"),
            _("By overlap"),
            _("Kinds of error"),
            _("Confusion"),
            _("Wrong strings"),
            _("Relations and attributes"),
        )
        self.sheets = [SheetView() for _title in titles]
        self.sliced, self.two_models = SheetView(), SheetView()
        self.curve = CurveView(project, self.jobs)
        for view, title in zip(self.sheets, titles, strict=True):
            self.tabs.addTab(view, title)
        slices = column(row(label(_("Slice by")), self.slice_by, None), self.sliced, margin=4)
        self.tabs.addTab(group(slices), _("Slices"))
        self.tabs.addTab(self.two_models, _("Two models"))
        self.tabs.addTab(self.curve, _("Learning curve"))
        self._views = [*self.sheets, self.sliced, self.two_models]
        self._body = QStackedWidget()
        self._build()
        for view in self._views:
            view.opened.connect(self._open)
        self.tabs.currentChanged.connect(self._open)
        for choice in (self.reference, self.predicted, self.second, self.part):
            choice.activated.connect(self._compare)
        self.learned.clicked.connect(self._compare)
        self.slice_by.activated.connect(self._slice)
        self.cases.record_wanted.connect(self.record_wanted)
        self.cases.corrected.connect(self._score_again)
        self.loading.changed.connect(lambda: self.cases.correct.blockSignals(self.loading.busy))

    def _build(self) -> None:
        advice = _(
            "Mark some records done, and let a model extract from this project's records. Its "
            "errors then appear here."
        )
        run = button(_("Extract from this project's records"), self.run_wanted.emit, role="primary")
        self._body.addWidget(panel(empty_state("target", _("Nothing to compare yet"), advice, run)))
        halves = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False, handleWidth=8)
        halves.addWidget(panel((self.tabs, 1), row((self._scope, 1), self.learned)))
        halves.addWidget(self.cases)
        halves.setSizes([400, 260])
        self._body.addWidget(halves)
        tools = [
            label(_("Gold")),
            self.reference,
            label(_("Predicted")),
            self.predicted,
            self.second,
            self.part,
        ]
        self.lay_out(
            [None, *tools, self.export_button], group(column(self.loading, (self._body, 1)))
        )

    def refresh(self) -> None:
        listed = [each for each in self.project.layers() if self.project.count(each, Status.DONE)]
        runs_first = sorted(listed, key=lambda each: (each.kind != LayerKind.RUN, -each.id))
        self.reference.fill(listed)
        self.predicted.fill(runs_first)
        self.second.fill(runs_first)
        # Once the corpus is split, the score is the test set's unless the user chooses otherwise.
        if not self.part.count() and self.project.parts.read():
            for part in reversed(Part):
                self.part.addItem(_(PART_NAMES[part]), part.value)
            self.part.addItem(_("The whole corpus"), "")
        self.part.setVisible(self.part.count() > 0)
        self._body.setCurrentIndex(len(listed) > 1)
        for tool in (self.reference, self.predicted, self.second, self.export_button):
            tool.setEnabled(len(listed) > 1)
        if len(listed) > 1:
            self._compare()

    def _compare(self) -> None:
        reference, with_learned = self.reference.layer, self.learned.isChecked()
        others = list(filter(None, (self.predicted.layer, self.second.layer)))
        part = Part(self.part.currentData()) if self.part.currentData() else None
        if reference and others:
            self._analyse(
                lambda progress: layers.paired(
                    self.project, reference, others, progress, with_learned=with_learned, part=part
                )
            )

    def _analyse(self, pair_up: Callable[[Progress], Comparison], row: int = 0) -> None:
        schema, names = (
            self.project.schema(),
            (self.predicted.currentText(), self.second.currentText()),
        )

        def analyse(progress: Progress) -> Report:
            paired = pair_up(progress)
            progress.step(_("Scoring"))
            first, *second = (Analysis(pairs, schema, paired.seen) for pairs in paired.by_layer)
            sheets = [
                *first.scores(),
                first.kinds(),
                first.confusion(),
                first.strings(),
                first.details(),
            ]
            both = side_by_side(first, second[0], names) if second else None
            return Report(paired, first, sheets, first.slicings(), both)

        self.loading.stop()
        self.loading.start(analyse, lambda report: self._show(report, row))

    def _show(self, report: Report, row: int) -> None:
        self.report, chosen = report, self.slice_by.currentText()
        sides = (self.reference.currentText(), _("Predicted"))
        self.cases.set_sides(
            report.analysis.schema, sides, can_correct=self.reference.layer == self.project.gold
        )
        for view, sheet in zip(self.sheets, report.sheets, strict=True):
            view.show_sheet(sheet)
        advice = [_("Choose a second model above.")]
        self.two_models.show_sheet(report.two_models or Sheet("", (), (), advice))
        self.slice_by.clear()
        self.slice_by.addItems(list(report.slicings))
        self.slice_by.setCurrentText(chosen)
        self._slice()
        self._scope.setText(" ".join(self._remarks(report)))
        self.learned.setVisible(bool(report.paired.learned))
        self._open(row=row)

    def _remarks(self, report: Report) -> list[str]:
        lines = [_("Records finished in each layer: {count}.", count=len(report.analysis.pairs))]
        if self.part.currentData():
            lines.insert(0, f"{self.part.currentText()} ·")
        return [*lines, *report.paired.remarks]

    def _slice(self) -> None:
        if self.report:
            self.sliced.show_sheet(self.report.slicings[self.slice_by.currentText()]())

    def _open(self, *_signalled: object, row: int = 0) -> None:
        tab = self.tabs.currentIndex()
        self.cases.setVisible(tab < len(self._views))
        self.cases.show_cases(self._views[tab].cases if tab < len(self._views) else (), row)

    def _score_again(self, id_: int) -> None:
        """Score again after one record's gold has changed. Only that record is read again."""
        if not self.report or self.reference.layer != self.project.gold:
            self._compare()
            return
        paired = self.report.paired
        gold = self.project.entry(self.project.gold, id_).record
        corrected = [
            [Pair(id_, gold, pair.predicted) if pair.id == id_ else pair for pair in pairs]
            for pairs in paired.by_layer
        ]
        row = self.cases.table.currentIndex().row()
        # A further change may come before the scores are ready, and must build on this one.
        current = replace(paired, by_layer=corrected)
        self.report = replace(self.report, paired=current)
        self._analyse(lambda _progress: current, row)

    def _export(self) -> None:
        if not (report := self.report):
            return
        remarks, more = self._remarks(report), list(filter(None, [report.two_models]))

        def write(path: Path, progress: Progress) -> None:
            ids = [pair.id for pair in report.analysis.pairs]
            gate = project_gate(self.project, ids, MASKED, progress)
            export_errors(report.analysis, gate, path, remarks, more)

        self.export(_("Errors"), {".xlsx": _("Excel workbook")}, write)
