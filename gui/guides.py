"""The window that shows the guides, with no network."""

from pathlib import Path
from string import Template

from PySide6.QtCore import QSize, Qt, QUrl
from PySide6.QtGui import QImage, QTextDocument
from PySide6.QtWidgets import QLineEdit, QTextBrowser, QTreeWidget, QTreeWidgetItem, QWidget

from bingli.annotation.language import _
from bingli.assets import ASSETS
from bingli.core.operations import guides
from bingli.gui import theme
from bingli.gui.widgets.basics import Command, button, column, panel, row, side_by_side
from bingli.gui.widgets.notice import open_outside

PICTURE_WIDTH = 860
_ADDRESS = Qt.ItemDataRole.UserRole


def _without_anchor(address: QUrl) -> QUrl:
    return QUrl.fromLocalFile(address.toLocalFile())


class GuideText(QTextBrowser):
    """Shows one page of the guides. Qt follows its links and keeps the history."""

    def __init__(self) -> None:
        super().__init__()
        self.sections: list[str] = []
        self.setFrameShape(QTextBrowser.Shape.NoFrame)
        font = self.font()
        font.setPointSizeF(font.pointSizeF() + 1.5)
        self.setFont(font)
        self.document().setDocumentMargin(14)
        style = Template((ASSETS / "guides.css").read_text(encoding="utf-8"))
        colours = {name: theme.colour(name).name() for name in style.get_identifiers()}
        self.document().setDefaultStyleSheet(style.substitute(colours))

    def doSetSource(
        self,
        name: QUrl | str,
        _kind: QTextDocument.ResourceType = QTextDocument.ResourceType.UnknownResource,
    ) -> None:
        path = Path(QUrl(name).toLocalFile())
        if path.suffix == ".md":
            super().doSetSource(name, QTextDocument.ResourceType.HtmlResource)
        else:
            open_outside(path)  # It is a picture, which the reader wants at its full size.

    def loadResource(self, kind: int, name: QUrl | str) -> str | QImage:
        path = Path(QUrl(name).toLocalFile())
        if path.suffix == ".md":
            html, self.sections = guides.read_page(path)
            return html
        # Qt's own scaling would make the text in a picture hard to read.
        ratio = self.devicePixelRatioF()
        picture = QImage(path).scaledToWidth(
            round(PICTURE_WIDTH * ratio), Qt.TransformationMode.SmoothTransformation
        )
        picture.setDevicePixelRatio(ratio)
        return picture


class GuideWindow(QWidget):
    """The list of the guides beside one of them.

    It has no parent, so that it can be read while a dialog of the main window is open.
    """

    def __init__(self) -> None:
        super().__init__()
        self.setWindowTitle(f"{_('Guides')} – {_('Bingli')}")
        self.text, self.contents = GuideText(), QTreeWidget()
        self.contents.setHeaderHidden(True)
        self.contents.setFrameShape(QTreeWidget.Shape.NoFrame)
        self.contents.setRootIsDecorated(False)
        self.contents.setItemsExpandable(False)
        self.contents.setIndentation(14)
        for name in (*guides.GUIDES, *guides.REFERENCES):
            path = guides.page_path(name)
            item = QTreeWidgetItem(self.contents, [guides.title_of(path)])
            item.setData(0, _ADDRESS, guides.address_of(path))
            font = item.font(0)
            font.setBold(name in guides.GUIDES)
            item.setFont(0, font)
        self.back = button("", self.text.backward, "arrow-left", "quiet", _("Back"))
        self.back.setEnabled(False)
        self.search = QLineEdit(placeholderText=_("Find on this page"))
        left = panel(row(self.back, (self.search, 1)), (self.contents, 1), margin=6)
        halves = side_by_side((left, 260), (panel((self.text, 1), margin=4), PICTURE_WIDTH + 50))
        self.setLayout(column(halves, margin=8))
        self.resize(QSize(1200, 820).boundedTo(self.screen().availableSize() - QSize(20, 50)))

        self.text.backwardAvailable.connect(self.back.setEnabled)
        self.text.sourceChanged.connect(self._list_sections)
        self.contents.itemClicked.connect(self._go_to)
        self.contents.itemActivated.connect(self._go_to)
        self.search.returnPressed.connect(self._find)
        Command("", ("Ctrl+F",), self.search.setFocus).on(self)
        Command("", ("Escape", "Ctrl+W"), self.close).on(self)
        Command("", ("Ctrl+=", "Ctrl++"), self.text.zoomIn).on(self)
        Command("", ("Ctrl+-",), self.text.zoomOut).on(self)

    def open(self, address: str) -> None:
        """Come to the front, and show this place in the guides."""
        self.setWindowState(self.windowState() & ~Qt.WindowState.WindowMinimized)
        self.show()
        self.raise_()
        self.activateWindow()
        # Someone who asks again for the page in sight keeps their place in it.
        if _without_anchor(self.text.source()) != QUrl(address):
            self.text.setSource(QUrl(address))
        self.text.setFocus()

    def _go_to(self, item: QTreeWidgetItem) -> None:
        self.text.setSource(QUrl(item.data(0, _ADDRESS)))

    def _list_sections(self, source: QUrl) -> None:
        """List the sections of the page in sight under its title."""
        path = Path(source.toLocalFile())
        for at in range(self.contents.topLevelItemCount()):
            if (item := self.contents.topLevelItem(at)) is None:
                continue
            if item.data(0, _ADDRESS) != guides.address_of(path):
                item.takeChildren()
            elif not item.childCount():
                for title in self.text.sections:
                    section = QTreeWidgetItem(item, [title])
                    section.setData(0, _ADDRESS, guides.address_of(path, guides.anchor_of(title)))
                    section.setToolTip(0, title)
                item.setExpanded(True)
                self.contents.setCurrentItem(item)

    def _find(self) -> None:
        """Select the next match, going round from the end of the page to its start."""
        if not self.text.find(self.search.text()):
            first = self.text.document().find(self.search.text())
            if not first.isNull():
                self.text.setTextCursor(first)
