"""Every mention of a string or a type in its context, to be changed in bulk."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QLineEdit, QTableView, QWidget

from bingli.annotation.definitions import AttributeType
from bingli.annotation.language import _
from bingli.annotation.spans import Span
from bingli.core.operations import concordance
from bingli.core.operations.concordance import Mention, Outcome, Wanted
from bingli.core.store.project import Project
from bingli.gui import theme
from bingli.gui.jobs import JobBar
from bingli.gui.widgets.basics import Command, button, column, label, panel, row
from bingli.gui.widgets.record_list import STATUS_NAMES
from bingli.gui.widgets.tables import LazyRows, StyledCell, TableView
from bingli.gui.widgets.undo_bar import UndoBar


class ConcordanceView(QWidget):
    """The tab that lists mentions. A change goes to the selected lines, and is one step to undo."""

    record_wanted = Signal(int)
    """The user wants to open this record on the Annotate page."""

    def __init__(self, project: Project, loading: JobBar, jobs: JobBar) -> None:
        super().__init__()
        self._project, self._loading, self._jobs = project, loading, jobs
        self._schema = project.schema()
        self.mentions: Sequence[Mention] = ()
        self.search = QLineEdit(placeholderText=_("Words to find"), clearButtonEnabled=True)
        self.type, self.new_type, self.attribute = QComboBox(), QComboBox(), QComboBox()
        self.value = QComboBox(minimumContentsLength=8)
        self.labelled_only = QCheckBox(_("Labels only"))
        self.table, self.count = TableView(), label(role="muted", elide=True)
        self.table.setSelectionMode(QTableView.SelectionMode.ExtendedSelection)
        self.table.horizontalHeader().setStretchLastSection(True)
        self.retype = button(_("Give this type"), self._retype)
        self.assign = button(_("Set"), self._assign)
        self.delete = button(_("Delete labels"), self._delete, "close", tip="Delete")
        self.undo_bar = UndoBar(project, self)
        find = button(_("Find"), self._find, "magnify")
        above = row((self.search, 1), self.type, self.labelled_only, find)
        changes = (self.new_type, self.retype, self.attribute, self.value, self.assign, self.delete)
        below = row((self.count, 1), *changes)
        self.setLayout(column(panel(above, (self.table, 1), below, self.undo_bar)))
        self.setFocusProxy(self.search)
        Command("", ("Del",), self.delete.click, repeats=False).on(self.table)
        for signal in (self.search.returnPressed, self.type.activated, self.labelled_only.clicked):
            signal.connect(self._find)
        self.undo_bar.stepped.connect(self._find)
        self.attribute.currentIndexChanged.connect(self._show_values)
        self.table.selectionModel().selectionChanged.connect(self._show_count)
        self.table.activated.connect(
            lambda at: self.record_wanted.emit(self.mentions[at.row()].record_id)
        )

    def refresh(self) -> None:
        self._schema = schema = self._project.schema()
        types = [(kind.label, kind.name) for kind in schema.types]
        _fill(self.type, [(_("All types"), ""), *types])
        _fill(self.new_type, types)
        _fill(self.attribute, [(kind.label, kind.name) for kind in schema.attributes])
        self.undo_bar.refresh()
        self._find()

    def _find(self) -> None:
        text, labelled_only = self.search.text().strip(), self.labelled_only.isChecked()
        wanted = Wanted(text, self.type.currentData(), labelled_only)
        self._loading.stop()
        self._show(())
        self._loading.start(partial(concordance.find_mentions, self._project, wanted), self._show)

    def _show(self, mentions: Sequence[Mention]) -> None:
        def cells(place: int) -> list[str | StyledCell]:
            each = mentions[place]
            return [
                str(each.record_id),
                _(STATUS_NAMES[each.status]),
                StyledCell(each.before, right=True),
                StyledCell(each.text, background=theme.tinted(theme.colour("accent"))),
                each.after,
                self._type_cell(each.span),
                self._attribute_words(each.span),
            ]

        self.mentions = mentions
        titles = [_("Record"), _("Status"), "", _("Mention"), "", _("Type"), _("Attributes")]
        self.table.fill(titles, LazyRows(len(mentions), cells))
        self._show_count()

    def _type_cell(self, span: Span) -> StyledCell:
        if not span.type:
            return StyledCell(_("not labelled"), faint=True)
        kind = self._schema.with_types([span.type])[span.type]
        return StyledCell(kind.label, kind.colour)

    def _attribute_words(self, span: Span) -> str:
        words = [f"{name}: {value}" for name, value in span.attributes.items()]
        if span.assertion:
            words.insert(0, self._schema.attributes[0].label_of(span.assertion))
        return " · ".join(words)

    @property
    def _selected(self) -> list[Mention]:
        ranges = self.table.selectionModel().selection().toList()
        places = {place for each in ranges for place in range(each.top(), each.bottom() + 1)}
        return [self.mentions[place] for place in sorted(places)]

    def _show_count(self) -> None:
        selected = len(self._selected)
        for tool in (self.retype, self.assign, self.delete):
            tool.setEnabled(bool(selected))
        words = _(
            "In the gold: {total} · selected: {count} · Ctrl+A selects all",
            total=len(self.mentions),
            count=selected,
        )
        if len(self.mentions) == concordance.MOST_MENTIONS:
            words = _(
                "These are the first {count}. Do it again for the rest.", count=len(self.mentions)
            )
        self.count.setText(words)

    @property
    def _kind(self) -> AttributeType:
        return self._schema.attributes[max(0, self.attribute.currentIndex())]

    def _show_values(self) -> None:
        kind = self._kind
        values = [(kind.label_of(value.name), value.name) for value in kind.values]
        self.value.setEditable(not values)
        _fill(self.value, [*values, (_("no value"), "")] if values else [])

    def _retype(self) -> None:
        words = _("Given the type {name}", name=self.new_type.currentText())
        self._change(words, partial(concordance.retype, name=self.new_type.currentData()))

    def _assign(self) -> None:
        shown = self.value.currentText().strip()
        value = self.value.currentData() if self._kind.values else shown
        change = partial(concordance.set_attribute, name=self._kind.name, value=value)
        self._change(f"{self._kind.label} = {shown or _('no value')}", change)

    def _delete(self) -> None:
        self._change(_("Deleted"), concordance.delete)

    def _change(self, words: str, change: Callable[[Project, Sequence[Mention]], Outcome]) -> None:
        def report(outcome: Outcome) -> None:
            if not outcome.mentions:
                self.count.setText(
                    _("Nothing changed: they already have that value, or cannot have it.")
                )
                return
            self.undo_bar.done(f"{words} · {outcome.summary(len(mentions))}")
            if self.isVisible():
                self._find()

        mentions = self._selected
        self.table.setFocus()
        self._jobs.start(lambda _progress: change(self._project, mentions), report)


def _fill(choice: QComboBox, items: Sequence[tuple[str, str]]) -> None:
    """Replace the items of a drop-down list, and keep the chosen one if it is still there."""
    chosen = choice.currentData()
    choice.clear()
    for words, value in items:
        choice.addItem(words, value)
    choice.setCurrentIndex(max(0, choice.findData(chosen)))
