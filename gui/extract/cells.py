"""A run's findings table, with the notes behind its cells and the way to correct them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from PySide6.QtWidgets import QPushButton, QWidget

from bingli.annotation.language import _
from bingli.annotation.records import Record
from bingli.annotation.schema import Schema
from bingli.core.store.project import Project
from bingli.core.store.values import Layer
from bingli.core.study.table import CODE_NAMES, Code, FindingsTable, Verdict
from bingli.gui.widgets.basics import Command, button


@dataclass(frozen=True)
class Cells:
    project: Project
    run: Layer
    schema: Schema
    table: FindingsTable

    def records(self, row: int) -> list[Record]:
        ids = [note.id for note in self.table.notes(row)]
        return [entry.record for entry in self.project.entries(self.run, ids)]

    def decide(self, row: int, column: int, code: Code, *, sampled: bool = False) -> None:
        verdict = Verdict(self.table.findings[column].name, self.table.keys(row), code, sampled)
        self.project.study.add_verdict(verdict)
        self.table.accept(verdict)

    def withdraw(self, row: int, column: int) -> None:
        self.project.study.withdraw(self.table.verdicts(row, column))
        self.table.withdraw(row, column)


def code_buttons(keys_in: QWidget, choose: Callable[[Code], None]) -> dict[Code, QPushButton]:
    """Each code's number is its key."""
    buttons = {}
    for code in Code:
        buttons[code] = button(f"{code}  {_(CODE_NAMES[code])}", partial(choose, code))
        Command("", (str(code),), buttons[code].click, repeats=False).on(keys_in)
    return buttons
