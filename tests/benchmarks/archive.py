"""A whole archive through the window: python -m tests.benchmarks.archive 8000

Each patient has two records. Each step prints its seconds, its CPU time, the longest that the
window did not answer, and the peak memory so far (on Linux).
"""

import os
import re
import sys
import time
from dataclasses import replace
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

from PySide6.QtWidgets import QDialog, QFileDialog

from bingli.annotation.schema import built_in
from bingli.core.models.loading import Shipped
from bingli.core.store.project import Project
from bingli.core.study.ready_made import ready_made, with_needed
from bingli.core.study.variables import ValueSource, Variable
from tests.benchmarks.window import longest_stall, notes, open_window
from tests.support import write_csv

CHANGES = {
    "a definition by entities": Variable("x", ("痛",), ("头",)),
    "a definition by words": Variable("x", ("正常", "复查"), source=ValueSource.WORDS),
    "a definition with a window": replace(ready_made()["术前血红蛋白"], name="x", first_day=-9),
    "a formula": replace(ready_made()["BMI"], name="x", formula="[体重] / [身高]"),
}


def main():
    count = int(sys.argv[1])
    with TemporaryDirectory() as scratch:
        os.environ["BINGLI_HOME"] = scratch
        QDialog.exec = lambda _dialog: 1
        QFileDialog.getSaveFileName = lambda *_arguments: (f"{scratch}/out.xlsx", "")
        rows = ([f"{n:07}", f"P{n // 2}", "内科", note.text] for n, note in enumerate(notes(count)))
        source = write_csv(
            Path(scratch, "a.csv"), chain([["住院号", "病案号", "科室", "现病史"]], rows)
        )
        with Project.create(path := Path(scratch, "a.bingli"), built_in("cemr")) as project:
            project.set_setting("suggestions", "off")
        window = open_window()
        window.open_project(path)

        def step(name, act):
            began = time.process_time()
            seconds, stall = longest_stall(window, act)
            times = f"{seconds} s, {time.process_time() - began:.2f} s of CPU, stall {stall} s"
            peak = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
            print(f"{name}: {times}, {int(peak[1]) // 1024} MB", flush=True)

        step("import", lambda: window.workspace.annotate.take([source]))
        window.close_project()
        step("open, with a backup", lambda: window.open_project(path))
        browser, extract = window.workspace.annotate.browser, window.workspace.extract
        step(
            "search", lambda: (browser.search.setText("发热"), browser.search.returnPressed.emit())
        )
        assert 0 < len(browser.records.ids) < count
        window.workspace.go_to(extract)
        extract.model.choose(Shipped.DICTIONARY)
        step("extract, with the first table", extract.whole_project.act)
        view = extract.table
        assert len(view.browser.rows) == count // 2

        def define(*variables):
            view.change(replace(view.study.study, variables=with_needed(variables)), "variables")

        chosen = {each.name: each for each in (*view.study.table.variables, *ready_made().values())}
        hundred = list(chosen.values())[:100]
        step("100 variables", lambda: define(*hundred))
        for name, changed in CHANGES.items():
            step(name, lambda changed=changed: define(*hundred, changed))
        step("next to check", view.next_flag.click)
        step("a correction", view.side.confirm.click)
        step("undo", view.undo.click)
        step("sort", view.row_tools.commands(view.browser.headings[3])[0].act)
        step("Table 1", lambda: extract.tabs.setCurrentWidget(extract.summary))
        step("workbook", extract.export_button.click)
        print(Path(scratch, "out.xlsx").stat().st_size // 2**20, "MB of xlsx")
        window.close_project()


if __name__ == "__main__":
    main()
