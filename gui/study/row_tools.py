"""The tools that choose and order the rows of a study's grid."""

from PySide6.QtCore import QObject, QPoint, Qt, Signal
from PySide6.QtWidgets import QComboBox, QLineEdit, QMenu

from bingli.annotation.language import _
from bingli.core.study.browsing import SCOPE_NAMES, Heading, Scope
from bingli.gui.study.filter_dialog import FilterDialog
from bingli.gui.study.grid import StudyGrid
from bingli.gui.widgets import dialogs
from bingli.gui.widgets.basics import Command, button


class RowTools(QObject):
    """A choice of rows, a search box, and the menu of each column. None changes the study."""

    changed = Signal()
    variable_wanted = Signal(str)
    """The user wants to edit this variable."""

    def __init__(self, grid: StudyGrid) -> None:
        super().__init__(grid)
        self._grid = grid
        self.scope = QComboBox()
        for scope, title in SCOPE_NAMES.items():
            self.scope.addItem(_(title), scope.value)
        self.search = QLineEdit(placeholderText=_("Find a patient or a variable"))
        self.search.setClearButtonEnabled(True)
        self.clear_filters = button(
            _("Clear the filters"), self._clear_filters, "filter-off-outline", "quiet"
        )
        self.scope.activated.connect(self._scope_chosen)
        self.search.textEdited.connect(self._search)
        self.search.returnPressed.connect(grid.setFocus)
        grid.horizontalHeader().sectionClicked.connect(self._offer_menu)
        Command("", ("Alt+Down",), lambda: self._offer_menu(grid.currentIndex().column())).on(grid)

    def show_state(self) -> None:
        browser = self._grid.cells.browser
        self.clear_filters.setVisible(bool(browser and browser.filters))
        if browser:
            self.scope.setCurrentIndex(self.scope.findData(browser.scope.value))

    def _apply(self, place: tuple[int, Heading] | None) -> None:
        if browser := self._grid.cells.browser:
            browser.refresh()
            self._grid.fill(browser, place)
            self.changed.emit()

    def _scope_chosen(self) -> None:
        if browser := self._grid.cells.browser:
            browser.scope = Scope(self.scope.currentData())
            self._apply(self._grid.place)

    def _search(self, text: str) -> None:
        if browser := self._grid.cells.browser:
            place, heading = self._grid.place, browser.look_for(text)
            self._apply((place[0] if place else -1, heading) if heading else place)

    def _clear_filters(self) -> None:
        if browser := self._grid.cells.browser:
            browser.filters = {}
            self._apply(self._grid.place)

    def commands(self, heading: Heading) -> list[Command]:
        commands = [
            Command(_("Sort from low to high"), (), lambda: self._sort(heading, descending=False)),
            Command(_("Sort from high to low"), (), lambda: self._sort(heading, descending=True)),
            Command(_("Filter…"), (), lambda: self._filter(heading)),
        ]
        if heading.is_variable:
            title = _("Edit this variable…")
            commands.append(Command(title, (), lambda: self.variable_wanted.emit(heading.name)))
        return commands

    def _offer_menu(self, place: int) -> None:
        if (browser := self._grid.cells.browser) and place >= 0:
            header, offered = self._grid.horizontalHeader(), QMenu(self._grid)
            offered.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            for command in self.commands(browser.headings[place]):
                offered.addAction(command.text, command.act)
            corner = QPoint(header.sectionViewportPosition(place), header.height())
            offered.popup(header.mapToGlobal(corner))

    def _sort(self, heading: Heading, *, descending: bool) -> None:
        if browser := self._grid.cells.browser:
            browser.sorted_by, browser.descending = heading, descending
            self._apply((-1, heading))

    def _filter(self, heading: Heading) -> None:
        browser = self._grid.cells.browser
        if browser and dialogs.ask(dialog := FilterDialog(self._grid, browser, heading)):
            browser.filters.pop(heading, None)
            if dialog.chosen:
                browser.filters[heading] = dialog.chosen
            self._apply((-1, heading))
