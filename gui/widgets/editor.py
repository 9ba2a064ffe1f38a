"""The editor of one record, with its labels and suggestions."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QMenu, QWidget

from bingli.annotation import editing
from bingli.annotation.definitions import AttributeType
from bingli.annotation.labelling import Link
from bingli.annotation.language import _
from bingli.annotation.records import Record
from bingli.annotation.schema import Schema
from bingli.annotation.spans import Span, span_order
from bingli.annotation.suggestions import (
    AttributeValue,
    Detail,
    accept_details,
    key_of,
    open_details,
    reading_order,
    spans_of,
)
from bingli.annotation.text import is_invisible, trim
from bingli.core.store.project import Project
from bingli.core.store.values import UNFINISHED, Entry, Status
from bingli.gui.widgets.attribute_keys import AttributeKeys
from bingli.gui.widgets.editor_commands import EditorCommands
from bingli.gui.widgets.link_tool import LinkTool
from bingli.gui.widgets.text_view import TextView
from bingli.gui.widgets.type_palette import TypePalette


def removed_relations_message(count: int) -> str:
    return _(
        "Relations removed because the new type cannot have them: {count}. Undo restores them.",
        count=count,
    )


class Editor(TextView):
    """A note whose gold labels can be edited. Every edit is saved at once, through `edit`."""

    changed = Signal()
    relations_removed = Signal(str)
    """A change of type removed relations. The argument is the message for the user."""

    def __init__(self, project: Project, keys_in: QWidget) -> None:
        """Most of the editor's keys work wherever the focus is inside `keys_in`."""
        super().__init__()
        self._project = project
        self.entry: Entry | None = None
        self._suggestions: list[Span] | None = None
        self._details: Sequence[Detail] = ()
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.types = TypePalette(keys_in, self.label)
        self.attribute_keys = AttributeKeys(keys_in, self._attributes_now, self.set_attribute)
        self.label_keys = AttributeKeys(keys_in, lambda _kind: self.record.labels, self.set_label)
        self.link_tool = LinkTool(self, self.relink)
        self.commands = EditorCommands(self, keys_in)

    def choices(self) -> QMenu:
        """Build the context menu for the selection."""
        choices = QMenu(self)
        choices.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        if self.current or self.selection:
            choices.addActions(self.types.type_actions)
            choices.addSeparator()
        if self.current:
            self.attribute_keys.fill(choices, self.schema.attributes_of(self.current.type))
            choices.addActions([self.commands.relate, *self.commands.edges])
        if self.current or self.detail:
            choices.addActions(self.commands.deciding)
            choices.addSeparator()
        return choices

    @property
    def record(self) -> Record:
        return self.entry.record if self.entry else Record("")

    @property
    def labels(self) -> tuple[Span, ...]:
        return self.record.spans or ()

    @property
    def wants_suggestions(self) -> bool:
        return bool(self.entry and self.entry.status in UNFINISHED and self._suggestions is None)

    @property
    def open_suggestions(self) -> list[Span | Detail]:
        """The undecided suggestions, in the order in which Space goes through them."""
        items: list[Span | Detail] = [*self.suggested, *self.suggested_details]
        return sorted(items, key=reading_order)

    # Showing

    def open(self, entry: Entry | None, schema: Schema) -> None:
        self.entry, self._suggestions, self._details = entry, None, ()
        self.suggested, self.suggested_details = frozenset(), ()
        self.attribute_keys.define(schema.attributes)
        self.label_keys.define(schema.labels)
        known = schema.with_types(span.type for span in self.labels)
        self.commands.relate.setVisible(bool(schema.relations))
        self.show_note(self.record.text, self.labels, known, self.record.labelling.links())
        self.changed.emit()

    def offer(self, record_id: int, suggestions: list[Span]) -> None:
        """Show suggested spans. Later offers are ignored, so nothing moves during editing."""
        if self.entry and self.entry.id == record_id and self._suggestions is None:
            self._suggestions = [span for span in suggestions if span.type in self.schema.names]
            self._show()

    def offer_details(self, record_id: int, details: Sequence[Detail]) -> None:
        """Show suggested attributes and relations, in place of the earlier ones."""
        if self.entry and self.entry.id == record_id and details != self._details:
            self._details = details
            self._show()

    def _open_details(self, entry: Entry, links: Collection[Link]) -> Collection[Detail]:
        rejected = set(entry.remarks.rejected_details)
        return open_details(
            self._details, self.labels, links, self.suggested, rejected, self.schema
        )

    def _show(self) -> None:
        entry, links = self.entry, self.record.labelling.links()
        self.suggested, self.suggested_details = frozenset(), ()
        if entry and entry.status != Status.DONE:
            rejected = entry.rejected(self.schema)
            waiting = editing.still_open(self._suggestions or [], self.labels, rejected)
            self.suggested = frozenset(waiting)
            self.suggested_details = dict.fromkeys(self._open_details(entry, links))
        self.show_spans(sorted([*self.labels, *self.suggested], key=span_order), links)
        self.changed.emit()

    def read_entry(self, record_id: int) -> Entry:
        return self._project.entry(self._project.gold, record_id)

    def reload(self) -> None:
        """Read the record again from the project, so that the view shows what was saved."""
        if self.entry:
            self.entry = self.read_entry(self.entry.id)
            self._show()

    def edit(self, action: str, change: Callable[[Entry], Entry]) -> None:
        if self.entry:
            self._project.edit(self._project.gold, action, [self.entry.id], change)
            self.reload()

    def _rejecting(self, entry: Entry, details: Collection[Detail]) -> Entry:
        return entry.rejecting_details(*(key_of(each, self.schema) for each in details))

    # Spans

    def _put(self, span: Span, instead_of: Span | None, cleared: Sequence[Detail] = ()) -> None:
        spans = editing.put(self.labels, span, instead_of)
        # What was changed into something else must not be offered again.
        replaced = [old for old in self.suggested if old == instead_of != span]
        removed: list[Link] = []

        def change(entry: Entry) -> Entry:
            entry = entry.with_spans(spans)
            if instead_of and instead_of.type != span.type:
                labelling = entry.record.labelling
                removed[:] = editing.disallowed_links(labelling.links(), span, self.schema)
                entry = entry.with_labelling(editing.unlink(labelling, removed))
            return self._rejecting(entry.rejecting(*replaced), cleared)

        self.edit("label", change)
        self.pick(span)
        if removed:
            self.relations_removed.emit(removed_relations_message(len(removed)))

    def label(self, name: str) -> None:
        if span := self.current:
            if span.type != name:
                self._put(editing.with_type(span, name, self.schema), span)
            elif span in self.suggested:
                self.accept()
        elif selection := self.selection:
            # If the selection is exactly an existing span, change that span and add no second one.
            same = next((s for s in self.labels if (s.start, s.end) == selection), None)
            new = editing.with_type(same, name, self.schema) if same else Span(*selection, name)
            self._put(new, same)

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

    # Attributes, relations and record labels

    @property
    def subject(self) -> Span | None:
        """The picked span or, if a suggested attribute is picked, the span that it belongs to."""
        wanted = self.detail.span if isinstance(self.detail, AttributeValue) else self.current
        return next((span for span in self.spans if span == wanted), None)

    def _attributes_now(self, kind: AttributeType) -> Mapping[str, str] | None:
        """The picked span's attributes, including suggested ones. None if it cannot have `kind`."""
        span = self.subject
        if not span or not (kind.applies_to(span.type) or kind.name in span.all_attributes):
            return None
        waiting = (d for d in self.suggested_details if isinstance(d, AttributeValue))
        return {d.name: d.value for d in waiting if d.span == span} | span.all_attributes

    def set_attribute(self, name: str, value: str | None) -> None:
        """Set or clear an attribute of the picked span. A cleared one is not suggested again."""
        if span := self.subject:
            cleared = [] if value else [AttributeValue(span, name, "")]
            self._put(editing.with_attribute(span, name, value), span, cleared)

    def set_label(self, name: str, value: str | None) -> None:
        self.edit(
            "record label",
            lambda e: e.with_labelling(editing.with_label(e.record.labelling, name, value)),
        )

    def relink(self, added: Sequence[Link], removed: Sequence[Link]) -> None:
        """Add and remove relations.

        Adding one to a suggested span accepts that span. A removed relation is not suggested again.
        """

        def change(entry: Entry) -> Entry:
            entry = self._accepting(entry, added)
            unlinked = editing.unlink(entry.record.labelling, removed)
            return self._rejecting(entry.with_labelling(unlinked), removed)

        self.edit("relate", change)

    # Accepting, rejecting and deleting

    def _accepting(self, entry: Entry, items: Sequence[Span | Detail]) -> Entry:
        details = [each for each in items if not isinstance(each, Span)]
        wanted = {*items, *(span for each in details for span in spans_of(each))}
        spans = editing.accept(self.labels, (span for span in self.suggested if span in wanted))
        entry = entry.with_spans(spans)
        return entry.with_labelling(accept_details(entry.record.labelling, details))

    @property
    def picked_suggestion(self) -> Span | Detail | None:
        if self.detail:
            return self.detail if self.detail in self.suggested_details else None
        return self.current if self.current in self.suggested else None

    def remove(self) -> None:
        """Delete the picked label, or reject the picked suggestion. It is not suggested again."""
        if item := self.picked_suggestion:
            if isinstance(item, Span):
                self.edit("reject", lambda entry: entry.rejecting(item))
            else:
                self.edit("reject", lambda entry: self._rejecting(entry, [item]))
            self._to_suggestion_after(item)
        elif isinstance(link := self.detail, Link):
            self.relink([], [link])
            self.pick(None)
        elif span := self.current:
            spans = editing.remove(self.labels, span)
            self.edit("label", lambda entry: entry.with_spans(spans).rejecting(span))
            self.pick(None)

    def accept(self) -> None:
        """Accept the picked suggestion, if there is one, and pick the next."""
        place = self.detail or self.current or Span(self.caret, self.caret, "")
        if item := self.picked_suggestion:
            self.edit("accept", lambda entry: self._accepting(entry, [item]))
        self._to_suggestion_after(place)

    def accept_all(self) -> None:
        if items := self.open_suggestions:
            self.edit("accept", lambda entry: self._accepting(entry, items))

    def _to_suggestion_after(self, place: Span | Detail) -> None:
        items, start = self.open_suggestions, reading_order(place)[0].start
        following = (each for each in items if reading_order(each)[0].start >= start)
        self.pick_any(next(following, items[0] if items else self.current))
