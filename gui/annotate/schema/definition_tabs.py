"""The tabs for attributes, relation types and record labels."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

from PySide6.QtWidgets import QWidget

from bingli.annotation.definitions import ASSERTION, RELATION_KEYS, VALUE_KEYS, TypeNames
from bingli.annotation.language import _
from bingli.annotation.schema_draft import Group, SchemaDraft
from bingli.gui.annotate.schema.parts import NameField, RowTable, TypeTicks, key_choice
from bingli.gui.widgets.basics import Part, button, column, group, label, row
from bingli.gui.widgets.tags import shortened

LONGEST_CELL = 22


class _Tab(QWidget):
    """Lists one group of definitions, above a form for the one that is selected."""

    def __init__(self, draft: SchemaDraft, which: Group, keys: Iterable[str]) -> None:
        super().__init__()
        self._draft, self._group = draft, which
        self.table = RowTable(self._show)
        self.name = NameField(partial(self._change, "name"))
        self.key = key_choice(keys, partial(self._change, "key"))
        self.add = button(_("Add"), self._add, "plus")
        self.remove = button(_("Remove"), self._remove, "trash-can-outline")

    def _lay_out(self, advice: str, *details: Part) -> None:
        naming = row(label(_("Name")), (self.name, 1), label(_("Key")), self.key, self.remove)
        self._form = group(column(naming, (row(*details, spacing=12), 1)))
        above = row((label(advice, "muted", wrap=True), 1), self.add)
        self.setLayout(column(above, (self.table, 2), (self._form, 3), margin=8))
        self.list_rows()

    @property
    def _kind(self) -> Any:
        return self._draft.group(self._group)[self.table.at] if self.table.at >= 0 else None

    def _cells(self, kind: Any) -> Sequence[str]:
        raise NotImplementedError

    def _titles(self) -> Sequence[str]:
        raise NotImplementedError

    def _types_in_words(self, handles: TypeNames) -> str:
        if handles is None:
            return _("All types")
        pairs = zip(self._draft.handles, self._draft.types, strict=True)
        return shortened(
            ", ".join(t.label for handle, t in pairs if handle in handles), LONGEST_CELL
        )

    def list_rows(self, at: int | None = None) -> None:
        draft = self._draft
        rows = [
            [*self._cells(kind), str(draft.labels_of(self._group, kind))]
            for kind in draft.group(self._group)
        ]
        self.table.show_rows([*self._titles(), _("Labels")], rows, at)

    def _show(self) -> None:
        kind = self._kind
        self._form.setEnabled(kind is not None)
        self.name.show_name(kind.name if kind else "")
        self.key.setCurrentText(kind.key if kind else "")

    def _change(self, part: str, value: object) -> None:
        self._draft.change(self._group, self.table.at, **{part: value})
        self.list_rows()

    def _add(self) -> None:
        self._draft.add(self._group)
        self.list_rows(len(self._draft.group(self._group)))
        self.name.start_typing()

    def _remove(self) -> None:
        self._draft.remove(self._group, self.table.at)
        self.list_rows()


class RelationsTab(_Tab):
    """Edits the relation types, with the entity types that each joins."""

    def __init__(self, draft: SchemaDraft) -> None:
        super().__init__(draft, "relations", RELATION_KEYS)
        self.heads, self.tails = TypeTicks(draft), TypeTicks(draft)
        self.heads.chosen.connect(partial(self._change, "heads"))
        self.tails.chosen.connect(partial(self._change, "tails"))
        self._lay_out(
            _("To draw one, pick a span, press R, Tab to the other span, and press the key."),
            (self.heads.with_heading(_("From")), 1),
            (self.tails.with_heading(_("To")), 1),
        )

    def _titles(self) -> Sequence[str]:
        return _("Relation"), _("From"), _("To"), _("Key")

    def _cells(self, kind: Any) -> Sequence[str]:
        return (
            kind.name,
            self._types_in_words(kind.heads),
            self._types_in_words(kind.tails),
            kind.key,
        )

    def _show(self) -> None:
        super()._show()
        kind = self._kind
        self.heads.show_types(kind.heads if kind else ())
        self.tails.show_types(kind.tails if kind else ())


class AttributesTab(_Tab):
    """Edits the attributes of spans, or the labels of records, with their values."""

    def __init__(self, draft: SchemaDraft, which: Group) -> None:
        super().__init__(draft, which, VALUE_KEYS)
        self.values = RowTable(self._show_value)
        self.value_name = NameField(partial(self._change_value, "name"))
        self.value_key = key_choice(VALUE_KEYS, partial(self._change_value, "key"))
        self.add_value = button(_("Add a value"), self._add_value, "plus")
        self.remove_value = button(
            "", self._remove_value, "trash-can-outline", tip=_("Remove the value")
        )
        self.value_name.returnPressed.connect(self.add_value.click)
        self.types = TypeTicks(draft)
        self.types.chosen.connect(partial(self._change, "types"))
        values = column(
            row(label(_("Values"), "heading"), None, self.add_value),
            (self.values, 1),
            row((self.value_name, 1), self.value_key, self.remove_value),
        )
        if which == "attributes":
            advice = _("An attribute describes a span. With no values, it holds free text.")
            types = self.types.with_heading(_("For these types"))
            self._lay_out(advice, (values, 2), (types, 1))
        else:
            advice = _("A record label describes a whole note. With no values, it holds free text.")
            self._lay_out(advice, (values, 1))

    def _titles(self) -> Sequence[str]:
        types = [_("For these types")] if self._group == "attributes" else []
        return _("Name"), _("Values"), *types

    def _cells(self, kind: Any) -> Sequence[str]:
        values = ", ".join(kind.label_of(value.name) for value in kind.values)
        types = [self._types_in_words(kind.types)] if self._group == "attributes" else []
        return kind.label, shortened(values, LONGEST_CELL) or _("Free text"), *types

    @property
    def _is_user_defined(self) -> bool:
        """The assertion's name and values are fixed, since the rules and the studies use them."""
        return self._kind is not None and self._kind.uuid != ASSERTION

    def _show(self) -> None:
        super()._show()
        kind = self._kind
        for tool in (self.name, self.remove, self.add_value):
            tool.setEnabled(self._is_user_defined)
        self.key.setEnabled(bool(kind and not kind.values))
        self.types.show_types(kind.types if kind else ())
        self._list_values()

    def _list_values(self, at: int | None = None) -> None:
        kind = self._kind
        rows = [
            [kind.label_of(v.name), v.key, str(self._draft.labels_of(self._group, kind, v))]
            for v in (kind.values if kind else ())
        ]
        self.values.show_rows([_("Choice"), _("Key"), _("Labels")], rows, at)

    def _show_value(self) -> None:
        value = self._kind.values[self.values.at] if self.values.at >= 0 else None
        self.value_name.show_name(value.name if value else "")
        self.value_key.setCurrentText(value.key if value else "")
        self.value_key.setEnabled(value is not None)
        for tool in (self.value_name, self.remove_value):
            tool.setEnabled(value is not None and self._is_user_defined)

    def _change_value(self, part: str, value: str) -> None:
        self._draft.change_value(self._group, self.table.at, self.values.at, **{part: value})
        self.list_rows()

    def _add_value(self) -> None:
        self._draft.add_value(self._group, self.table.at)
        self.list_rows()
        self._list_values(len(self._kind.values))
        self.value_name.start_typing()

    def _remove_value(self) -> None:
        self._draft.remove_value(self._group, self.table.at, self.values.at)
        self.list_rows()
