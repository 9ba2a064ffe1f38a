"""What the window shows with no project open."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QComboBox, QDialog, QWidget

from bingli.annotation.language import _
from bingli.annotation.problems import Problem
from bingli.annotation.schema import BUILT_IN, Schema, built_in
from bingli.core.review import tasks
from bingli.core.store.database import Locked
from bingli.core.store.project import SUFFIX, Project
from bingli.gui import preferences, theme
from bingli.gui.widgets import dialogs
from bingli.gui.widgets.basics import Command, accept_button, button, column, group, label, row
from bingli.gui.widgets.password import ask_password


def start_page(
    choices: Sequence[tuple[Command, str, str]],
    open_project: Callable[[Path], None],
    show_guide: Callable[[], None],
) -> QWidget:
    """Build the start page. Each choice comes with its icon and a line that explains it."""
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
        "Turn Chinese medical records into a research table, or label them and train a model. "
        "All on this computer."
    )
    guide = button(_("Read the guide (F1)"), show_guide, "book-open-outline", "quiet")
    guide.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    middle = group(
        column(
            row(label(_("Bingli"), "brand"), None, guide),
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
    """Asks for a new project's schema: a built-in one, a blank one, or another project's."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle(_("New project"))
        self._schemas: list[Schema] = []
        self.choice = QComboBox(minimumContentsLength=50)
        self.choice.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        for name in BUILT_IN:
            self._offer(built_in(name).title, built_in(name))
        self._offer(_("Blank, with no types yet"), Schema())
        self.copy = button(_("From another project…"), self._copy)
        self.go = accept_button(self, _("Create…"))
        advice = _("You can change it on the Annotate page, before or after importing records.")
        self.setLayout(
            column(
                label(_("Entity types"), "heading"),
                self.choice,
                label(advice, "muted", wrap=True),
                row(self.copy, None, button(_("Cancel"), self.reject), self.go),
                margin=18,
                spacing=12,
            )
        )

    @property
    def schema(self) -> Schema:
        return self._schemas[self.choice.currentIndex()]

    def _offer(self, title: str, schema: Schema) -> None:
        self._schemas.append(schema)
        types = ", ".join(kind.label for kind in schema.types)
        self.choice.addItem(f"{title}: {types}" if types else title)

    def _copy(self) -> None:
        path = dialogs.open_file(self, _("Bingli project"), SUFFIX, tasks.SUFFIX)
        if path and (schema := self._schema_of(path)):
            self._offer(path.stem, schema)
            self.choice.setCurrentIndex(self.choice.count() - 1)

    def _schema_of(self, path: Path, password: str = "") -> Schema | None:
        try:
            with Project(path, read_only=True, password=password) as project:
                return project.schema()
        except Locked as locked:
            typed = ask_password(self, str(locked))
            return self._schema_of(path, typed) if typed else None
        except Problem as problem:
            dialogs.tell(self, str(problem))
            return None
