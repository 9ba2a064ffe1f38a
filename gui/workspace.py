"""An open project, with its pages and the bar of tabs on the left."""

from functools import partial

from PySide6.QtCore import QSize, Qt, QTimer, Signal
from PySide6.QtWidgets import QStackedWidget, QToolButton, QWidget

from bingli.annotation.language import _
from bingli.core.models.loading import Model
from bingli.core.operations.guides import Topic
from bingli.core.operations.sample import is_sample_study
from bingli.core.review.tasks import news_of
from bingli.core.store.changes import Changes
from bingli.core.store.project import Project
from bingli.gui import theme
from bingli.gui.annotate.page import AnnotatePage
from bingli.gui.coding.page import CodingPage
from bingli.gui.errors.page import ErrorsPage
from bingli.gui.extract.page import ExtractPage
from bingli.gui.jobs import Background, JobBar
from bingli.gui.models.page import ModelsPage
from bingli.gui.review.page import ReviewPage
from bingli.gui.widgets.basics import Command, column, group, row
from bingli.gui.widgets.page import Page

BACKUP_MINUTES = 20


class Workspace(QWidget):
    """The pages of one project. It tells the page in front what each write changed."""

    _changed = Signal(object)

    def __init__(self, project: Project) -> None:
        super().__init__()
        self.project = project
        self.annotate = AnnotatePage(project)
        self.models = ModelsPage(project)
        self.extract = ExtractPage(project)
        self.review, self.errors = ReviewPage(project), ErrorsPage(project)
        self.coding = CodingPage(project)
        self.pages: list[Page] = [
            self.annotate,
            self.review,
            self.models,
            self.extract,
            self.errors,
            self.coding,
        ]
        self.stack = QStackedWidget()
        self._tabs = [self._tab(number, page) for number, page in enumerate(self.pages, 1)]
        rail = group(column(*self._tabs, None, margin=6, spacing=4))
        rail.setObjectName("rail")
        self.setLayout(row(rail, (self.stack, 1), spacing=0))
        for page in self.pages:
            page.record_wanted.connect(self._annotate)
            page.model_chosen.connect(self._extract_with)
            page.run_wanted.connect(self._extract_project)
            page.removing.connect(partial(self._wait_for, page))
        # A signal takes the report from the thread that wrote to the window's own.
        self._changed.connect(self._pass_on)
        self._listener = self._changed.emit
        project.listeners.append(self._listener)
        self._backing_up, self._clock = (
            Background(self),
            QTimer(self, interval=BACKUP_MINUTES * 60_000),
        )
        self._backing_up.failed.connect(
            lambda cause: self._current.say([_("No backup was made."), cause])
        )
        self._clock.timeout.connect(self.back_up)
        self._clock.start()
        self.back_up()
        self.annotate.say(news_of(project))

    def _tab(self, number: int, page: Page) -> QToolButton:
        self.stack.addWidget(page)
        tab = QToolButton(self)
        tab.setText(page.title)
        tab.setCheckable(True)
        tab.setAutoExclusive(True)
        tab.setIcon(theme.icon(page.icon, "#e4edf6"))
        tab.setIconSize(QSize(26, 26))
        tab.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
        tab.setToolTip(f"Ctrl+{number}")
        tab.setFixedWidth(72)
        tab.clicked.connect(lambda: self.go_to(page))
        # An annotator's task needs one page, and a blind one must show no model's output.
        if self.project.task and page is not self.annotate:
            tab.hide()
        else:
            Command(page.title, (f"Ctrl+{number}",), partial(self.go_to, page)).on(self)
        return tab

    @property
    def busy(self) -> bool:
        """Whether any page has a job whose work would be lost. Loading a view does not count."""
        return any(page.has_work_to_lose for page in self.pages)

    @property
    def topic(self) -> Topic:
        """The place in the guides that is about the page in front."""
        topics = {
            self.annotate: Topic.LABELLING,
            self.review: Topic.REVIEW,
            self.models: Topic.TRAINING,
            self.extract: Topic.START if is_sample_study(self.project) else Topic.STUDIES,
            self.errors: Topic.ERRORS,
            self.coding: Topic.CODING,
        }
        return topics[self._current]

    def go_to(self, page: Page) -> None:
        self._tabs[self.pages.index(page)].setChecked(True)
        self.stack.setCurrentWidget(page)
        page.refresh()
        page.setFocus()

    def take_over(self, old: "Workspace") -> None:
        """Restore the page and the state of `old`, the same project in the other language."""
        for page, former in zip(self.pages, old.pages, strict=True):
            page.restore_state(former.saved_state())
        self.go_to(self.pages[old.stack.currentIndex()])

    def _extract_with(self, model: Model) -> None:
        self.extract.use_model(model)
        self.go_to(self.extract)

    def back_up(self) -> None:
        self._backing_up.request(lambda _progress: self.project.back_up(), lambda _path: None)

    def _annotate(self, record_id: int) -> None:
        self.go_to(self.annotate)
        self.annotate.show_record(record_id)

    def _extract_project(self) -> None:
        self.go_to(self.extract)
        self.extract.extract_project()

    @property
    def _current(self) -> Page:
        return self.pages[self.stack.currentIndex()]

    def _pass_on(self, changes: Changes) -> None:
        """Tell the page in front about a write. The others refresh when they come to the front."""
        if self._listener in self.project.listeners:
            self._current.project_changed(changes)

    def _wait_for(self, page: Page) -> None:
        """Disable every page until this one's next job has ended."""

        def enable() -> None:
            if not page.jobs.busy:
                page.jobs.changed.disconnect(enable)
                self.setEnabled(True)

        self.setEnabled(False)
        page.jobs.changed.connect(enable)

    def stop(self) -> None:
        self.project.listeners.remove(self._listener)
        self._clock.stop()
        bars = self.findChildren(JobBar)
        for bar in bars:
            bar.cancel()
        for bar in bars:
            bar.stop()
        for work in self.findChildren(Background):
            work.stop()
        for page in self.pages:
            page.leave()
