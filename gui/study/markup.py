"""Evidence as rich text. Everything that comes from a note or a user is escaped."""

from collections.abc import Iterable, Sequence
from html import escape

from PySide6.QtWidgets import QFrame, QTextBrowser

from bingli.annotation.language import _
from bingli.core.study.cells import Candidate
from bingli.core.study.evidence import Evidence, Quote
from bingli.core.study.index import IndexedNote
from bingli.gui import theme
from bingli.gui.widgets.record_list import title_of

MOST_CHARACTERS = 20_000
"""The limit for a patient's notes beside the table. More would slow down the arrow keys."""


def text_browser() -> QTextBrowser:
    browser = QTextBrowser(openLinks=False)
    browser.setFrameShape(QFrame.Shape.NoFrame)
    return browser


def _text(text: str) -> str:
    return escape(text).replace("\n", "<br>")


def muted(text: str) -> str:
    return f"<span style='color:{theme.colour('muted').name()}'>{_text(text)}</span>"


def warning(text: str) -> str:
    return f"<p style='background-color:#ffe699; color:#1b2430'><b>&nbsp;? {_text(text)}</b></p>"


def _marked(text: str) -> str:
    return f"<b style='background-color:#ffe699; color:#1b2430'>{_text(text)}</b>"


def quote_html(quote: Quote) -> str:
    return _text(quote.before) + _marked(quote.words) + _text(quote.after)


def evidence_html(evidence: Sequence[Evidence]) -> str:
    """Format the evidence. Each value is a link, whose address is its index in `evidence`."""
    parts = []
    for number, each in enumerate(evidence):
        heading = muted(each.heading)
        if each.candidate.value is not None:
            colour = theme.colour("accent").name()
            heading = f"<a href='{number}' style='color:{colour}'>{_text(each.heading)}</a>"
        about = muted("  ·  ".join(filter(None, (each.date, each.remark))))
        parts.append(f"<p><b>{heading}</b>&nbsp;&nbsp;{about}<br>{quote_html(each.quote)}</p>")
    return "".join(parts)


def notes_html(
    notes: Iterable[tuple[int, IndexedNote]],
    marks: Sequence[Candidate] = (),
    limit: int | None = None,
) -> str:
    """Whole notes, each given with its number, and with these candidates marked in them."""
    parts, length = [], 0
    for number, note in notes:
        text, position = note.text, 0
        if limit and length > limit:
            parts.append(f"<p>{muted(_('The other notes are under “Notes”.'))}</p>")
            break
        length += len(text)
        title = title_of(note.record) + (f" · {note.date.iso}" if note.date else "")
        parts.append(f"<p>{muted(title)}<br>")
        for mark in sorted(each[1:3] for each in marks if each.note == number):
            start, end = mark
            if start >= position:
                parts += [_text(text[position:start]), _marked(text[start:end])]
                position = end
        parts.append(f"{_text(text[position:])}</p>")
    return "".join(parts)


def timeline_html(events: Sequence[tuple[str, Sequence[str]]]) -> str:
    rows = (
        f"<tr><td style='white-space:nowrap'><b>{date}</b>&nbsp;&nbsp;</td>"
        f"<td>{_text('、'.join(texts))}</td></tr>"
        for date, texts in events
    )
    if not events:
        return muted(_("These notes give no dates."))
    return f"<table cellspacing='4'>{''.join(rows)}</table>"
