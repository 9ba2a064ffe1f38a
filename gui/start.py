"""What the window shows with no project open."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QComboBox, QDialog, QWidget

from bingli.annotation.language import _
from bingli.annotation.schema import BUILT_IN, Schema, built_in
from bingli.gui import preferences, theme
from bingli.gui.widgets.basics import Command, button, column, group, label, row


def start_page(
    choices: Sequence[tuple[Command, str, str]], open_project: Callable[[Path], None]
) -> QWidget:
    """Each choice comes with its icon and a line that explains it."""
    rows = []
    for command, icon, about in choices:
        choice = button(f"  {command.text}", command.act, role="choice")
        choice.setIcon(theme.icon(icon, theme.colour("accent")))
        choice.setIconSize(QSize(26, 26))
        choice.setFixedWidth(250)
        rows.append(row(choice, (label(about, "muted", wrap=True), 1), spacing=18))
    recent = [
        row(
            button(path.stem, partial(open_project, path), "history", "quiet"),
            (label(str(path.parent), "muted", elide=True), 1),
        )
        for path in preferences.recent_projects()
    ]
    tagline = _(
        "Label Chinese medical records, train a model, and extract entities to Excel. All on "
        "this computer."
    )
    middle = group(
        column(
            label(_("Bingli"), "brand"),
            label(tagline, "muted", wrap=True),
            label(),
            *rows,
            label(),
            column(
                *([label(_("Recent projects"), "heading")] if recent else []), *recent, spacing=0
            ),
            spacing=10,
        )
    )
    middle.setFixedWidth(680)
    return group(column(None, row(None, middle, None), None))


class SchemaDialog(QDialog):
    """Asks which entity types a new project labels."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle(_("New project"))
        self._choice = QComboBox()
        for name in BUILT_IN:
            schema = built_in(name)
            self._choice.addItem(
                f"{schema.title}: {', '.join(kind.label for kind in schema.types)}"
            )
        go = button(_("Create…"), self.accept, role="primary")
        go.setDefault(True)
        buttons = row(None, button(_("Cancel"), self.reject), go)
        self.setLayout(
            column(
                label(_("Entity types"), "heading"), self._choice, buttons, margin=18, spacing=12
            )
        )

    @property
    def schema(self) -> Schema:
        return built_in(BUILT_IN[self._choice.currentIndex()])
