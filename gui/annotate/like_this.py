"""The dialog in which the matches of “Label all like this” are reviewed."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtWidgets import QDialog, QWidget

from bingli.annotation.definitions import ASSERTION
from bingli.annotation.labelling import Link
from bingli.annotation.language import _
from bingli.annotation.schema import Schema
from bingli.annotation.spans import Span
from bingli.core.operations.label_all import MOST_MATCHES, Match, find_matches, label_all
from bingli.core.store.values import UNFINISHED
from bingli.gui.waiting import wait_for
from bingli.gui.widgets import dialogs
from bingli.gui.widgets.basics import accept_button, button, column, label, row
from bingli.gui.widgets.editor import Editor, removed_relations_message
from bingli.gui.widgets.page import Page
from bingli.gui.widgets.record_list import STATUS_NAMES, title_of
from bingli.gui.widgets.tags import attribute_words
from bingli.gui.widgets.ticks import Ticks

CONTEXT = 18


def _in_context(text: str, spans: Sequence[Span]) -> str:
    marks = sorted(
        [*((s.start, "【") for s in spans), *((s.end, "】") for s in spans)], key=_closing_first
    )
    words, position = "", max(0, marks[0][0] - CONTEXT)
    for offset, mark in marks:
        words, position = words + text[position:offset] + mark, offset
    return " ".join((words + text[position : position + CONTEXT]).split())


def _closing_first(mark: tuple[int, str]) -> tuple[int, bool]:
    return mark[0], mark[1] == "【"


def _described(match: Match, schema: Schema) -> str:
    entry, record = match.entry, match.entry.record
    parts = [_in_context(record.text, match.spans)]
    parts += [
        attribute_words(name, value)
        for span in match.spans
        for name, value in span.all_attributes.items()
        if (name, value) != (ASSERTION, "present")
    ]
    parts.append(title_of(record))
    if other := match.overlapping:
        values = (attribute_words(*pair) for pair in other.attributes.items())
        words = [record.mention(other), schema[other.type].label, *values]
        parts.append(_("labelled as {text}", text=" ".join(words)))
    if match.is_rejected:
        parts.append(_("rejected"))
    if entry.status not in UNFINISHED:
        parts.append(_(STATUS_NAMES[entry.status]))
    return "  ·  ".join(parts)


class LikeThisDialog(QDialog):
    """Lists the matches in context. Those that would change nobody's decision start ticked."""

    def __init__(
        self, parent: QWidget, title: str, matches: Sequence[Match], schema: Schema
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(_("Label all like this"))
        self.listed = Ticks((match, _described(match, schema), match.is_safe) for match in matches)
        self.go = accept_button(self, "")
        advice = [_("Space ticks or unticks a match. Enter labels the ticked ones.")]
        if any(match.overlapping for match in matches):
            advice.append(_("A place that has another label is not ticked until you tick it."))
        if len(matches) == MOST_MATCHES:
            advice.append(
                _("These are the first {count}. Do it again for the rest.", count=MOST_MATCHES)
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
        count = len(self.listed.ticked)
        self.go.setText(_("Label {count}", count=count))
        self.go.setEnabled(bool(count))


def label_alike(page: Page, editor: Editor) -> None:
    """Find the places like the picked span or relation, and label those that are ticked."""
    record, example = editor.record, editor.current or editor.detail
    if isinstance(example, Link):
        title = f"{record.mention(example.head)} → {record.mention(example.tail)}: {example.type}"
    elif isinstance(example, Span):
        title = f"{record.mention(example)} → {editor.schema[example.type].label}"
    else:
        return

    def offer(matches: list[Match]) -> None:
        if not matches:
            page.say([_("It is labelled everywhere that it occurs.")])
        elif dialogs.ask(dialog := LikeThisDialog(page, title, matches, page.project.schema())):
            if removed := wait_for(page, partial(label_all, page.project, dialog.listed.ticked)):
                page.say([removed_relations_message(removed)])
            editor.reload()

    page.jobs.start(partial(find_matches, page.project, record.text, example), offer)
