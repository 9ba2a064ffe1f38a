"""Where suggestions come from, and the quick learner's refits in the background."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox

from bingli.annotation.language import _
from bingli.annotation.schema import Schema
from bingli.annotation.spans import Span
from bingli.core.models.folders import library
from bingli.core.models.loading import Shipped, model_label, model_named
from bingli.core.models.quick.learner import Quick
from bingli.core.models.quick.refit import Fitted, Hints
from bingli.core.operations import suggest as suggesting
from bingli.core.operations.subprocess_extractor import kept_extractor
from bingli.core.operations.suggest import OFF, QUICK
from bingli.core.runtime.child import in_child
from bingli.core.runtime.progress import Progress
from bingli.core.store.project import Project
from bingli.core.store.values import Entry, Status
from bingli.gui.jobs import Background


class Suggester(QComboBox):
    found = Signal(int, list)
    """A record's id, and its suggestions."""
    switched = Signal()
    refitted = Signal()
    failed = Signal(str)

    def __init__(self, project: Project) -> None:
        super().__init__()
        self._project = project
        self.setAccessibleName(_("Suggestions"))
        self.ranking = False
        self.most_useful: list[int] = []
        self._hints = Hints({})
        self._learner: Quick | None = None
        self._learned: object = None
        self._asking, self._fitting = Background(self), Background(self)
        for work in (self._asking, self._fitting):
            work.failed.connect(self.failed)
        self.activated.connect(self._chosen)

    def refresh(self) -> None:
        """A task handed out for blind labelling keeps them off."""
        self.clear()
        self.addItem(_("Off"), OFF)
        if not self._project.setting("blind"):
            self.addItem(_("Learning from your labels"), QUICK)
            for shipped in Shipped:
                self.addItem(model_label(shipped), shipped.value)
            for folder in library.installed():
                self.addItem(folder.name, str(folder))
        self.setCurrentIndex(max(0, self.findData(self._project.setting("suggestions", QUICK))))
        self.refit()

    def _chosen(self) -> None:
        self._project.set_setting("suggestions", self.currentData())
        self.refit()
        self.switched.emit()

    def ask(self, entry: Entry, schema: Schema) -> None:
        source, learner = self.currentData(), self._learner

        def suggest(_progress: Progress) -> list[Span]:
            if source != QUICK:
                return suggesting.suggest(kept_extractor(model_named(source)), entry.record, schema)
            return suggesting.suggest(
                learner or kept_extractor(Shipped.STARTER), entry.record, schema
            )

        def deliver(spans: list[Span]) -> None:
            if self.currentData() == source:
                self.found.emit(entry.id, spans)

        if source != OFF:
            self._asking.request(suggest, deliver)

    def refit(self) -> None:
        """Unless the finished records are as they were the last time."""
        project, ranking = self._project, self.ranking
        if self.currentData() != QUICK and not ranking:
            return

        def learn(progress: Progress) -> tuple[object, Fitted | None]:
            fewest = 1 if ranking else suggesting.fewest_to_learn_from(project.schema())
            work = suggesting.refit_of(project, self._hints, ranking=ranking)
            what = ranking, [(record.id, record.spans) for record in work.records]
            enough = len(work.records) >= fewest and any(record.spans for record in work.records)
            return what, in_child(work, progress) if enough and what != self._learned else None

        self._fitting.request(learn, self._adopt)

    def _adopt(self, result: tuple[object, Fitted | None]) -> None:
        self._learned, fitted = result
        if fitted:
            self._hints = Hints(fitted.hints)
            self.most_useful = fitted.most_useful
            done = self._project.count(self._project.gold, Status.DONE)
            if done >= suggesting.fewest_to_learn_from(self._project.schema()):
                self._learner = Quick(fitted.weights, fitted.types, self._hints)
            self.refitted.emit()
