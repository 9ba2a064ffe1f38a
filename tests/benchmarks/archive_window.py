"""Drives the window for `archive.py`, which gives it a csv, an output and a model.

Each step prints its seconds, the longest that the window did not answer, and the memory after it.
"""

import gc
import sys
from pathlib import Path

import psutil
from PySide6.QtWidgets import QFileDialog

from bingli.annotation.schema import built_in
from bingli.core.models.loading import model_named
from bingli.core.runtime.workers import GC_THRESHOLD
from bingli.core.store.project import Project
from tests.benchmarks.everything.driver import driver
from tests.benchmarks.measure import memory
from tests.benchmarks.window import longest_stall


def main():
    source, output, model = sys.argv[1:]
    gc.set_threshold(GC_THRESHOLD)
    QFileDialog.getSaveFileName = lambda *_arguments: (output, "")
    with Project.create(path := Path(output).with_suffix(".bingli"), built_in("cemr")) as project:
        project.set_setting("suggestions", "off")
    window = driver().window
    window.open_project(path)

    def step(name, act):
        seconds, stall = longest_stall(window, act)
        print(f"{name}: {seconds} s, stall {stall} s, {memory(psutil.Process())} MB", flush=True)

    step("import", lambda: window.workspace.annotate.take([Path(source)]))
    window.close_project()
    step("open, with a backup", lambda: window.open_project(path))
    browser, extract = window.workspace.annotate.browser, window.workspace.extract
    count = len(browser.records.ids)
    step("search", lambda: (browser.search.setText("发热"), browser.search.returnPressed.emit()))
    assert 0 < len(browser.records.ids) < count
    window.workspace.go_to(extract)
    extract.model.choose(model_named(model))
    step("extract, with the first table", extract.whole_project.act)
    assert len(extract.table.browser.rows) == (count + 1) // 2
    step("workbook", extract.export_button.click)
    window.close_project()
