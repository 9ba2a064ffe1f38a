"""Writing and reading the small files that tests use. Their notes are model-written."""

import csv
import json
from dataclasses import replace

from openpyxl import load_workbook

from bingli.annotation.formats.inputs import Inputs
from bingli.annotation.formats.options import Options
from bingli.core.extraction.pipeline import Pipeline
from bingli.core.operations import export as exporting
from bingli.core.privacy.deidentifier import Deidentifier
from bingli.core.privacy.gate import unchanged
from bingli.core.runtime.progress import SILENT, Cancelled, Progress

EXPORT = [
    ["2025年3月出院病历"],
    [],
    ["住院号", "病案号", "年龄", "入院日期", "科室", "主诉", "现病史"],
    ["0012", "A01", "64", "2025/3/4", "心内科", "胸痛2天", '有高血压，\n自述"头晕"。'],
    ["0013", "A02", "7", "2025/3/5", "儿科", "", ""],
    ["0012", "A01", "64", "2025/3/9", "心内科", "", "咬𬌗痛伴发热, 予阿莫西林。"],
]


def write_csv(path, rows=EXPORT, encoding="gb18030", **dialect):
    with path.open("w", encoding=encoding, newline="") as file:
        csv.writer(file, **dialect).writerows(rows)
    return path


def write(path, text, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(encoding))
    return path


def export(records, path, *arguments, **options):
    """Write the records as they are."""
    exporting.export(unchanged(records), path, *arguments, **options)


def identifiers(record, *others):
    """The identifiers in the record's text, when it is de-identified along with `others`."""
    deidentifier = Deidentifier(b"k" * 32)
    deidentifier.learn_all([record, *others], SILENT)
    return [span for text, span in deidentifier.identifiers(record) if text is record.text]


def read_jsonl(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def inputs(*paths, warn=None, **options):
    return Inputs(paths, Options(**options), warn or _no_warning)


def _no_warning(message):
    raise AssertionError(f"unexpected warning: {message}")


def read(*paths, **options):
    return list(inputs(*paths, **options))


def mentions(record):
    return [(record.mention(span), span.type) for span in record.spans]


def sheet(path, name):
    """The rows under a sheet's header, as dictionaries."""
    header, *rows = load_workbook(path)[name].values
    return [dict(zip(header, row, strict=True)) for row in rows]


class Listener(Progress):
    """Keeps what it is told, and cancels at a given step."""

    def __init__(self, cancel_at=None):
        self.notes, self.points, self.steps, self._cancel_at = [], [], 0, cancel_at

    def step(self, stage, done=0, total=0):
        self.steps += 1
        if self.steps == self._cancel_at:
            raise Cancelled

    def note(self, message):
        self.notes.append(message)

    def point(self, curve, x, y):
        self.points.append((curve, x, y))


def set_spans(project, record_id, spans):
    project.edit(project.gold, "label", [record_id], lambda entry: entry.with_spans(spans))


def set_status(project, record_id, status):
    project.edit(project.gold, status, [record_id], lambda entry: replace(entry, status=status))


def through_rules(record, stages=None):
    """The record with all that the stages after the model add to its spans."""
    return Pipeline(None, stages).read([record])[0]
