"""Every other place where a span's text occurs, to label in one step."""

from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtWidgets import QDialog, QWidget

from bingli.annotation import editing
from bingli.annotation.language import _
from bingli.annotation.schema import Schema
from bingli.annotation.spans import Span
from bingli.core.runtime.progress import Progress
from bingli.core.store.project import Project
from bingli.core.store.values import UNFINISHED, Entry, Query
from bingli.gui.widgets.basics import button, column, label, row
from bingli.gui.widgets.record_list import STATUS_NAMES, title_of
from bingli.gui.widgets.ticks import Ticks

MOST = 2000
CONTEXT = 18


@dataclass(frozen=True)
class Match:
    record_id: int
    span: Span
    shown: str
    is_safe: bool
    """It is in no other label, and nobody has finished the record or turned it down."""


def find_matches(project: Project, mention: str, kind: str, progress: Progress) -> list[Match]:
    ids, schema, matches = project.find(project.gold, Query(mention)), project.schema(), []
    for entry in progress.each(_("Searching"), project.entries(project.gold, ids), len(ids)):
        labels = entry.record.spans or ()
        found = editing.occurrences(entry.record.text, mention, kind)
        matches += [_match(entry, span, schema) for span in found if span not in labels]
        if len(matches) >= MOST:
            break
    return matches[:MOST]


def _match(entry: Entry, span: Span, schema: Schema) -> Match:
    record, text = entry.record, entry.record.text
    why = [
        _("labelled as {text}", text=record.mention(other))
        for other in record.spans or ()
        if other.overlap(span)
    ][:1]
    why += [_("rejected")] * (span in entry.rejected(schema))
    why += [_(STATUS_NAMES[entry.status])] * (entry.status not in UNFINISHED)
    around = text[max(0, span.start - CONTEXT) : span.start], text[span.end : span.end + CONTEXT]
    context = " ".join(f"【{record.mention(span)}】".join(around).split())
    return Match(entry.id, span, "  ·  ".join([context, title_of(record), *why]), not why)


def label_all(project: Project, matches: Sequence[Match]) -> None:
    added: dict[int, list[Span]] = {}
    for match in matches:
        added.setdefault(match.record_id, []).append(match.span)

    def change(entry: Entry) -> Entry:
        return entry.with_spans({*(entry.record.spans or ()), *added[entry.id]})

    project.edit(project.gold, "label all", added, change)


class LikeThisDialog(QDialog):
    def __init__(self, parent: QWidget, title: str, matches: Sequence[Match]) -> None:
        super().__init__(parent)
        self.setWindowTitle(_("Label all like this"))
        self.listed = Ticks((match, match.shown, match.is_safe) for match in matches)
        self.go = button("", self.accept, role="primary")
        self.go.setDefault(True)
        advice = [_("Space ticks or unticks a match. Enter labels the ticked ones.")]
        advice += [_("These are the first {count}. Do it again for the rest.", count=MOST)] * (
            len(matches) == MOST
        )
        buttons = row(
            button(_("Tick all"), lambda: self.listed.tick_all(True)),
            button(_("Untick all"), lambda: self.listed.tick_all(False)),
            None,
            button(_("Cancel"), self.reject),
            self.go,
        )
        heading = label(title, "title", elide=True)
        about = label(" ".join(advice), "muted", wrap=True)
        self.setLayout(column(heading, about, (self.listed, 1), buttons, margin=16))
        self.resize(900, 560)
        self.listed.itemChanged.connect(self._count)
        self._count()

    def _count(self) -> None:
        self.go.setText(_("Label {count}", count=len(self.listed.ticked)))
