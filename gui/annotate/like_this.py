"""The dialog in which the matches of “Label all like this” are reviewed."""

from collections.abc import Sequence

from PySide6.QtWidgets import QDialog, QWidget

from bingli.annotation.language import _
from bingli.annotation.spans import ASSERTION_NAMES
from bingli.core.operations.label_all import MOST_MATCHES, Match
from bingli.core.store.values import UNFINISHED
from bingli.gui.widgets.basics import button, column, label, row
from bingli.gui.widgets.record_list import STATUS_NAMES, title_of
from bingli.gui.widgets.ticks import Ticks

CONTEXT = 18


def _described(match: Match) -> str:
    entry, span = match.entry, match.span
    record, text = entry.record, entry.record.text
    around = text[max(0, span.start - CONTEXT) : span.start], text[span.end : span.end + CONTEXT]
    parts = [" ".join(f"【{record.mention(span)}】".join(around).split())]
    if span.assertion and span.assertion != "present":
        parts.append(_(ASSERTION_NAMES[span.assertion]))
    parts.append(title_of(record))
    if match.overlapping:
        parts.append(
            _(
                "labelled as {text}",
                text=f"{record.mention(match.overlapping)} {match.overlapping.type}",
            )
        )
    if match.is_rejected:
        parts.append(_("rejected"))
    if entry.status not in UNFINISHED:
        parts.append(_(STATUS_NAMES[entry.status]))
    return "  ·  ".join(parts)


class LikeThisDialog(QDialog):
    """Lists the matches in their context, with those ticked that overrule nobody."""

    def __init__(self, parent: QWidget, title: str, matches: Sequence[Match]) -> None:
        super().__init__(parent)
        self.setWindowTitle(_("Label all like this"))
        self.listed = Ticks((match, _described(match), match.is_safe) for match in matches)
        self.go = button("", self.accept, role="primary")
        self.go.setDefault(True)
        advice = [_("Space ticks or unticks a match. Enter labels the ticked ones.")]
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
        self.go.setText(_("Label {count}", count=len(self.listed.ticked)))
