"""One record under the user's hands: its labels, its suggestions, and each edit to them."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QMenu, QWidget

from bingli.annotation import editing
from bingli.annotation.language import _
from bingli.annotation.records import Record
from bingli.annotation.schema import Schema
from bingli.annotation.spans import ASSERTION_NAMES, Span
from bingli.annotation.text import is_invisible, trim
from bingli.core.review.adjudication import Versions, decided
from bingli.core.store.project import Project
from bingli.core.store.values import UNFINISHED, Entry, Status
from bingli.gui.widgets.basics import Command
from bingli.gui.widgets.text_view import TextView
from bingli.gui.widgets.type_palette import TypePalette


class Editor(TextView):
    """A note whose gold labels can be edited. Every edit is saved at once."""

    changed = Signal()

    def __init__(self, project: Project, keys_in: QWidget) -> None:
        """Most of its keys work wherever the focus is inside `keys_in`."""
        super().__init__()
        self._project = project
        self.entry: Entry | None = None
        self.versions: Versions | None = None
        """In adjudication, the annotators' versions. What they agree on counts as labelled."""
        self._suggestions: list[Span] | None = None
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.types = TypePalette(keys_in, self.label)
        self._declare_commands(keys_in)

    def _declare_commands(self, keys_in: QWidget) -> None:
        edge, jump = self.move_edge, self.jump
        moving = (
            Command(_("Next span"), ("Tab",), partial(self.pick_next, 1)),
            Command(_("Previous span"), ("Shift+Tab",), partial(self.pick_next, -1)),
            Command(_("Next clause"), (".", "]"), partial(jump, 1)),
            Command(_("Previous clause"), (",", "["), partial(jump, -1)),
            Command(
                _("Select to the clause's end"),
                ("Ctrl+Shift+Right",),
                partial(jump, 1, extending=True),
            ),
            Command(
                _("Select to the clause's start"),
                ("Ctrl+Shift+Left",),
                partial(jump, -1, extending=True),
            ),
        )
        on_span = (
            Command(
                _("Accept, and go to the next suggestion"),
                ("Space", "Return", "Enter"),
                self.accept,
            ),
            Command(_("Start earlier"), ("Ctrl+Left",), partial(edge, "start", -1)),
            Command(_("Start later"), ("Ctrl+Right",), partial(edge, "start", 1)),
            Command(_("End earlier"), ("Alt+Left",), partial(edge, "end", -1)),
            Command(_("End later"), ("Alt+Right",), partial(edge, "end", 1)),
        )
        remove = Command(_("Delete or reject"), ("Del", "Backspace"), self.remove, repeats=False)
        values = [
            (None, _("no assertion")),
            *((v, _(n)) for v, n in reversed(ASSERTION_NAMES.items())),
        ]
        self.moving_actions = [command.on(self) for command in moving]
        self.span_actions = [*(command.on(self) for command in on_span), remove.on(keys_in)]
        self.assertion_actions = [
            Command(name, (f"Alt+{number}",), partial(self.set_assertion, value)).on(keys_in)
            for number, (value, name) in enumerate(values)
        ]

    def choices(self) -> QMenu:
        """What can be done with the selection."""
        choices = QMenu(self)
        choices.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        if self.current or self.selection:
            choices.addActions(self.types.type_actions)
            choices.addSeparator()
        if self.current:
            choices.addMenu(_("Assertion")).addActions(self.assertion_actions)
            choices.addActions(self.span_actions)
            choices.addSeparator()
        return choices

    @property
    def record(self) -> Record:
        return self.entry.record if self.entry else Record("")

    @property
    def labels(self) -> tuple[Span, ...]:
        if self.versions and self.entry and self.entry.status != Status.DONE:
            return tuple(self.versions.gold_so_far(self.entry, self.schema))
        return self.record.spans or ()

    @property
    def wants_suggestions(self) -> bool:
        return bool(self.entry and self.entry.status in UNFINISHED and self._suggestions is None)

    def open(self, entry: Entry | None, schema: Schema) -> None:
        self.entry, self._suggestions, self.suggested = entry, None, frozenset()
        known = schema.with_types(span.type for span in self.labels)
        self.show_note(self.record.text, self.labels, known)
        self.changed.emit()

    def offer(self, record_id: int, suggestions: list[Span]) -> None:
        """Once for each opening, so that nothing changes under the user's hands."""
        if self.entry and self.entry.id == record_id and self._suggestions is None:
            self._suggestions = [span for span in suggestions if span.type in self.schema.names]
            self._show()

    def _show(self) -> None:
        waiting = []
        if self.entry and self.entry.status != Status.DONE:
            rejected = self.entry.rejected(self.schema)
            waiting = editing.still_open(self._suggestions or [], self.labels, rejected)
        self.suggested = frozenset(waiting)
        self.show_spans(sorted([*self.labels, *waiting]))
        self.changed.emit()

    def reload(self) -> None:
        """What is shown is always read back from the project, so it is what was saved."""
        if self.entry:
            self.entry = self._project.entry(self._project.gold, self.entry.id)
            self._show()

    def edit(self, action: str, change: Callable[[Entry], Entry]) -> None:
        labels = self.labels

        def adjudicate(entry: Entry) -> Entry:
            return decided(labels, change(entry.with_spans(labels)))

        if self.entry:
            gold = self._project.gold
            self._project.edit(
                gold, action, [self.entry.id], adjudicate if self.versions else change
            )
            self.reload()

    def _put(self, span: Span, instead_of: Span | None) -> None:
        spans = editing.put(self.labels, span, instead_of)
        # What was changed into something else must not be offered again.
        offered = {*(self.versions.agreed if self.versions else ()), *self.suggested}
        replaced = [old for old in offered if old == instead_of != span]
        self.edit("label", lambda entry: entry.with_spans(spans).rejecting(*replaced))
        self.pick(span)

    def label(self, name: str) -> None:
        if span := self.current:
            if span.type != name:
                self._put(replace(span, type=name), span)
            elif span in self.suggested:
                self.accept()
        elif selection := self.selection:
            # Selecting exactly what is labelled already means that span, not a second one.
            same = next((s for s in self.labels if (s.start, s.end) == selection), None)
            self._put(replace(same, type=name) if same else Span(*selection, name), same)

    def set_assertion(self, value: str | None) -> None:
        if span := self.current:
            self._put(replace(span, assertion=value, cue="", doubt=""), span)

    def move_edge(self, edge: str, direction: int) -> None:
        if not (span := self.current):
            self.jump(direction)
            return
        offset = getattr(span, edge)
        while (moved := self.beside(offset, direction)) != offset:
            offset = moved
            start, end = (offset, span.end) if edge == "start" else (span.start, offset)
            if start >= end:
                return
            if not is_invisible(self.text[start if edge == "start" else end - 1]):
                start, end = trim(self.text, start, end)
                self._put(replace(span, start=start, end=end), span)
                return

    def remove(self) -> None:
        """A deleted label is not suggested again either."""
        if not (span := self.current):
            return
        if span in self.suggested:
            self.edit("reject", lambda entry: entry.rejecting(span))
            self._to_suggestion(span.start)
        else:
            spans = editing.remove(self.labels, span)
            self.edit("label", lambda entry: entry.with_spans(spans).rejecting(span))
            self.pick(None)

    def accept(self) -> None:
        """The suggestion that is picked, if one is. Then on to the next."""
        span = self.current
        if span in self.suggested and span:
            spans = editing.accept(self.labels, [span])
            rivals = self.versions.rivals(span) if self.versions else ()
            self.edit("accept", lambda entry: entry.with_spans(spans).rejecting(*rivals))
        self._to_suggestion(span.start if span else self.caret)

    def accept_all(self) -> None:
        if self.suggested:
            spans = editing.accept(self.labels, self.suggested)
            self.edit("accept", lambda entry: entry.with_spans(spans))

    def _to_suggestion(self, offset: int) -> None:
        ordered = sorted(self.suggested, key=lambda span: (span.start < offset, span))
        self.pick(ordered[0] if ordered else self.current)
