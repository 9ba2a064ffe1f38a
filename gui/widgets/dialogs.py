"""Messages, questions and file choosers."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from PySide6.QtCore import QMimeData, Qt
from PySide6.QtWidgets import QDialog, QFileDialog, QMainWindow, QMessageBox, QWidget

from bingli.annotation.language import _
from bingli.gui import preferences

TABLES = (".xlsx", ".xls", ".csv", ".tsv", ".txt")


def _box(parent: QWidget | None, message: str, icon: QMessageBox.Icon) -> QMessageBox:
    box = QMessageBox(icon, _("Bingli"), "", parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(message)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    return box


def tell(parent: QWidget | None, message: str) -> None:
    _box(parent, message, QMessageBox.Icon.Warning).exec()


def confirm(parent: QWidget, question: str, yes: str) -> bool:
    box = _box(parent, question, QMessageBox.Icon.Question)
    box.setStandardButtons(QMessageBox.StandardButton.Yes | QMessageBox.StandardButton.Cancel)
    box.button(QMessageBox.StandardButton.Yes).setText(yes)
    box.setDefaultButton(QMessageBox.StandardButton.Cancel)
    return box.exec() == QMessageBox.StandardButton.Yes


def ask(dialog: QDialog) -> bool:
    """Show a dialog and return whether it was accepted.

    It is deleted when the event loop next runs.
    """
    # It blocks only the window that it belongs to, so that the guides can still be read.
    dialog.setWindowModality(Qt.WindowModality.WindowModal)
    if (parent := dialog.parentWidget()) and isinstance(parent.window(), QMainWindow):
        dialog.addActions(parent.window().actions())  # F1 then works in the dialog too.
    accepted = bool(dialog.exec())
    dialog.deleteLater()
    return accepted


def _start() -> Path:
    return Path(preferences.recall("folder") or Path.home())


def _chosen(names: Sequence[str]) -> list[Path]:
    paths = [Path(name) for name in names if name]
    if paths:
        preferences.remember("folder", str(paths[0] if paths[0].is_dir() else paths[0].parent))
    return paths


def _filter(kind: str, suffixes: Sequence[str]) -> str:
    return f"{kind} ({' '.join(f'*{suffix}' for suffix in suffixes)})"


def open_files(parent: QWidget, kind: str, suffixes: Sequence[str]) -> list[Path]:
    filters = ";;".join([_filter(kind, suffixes), _filter(_("All files"), [""])])
    return _chosen(QFileDialog.getOpenFileNames(parent, kind, str(_start()), filters)[0])


def open_file(parent: QWidget, kind: str, *suffixes: str) -> Path | None:
    name = QFileDialog.getOpenFileName(parent, kind, str(_start()), _filter(kind, suffixes))[0]
    return next(iter(_chosen([name])), None)


def open_folder(parent: QWidget, title: str) -> Path | None:
    name = QFileDialog.getExistingDirectory(parent, title, str(_start()))
    return next(iter(_chosen([name])), None)


def save_file(parent: QWidget, title: str, stem: str, kinds: Mapping[str, str]) -> Path | None:
    """Ask where to save a file. `kinds` gives the title of each suffix on offer.

    A name that is typed without a suffix gets that of the chosen kind.
    """
    suffixes = {_filter(kind, [suffix]): suffix for suffix, kind in kinds.items()}
    start = str(_start() / stem)
    name, kind = QFileDialog.getSaveFileName(parent, title, start, ";;".join(suffixes))
    path = next(iter(_chosen([name])), None)
    if path is None or path.suffix.lower() in kinds:
        return path
    path = path.with_name(path.name + suffixes.get(kind, next(iter(kinds))))
    # The chooser asked about overwriting only for the name as typed, without the suffix.
    question = _("{path} exists already. Replace it?", path=path)
    return path if not path.exists() or confirm(parent, question, _("Replace")) else None


def dropped(data: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]
