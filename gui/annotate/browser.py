"""The record list with its search, filters and progress, and which record comes next."""

from dataclasses import replace
from functools import partial
from itertools import chain

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QCheckBox, QComboBox, QLineEdit, QWidget

from bingli.annotation.language import _
from bingli.annotation.schema import Schema
from bingli.core.operations.search import label_filters
from bingli.core.operations.suggest import OFF
from bingli.core.store.project import Project
from bingli.core.store.values import UNFINISHED, Entry, Query, Status
from bingli.gui.jobs import Background
from bingli.gui.widgets.basics import column, label, row, tooltip
from bingli.gui.widgets.record_list import RecordList


class Browser(QWidget):
    """Lists the records that fit a search and two filters."""

    def __init__(self, project: Project) -> None:
        super().__init__()
        self._project = project
        self.total = 0
        self.done: set[int] = set()
        self._skipped: set[int] = set()
        self.search = QLineEdit(placeholderText=_("Search text or ID"), clearButtonEnabled=True)
        self.search.setToolTip(
            tooltip(_("Also comments, metadata and attributes. 科室:心内 names one of them."))
        )
        self._searching = Background(self)
        self._typing = QTimer(self, singleShot=True, interval=250)
        self.status, self.type = QComboBox(), QComboBox(minimumContentsLength=6)
        self.type.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self._filters = {
            _("All"): Query(),
            _("Not done"): Query(statuses=UNFINISHED),
            _("Done"): Query(statuses=[Status.DONE]),
            _("Skipped"): Query(statuses=[Status.SKIPPED]),
            _("Flagged"): Query(flagged=True),
        }
        self.status.addItems(list(self._filters))
        self._label_filters = label_filters(Schema())
        self.useful = QCheckBox(_("Most useful next"))
        blind = project.setting("blind") or project.setting("suggestions") == OFF
        self.useful.setChecked(project.setting("most_useful", not blind))
        self.useful.setToolTip(
            tooltip(_("“Done, next” goes to the record that the quick learner is least sure of."))
        )
        self.records = RecordList(partial(project.entry, project.gold))
        self._tally = label(role="muted", elide=True)
        filters = row((self.status, 1), (self.type, 1))
        self.setLayout(column(self.search, filters, (self.records, 1), self.useful, self._tally))
        self.search.textChanged.connect(lambda: self._typing.start())
        self._typing.timeout.connect(self._search)
        self.search.returnPressed.connect(self._search)
        for choice in (self.status, self.type):
            choice.activated.connect(self._search)

    def refresh(self, schema: Schema) -> None:
        project, chosen = self._project, self._label_filter
        self.type.clear()
        self._label_filters = label_filters(schema)
        self.type.addItems([words for words, _query in self._label_filters])
        self.type.view().setMinimumWidth(self.type.view().sizeHintForColumn(0) + 30)
        queries = [query for _words, query in self._label_filters]
        self.type.setCurrentIndex(queries.index(chosen) if chosen in queries else 0)
        self.total = len(project.find(project.gold))
        self.done = set(project.members(project.gold, [Status.DONE]))
        self._skipped = set(project.members(project.gold, [Status.SKIPPED]))
        self._show_tally()
        self._list()

    @property
    def _label_filter(self) -> Query:
        return self._label_filters[max(0, self.type.currentIndex())][1]

    def _wanted(self) -> Query:
        by_status = self._filters[self.status.currentText()]
        return replace(
            self._label_filter,
            search=self.search.text().strip(),
            statuses=by_status.statuses,
            flagged=by_status.flagged,
        )

    def _list(self) -> None:
        self._typing.stop()
        self.records.fill(self._project.find(self._project.gold, self._wanted()))

    def _search(self) -> None:
        """Search in the background, so that the user can keep typing in a large project."""
        project, wanted = self._project, self._wanted()

        def show(ids: list[int]) -> None:
            if wanted == self._wanted():
                self.records.fill(ids)

        self._typing.stop()
        self._searching.request(lambda _progress: project.find(project.gold, wanted), show)

    def _show_tally(self) -> None:
        self._tally.setText(_("{done} of {total} done", done=len(self.done), total=self.total))

    def changed(self, entry: Entry) -> None:
        for ids, status in ((self.done, Status.DONE), (self._skipped, Status.SKIPPED)):
            if entry.status == status:
                ids.add(entry.id)
            else:
                ids.discard(entry.id)
        self.records.refresh(entry)
        self._show_tally()

    def reveal(self, record_id: int) -> None:
        """Select the record. If the search or a filter hides it, clear them first."""
        if record_id not in self.records.ids:
            self.search.clear()
            self.status.setCurrentIndex(0)
            self.type.setCurrentIndex(0)
            self._list()
        if record_id in self.records.ids:
            self.records.go_to(record_id)

    def go_to_unfinished(self, most_useful: list[int]) -> bool:
        """Go to the next unfinished record in the list, and return whether there was one."""
        ids, here = self.records.ids, self.records.currentIndex().row()
        ranked = (id_ for id_ in most_useful if id_ in ids) if self.useful.isChecked() else ()
        following = (ids[(here + step) % len(ids)] for step in range(1, len(ids)))
        for id_ in chain(ranked, following):
            if id_ not in self.done and id_ not in self._skipped:
                self.records.go_to(id_)
                return True
        self.records.move_by(1)
        return False
