"""Starting the window."""

import gc
import linecache
import sys
from pathlib import Path
from types import TracebackType

from PySide6.QtWidgets import QApplication

from bingli.annotation.language import Language, use_language
from bingli.annotation.problems import Problem, explain
from bingli.core.runtime.scratch import private_temporary_files
from bingli.gui import preferences, theme
from bingli.gui.widgets import dialogs
from bingli.gui.window import Window


def start() -> QApplication:
    app = QApplication(sys.argv[:1])
    app.setApplicationName("Bingli")
    theme.apply(app)
    app.styleHints().colorSchemeChanged.connect(lambda: theme.apply(app))
    app.setWindowIcon(theme.icon("clipboard-pulse", theme.colour("primary")))
    # Every call into Qt releases the GIL, and would wait 5 ms to get it back from a busy worker.
    sys.setswitchinterval(0.0005)
    # PySide reads the source of each module that is imported after it. Python would keep 28 MB.
    linecache.clearcache()
    # Otherwise each full collection walks every imported module, and a key waits 0.1 s for it.
    gc.freeze()
    return app


def run(project: Path | None) -> int:
    app = start()
    sys.excepthook = _show_error
    try:
        with private_temporary_files():
            if (chosen := preferences.recall("language")) in set(Language):
                use_language(Language(chosen))
            window = Window()
            window.show()
            if project:
                window.open_project(project)
            return app.exec()
    except Problem as problem:
        dialogs.tell(None, str(problem))
        return 1


def _show_error(
    _kind: type[BaseException], error: BaseException, _trace: TracebackType | None
) -> None:
    dialogs.tell(QApplication.activeWindow(), explain(error))
