"""A study of 100 variables in the window: python -m tests.benchmarks.study_speed 8000

The number is of patients, who have one note each. The pipeline reads 200 notes, and their results
are repeated, so there are fewer different mentions than in an archive. Each step prints its
seconds, its CPU time, the most CPU time that the window's thread took without answering, and the
peak memory so far (on Linux).
"""

import os
import re
import sys
import time
from dataclasses import replace
from itertools import cycle, islice, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

from PySide6.QtCore import QTimer

from bingli.annotation.records import Source
from bingli.core.extraction.pipeline import Pipeline
from bingli.core.models.loading import Shipped, load_extractor
from bingli.core.operations.study import OpenStudy
from bingli.core.study.index import ResultIndex
from bingli.core.study.ready_made import ready_made, with_needed
from bingli.core.study.table import StudyTable
from bingli.core.study.variables import ValueSource, Variable
from tests.benchmarks.window import longest_stall, notes, open_window
from tests.support import write

CHANGES = {
    "a definition by entities": Variable("x", ("痛",), ("头",)),
    "a definition by unmarked words": Variable("x", ("复查",), source=ValueSource.WORDS),
    "a definition with a window": replace(ready_made()["术前血红蛋白"], name="x", first_day=-9),
    "a formula": replace(ready_made()["BMI"], name="x", formula="[体重] / [身高]"),
}


def indexed(count):
    read = Pipeline(load_extractor(Shipped.DICTIONARY)).read(islice(notes(1000), 0, None, 5))
    index = ResultIndex()
    for number, record in enumerate(islice(cycle(read), count)):
        meta = {"病案号": f"P{number}", "年龄": str(20 + number % 60), "入院日期": "2024-03-01"}
        source = Source("a.csv", row=number, patient_column="病案号", date_column="入院日期")
        index.add(number, replace(record, text=f"{record.text}{number}", meta=meta, source=source))
    return index


def main():
    with TemporaryDirectory() as scratch:
        os.environ["BINGLI_HOME"] = scratch
        window, ticks = open_window(), []
        timer = QTimer(interval=10, timeout=lambda: ticks.append(time.thread_time()))

        def step(name, act):
            ticks[:], began = [time.thread_time()], time.process_time()
            timer.start()
            seconds, _stall = longest_stall(window, act)
            stall = max(b - a for a, b in pairwise([*ticks, time.thread_time()]))
            peak = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
            cpu, megabytes = time.process_time() - began, int(peak[1]) // 1024
            print(
                f"{name}: {seconds} s, CPU {cpu:.2f} s, stall {stall:.2f} s, {megabytes} MB",
                flush=True,
            )

        window.just_extract()
        page = window.workspace.extract
        page.use_model(Shipped.DICTIONARY)
        longest_stall(window, lambda: page.take([write(Path(scratch, "a.txt"), "发热")]))
        view, small = page.table, page.table.study
        table = StudyTable(indexed(int(sys.argv[1])), small.study)
        view.show_study(OpenStudy(small.project, small.run, table))

        def define(*variables):
            view.change(replace(view.study.study, variables=with_needed(variables)), "variables")

        hundred = list(ready_made().values())[:100]
        step("100 variables", lambda: define(*hundred))
        for name, changed in CHANGES.items():
            step(name, lambda changed=changed: define(*hundred, changed))
        step("next to check", view.next_flag.click)
        step("a correction", view.side.confirm.click)
        step("undo", view.undo.click)
        step("sort", view.row_tools.commands(view.browser.headings[1])[0].act)
        step("Table 1", lambda: page.tabs.setCurrentWidget(page.summary))
        window.close_project()


if __name__ == "__main__":
    main()
