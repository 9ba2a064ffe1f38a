"""What the benchmarks of the window share."""

import os
import time
from dataclasses import replace
from itertools import cycle, islice, pairwise

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

from PySide6.QtCore import QEventLoop, QTimer

from bingli.core.recipes.making import written_notes
from bingli.gui.application import start
from bingli.gui.jobs import Background, JobBar
from bingli.gui.window import Window


def notes(count):
    """Labelled, all different, and of about 420 characters, as in Yidu-S4K."""
    for number, note in enumerate(islice(cycle(written_notes()), count)):
        yield replace(note, text=f"{note.text}{'一般情况可，' * 12}{number}")


def open_window():
    application = start()
    window = Window()
    window.application = application
    window.show()
    window.activateWindow()
    return window


def longest_stall(window, act):
    """Do it and wait for its work. Gives the seconds, and the longest that the window was deaf."""
    loop, ticks = QEventLoop(), [time.perf_counter()]

    working = []

    def is_busy():
        # Searching the widgets at every tick would take a seventh of the time.
        if not any(each.busy for each in working):
            widgets = [*window.findChildren(JobBar), *window.findChildren(Background)]
            working[:] = [each for each in widgets if each.busy]
        return bool(working)

    def tick():
        ticks.append(time.perf_counter())
        if not is_busy():
            loop.quit()

    timer = QTimer(interval=10, timeout=tick)
    act()
    timer.start()
    loop.exec()
    # Nothing is busy while a dialog is open, and the work goes on after it.
    while is_busy():
        loop.exec()
    timer.stop()
    return round(ticks[-1] - ticks[0], 2), round(max(b - a for a, b in pairwise(ticks)), 2)
