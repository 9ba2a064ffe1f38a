"""A whole archive through the window: python -m tests.benchmarks.archive 8000

Each step prints its seconds, the longest that the window did not answer, and the peak memory so
far (on Linux).
"""

import os
import re
import sys
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

from PySide6.QtWidgets import QDialog, QFileDialog

from bingli.annotation.schema import built_in
from bingli.core.models.loading import Shipped
from bingli.core.store.project import Project
from tests.benchmarks.window import longest_stall, notes, open_window
from tests.support import write_csv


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
            seconds, stall = longest_stall(window, act)
            peak = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
            print(f"{name}: {seconds} s, stall {stall} s, {int(peak[1]) // 1024} MB", flush=True)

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
        assert len(extract.table.browser.rows) == count // 2
        step("workbook", extract.export_button.click)
        print(Path(scratch, "out.xlsx").stat().st_size // 2**20, "MB of xlsx")
        window.close_project()


if __name__ == "__main__":
    main()
