"""Work that must end before the user goes on, and that is long only in a large project."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any, TypeVar

from PySide6.QtCore import QCoreApplication, QEvent, QEventLoop
from PySide6.QtWidgets import QFrame, QProgressBar, QWidget

from bingli.annotation.language import _
from bingli.gui.widgets.basics import label, row

T = TypeVar("T")

PATIENCE_SECONDS = 0.15
"""Work that ends within this time shows nothing."""
FRAME_SECONDS = 0.03


def wait_for(widget: QWidget, work: Callable[[], T]) -> T:
    """Return what `work` returns, or raise what it raises. It must not touch a widget.

    Meanwhile the window is still painted, and says that it is busy. Keys and clicks are held back
    until the work has ended, so none is lost and none meets a half-made change. For work that can
    be cancelled, or that the user need not wait for, use a `JobBar`.
    """
    with ThreadPoolExecutor(1) as thread:
        future = thread.submit(work)
        if wait([future], PATIENCE_SECONDS).not_done:
            _show_until_done(widget.window(), future)
    result = future.result()
    # Pages hear of a write by a queued signal. They must have heard before the caller goes on.
    QCoreApplication.sendPostedEvents(None, QEvent.Type.MetaCall)
    return result


def _show_until_done(window: QWidget, future: Future[Any]) -> None:
    # It is part of the window, since a dialog would take the keyboard's focus.
    sign = QFrame(window)
    sign.setObjectName("notice")
    bar = QProgressBar(maximum=0, textVisible=False)
    sign.setLayout(row(label(_("Please wait…")), (bar, 1), margin=16))
    sign.resize(360, sign.sizeHint().height())
    sign.move(window.rect().center() - sign.rect().center())
    sign.show()
    while wait([future], FRAME_SECONDS).not_done:
        QCoreApplication.processEvents(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)
    sign.hide()
    sign.deleteLater()
