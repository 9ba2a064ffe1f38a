"""How fast the Annotate page answers: python -m tests.benchmarks.editor [--relations]"""

import json
import os
import sys
import time
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest

from bingli.annotation.labelling import Labelling, Relation
from bingli.annotation.markup import marked
from bingli.annotation.records import Record
from bingli.annotation.schema import built_in
from bingli.annotation.spans import Span
from bingli.core.store.project import Project
from tests.benchmarks.window import longest_stall, notes, open_window


def painted_after(window, key, clock=time.perf_counter):
    """Milliseconds, by the clock or in the window thread's CPU time."""
    chord, began = QKeySequence(key)[0], clock()
    QTest.keyClick(window.windowHandle(), chord.key(), chord.keyboardModifiers())
    window.workspace.annotate.view.viewport().repaint()
    window.application.processEvents()
    return 1000 * (clock() - began)


def opened(window, path, records, suggestions="off"):
    with Project.create(path, built_in("cemr")) as project:
        project.import_records(records, "benchmark")
        project.set_setting("suggestions", suggestions)
    longest_stall(window, lambda: window.open_project(path))
    return window.workspace.annotate


def dense_record():
    """500 spans and 300 relations, 50 of them across several lines."""
    order = (
        "予[奥沙利铂|Med|route=静滴][130mg|Dose]、[卡培他滨|Med][1.5g|Dose]口服，治疗[胃癌|Dis]。"
    )
    record = marked(order * 100)
    relations = []
    for at in range(0, 500, 5):
        relations += [Relation(at + 1, at + 2, "dose"), Relation(at + 3, at + 4, "dose")]
        disease = at + 5 if at % 10 else (at + 40) % 500 + 5
        relations.append(Relation(at + 1, disease, "treats"))
    return record.with_labelling(Labelling(record.spans, relations))


def relations(window, path, clock):
    page = opened(window, path, [Record("可"), dense_record()])
    assert len(page.project.entry(page.project.gold, 2).record.relations) == 300
    times = defaultdict(list)
    for _time in range(9):
        page.records.go_to(1)
        page.view.setFocus()
        times["open"].append(painted_after(window, "Ctrl+Down", clock))
    for at in range(2, 45, 5):
        page.view.pick(page.view.spans[at + 1])
        keys = {"pick": "Shift+Tab", "attribute": "Z", "start_relation": "R", "relation": "2"}
        for name, key in keys.items():
            if name == "relation":
                page.view.linking.target = page.view.spans[at + 2]
            times[name].append(painted_after(window, key, clock))
    for span in page.view.spans[3:45:5]:
        page.view.select(span.end, span.end + 2)
        times["span"].append(painted_after(window, "1", clock))
    assert (len(page.view.spans), len(page.view.links)) == (509, 309)
    return {f"{name}_ms": round(median(each), 1) for name, each in times.items()}


def main():
    with TemporaryDirectory() as scratch:
        os.environ["BINGLI_HOME"] = scratch
        window = open_window()
        for name, clock in (("clock", time.perf_counter), ("cpu", time.thread_time)):
            figures = relations(window, Path(scratch, f"{name}.bingli"), clock)
            print(json.dumps({"spans": 500, "relations": 300, "time": name, **figures}))
        if "--relations" in sys.argv:
            window.close_project()
            return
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
