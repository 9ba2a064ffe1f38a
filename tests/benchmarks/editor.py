"""How fast the Annotate page answers: python -m tests.benchmarks.editor"""

import json
import os
import time
from dataclasses import replace
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest

from bingli.annotation.records import Record
from bingli.annotation.schema import built_in
from bingli.annotation.spans import Span
from bingli.core.store.project import Project
from tests.benchmarks.window import longest_stall, notes, open_window


def painted_after(window, key):
    """Milliseconds."""
    chord, began = QKeySequence(key)[0], time.perf_counter()
    QTest.keyClick(window.windowHandle(), chord.key(), chord.keyboardModifiers())
    window.workspace.annotate.view.viewport().repaint()
    window.application.processEvents()
    return 1000 * (time.perf_counter() - began)


def opened(window, path, records, suggestions="off"):
    with Project.create(path, built_in("cemr")) as project:
        project.import_records(records, "benchmark")
        project.set_setting("suggestions", suggestions)
    longest_stall(window, lambda: window.open_project(path))
    return window.workspace.annotate


def main():
    with TemporaryDirectory() as scratch:
        os.environ["BINGLI_HOME"] = scratch
        window = open_window()
        for count in (800, 80_000):
            # A twentieth is finished, which at 80,000 is the paper's corpus.
            records = (
                replace(n, spans=None) if at % 20 else n for at, n in enumerate(notes(count))
            )
            page = opened(window, Path(scratch, f"{count}.bingli"), records)
            labels, moves = [], []
            for _time in range(40):
                page.view.select(0, 2)
                labels.append(painted_after(window, "2"))
                moves.append(painted_after(window, "Ctrl+Return"))
            assert len(page.browser.done) > count // 20 + 30
            print(
                json.dumps({"records": count, "label_ms": median(labels), "next_ms": median(moves)})
            )

        text = "".join(note.text for note in notes(60))[:20_000]
        long = Record(text, tuple(Span(at, at + 4, "Sym") for at in range(0, 20_000, 10)))
        page = opened(window, Path(scratch, "long.bingli"), [Record("可"), long])
        print(json.dumps({"open_long_record_ms": painted_after(window, "Ctrl+Down")}))
        page.view.select(5, 8)
        print(json.dumps({"label_in_it_ms": painted_after(window, "1")}))

        records = [*notes(199), Record("发热"), Record("咳嗽")]
        page = opened(window, Path(scratch, "refit.bingli"), records, "quick")
        page.records.go_to(200)
        seconds, stall = longest_stall(window, page.finish.click)
        print(json.dumps({"refit_seconds": seconds, "longest_stall": stall}))
        window.close_project()


if __name__ == "__main__":
    main()
