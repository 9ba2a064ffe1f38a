"""Excerpts of notes for a `TextView`."""

from collections.abc import Sequence
from dataclasses import replace

from bingli.annotation.spans import Span
from bingli.annotation.text import Sentences

REACH = 60


class Passages:
    """Joins excerpts of notes into one text, and moves their spans to match."""

    def __init__(self) -> None:
        self.text = ""
        self.spans: list[Span] = []

    def whole(self, title: str, text: str, spans: Sequence[Span]) -> None:
        """Append the whole text on a new line, after its title if it has one."""
        if self.text:
            self.text += "\n"
        if title:
            self.text += f"【{title}】"
        shift = len(self.text)
        self.spans += [replace(s, start=s.start + shift, end=s.end + shift) for s in spans]
        self.text += text

    def sentences(self, title: str, text: str, spans: Sequence[Span]) -> None:
        """Append only the sentences that hold these spans, each once."""
        sentences = Sentences(text)
        parts: list[tuple[int, int, list[Span]]] = []
        for span in sorted(spans):
            start, end = sentences.extent(span.start, span.end, REACH)
            if parts and start < parts[-1][1]:
                parts[-1] = parts[-1][0], max(end, parts[-1][1]), [*parts[-1][2], span]
            else:
                parts.append((start, end, [span]))
        for start, end, inside in parts:
            moved = [replace(s, start=s.start - start, end=s.end - start) for s in inside]
            self.whole(title, text[start:end].rstrip("\r\n"), moved)
