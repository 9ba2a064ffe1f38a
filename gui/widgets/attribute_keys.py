"""The keys and menus that set the attributes of a span, and the labels of a record."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QDialog, QLineEdit, QMenu, QWidget

from bingli.annotation.definitions import ASSERTION, AttributeType
from bingli.annotation.language import _
from bingli.gui.widgets import dialogs
from bingli.gui.widgets.basics import Command, accept_button, button, column, label, literal, row


class ValueDialog(QDialog):
    """Asks for the free text of an attribute. An empty box removes the attribute."""

    def __init__(self, parent: QWidget, name: str, value: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(name)
        self.field = QLineEdit(value, placeholderText=_("Leave it empty for no value"))
        self.field.selectAll()
        self.go = accept_button(self, _("Save"))
        buttons = row(None, button(_("Cancel"), self.reject), self.go)
        self.setLayout(column(label(name, "heading", elide=True), self.field, buttons, margin=16))
        self.setMinimumWidth(380)


class AttributeKeys:
    """Has an action for each value of some attributes, and one for each that holds free text."""

    def __init__(
        self,
        keys_in: QWidget,
        values_now: Callable[[AttributeType], Mapping[str, str] | None],
        assign: Callable[[str, str | None], None],
    ) -> None:
        """`values_now` gives what is set at present, or None if the attribute cannot be set."""
        self._keys_in, self._values_now, self._assign = keys_in, values_now, assign
        self._kinds: Sequence[AttributeType] = ()
        self.by_name: dict[str, list[QAction]] = {}

    @property
    def actions(self) -> list[QAction]:
        return [action for actions in self.by_name.values() for action in actions]

    def define(self, kinds: Sequence[AttributeType]) -> None:
        if kinds == self._kinds:
            return
        for action in self.actions:
            self._keys_in.removeAction(action)
            action.deleteLater()
        self._kinds = kinds
        self.by_name = {
            kind.name: [command.on(self._keys_in) for command in self._commands(kind)]
            for kind in kinds
        }

    def _commands(self, kind: AttributeType) -> list[Command]:
        if not kind.values:
            return [Command(f"{kind.label}…", (kind.key,), partial(self.type_in, kind))]
        is_built_in = kind.name == ASSERTION
        prefix = "" if is_built_in else f"{kind.label}: "
        words, keys = (_("no assertion"), ("Alt+0",)) if is_built_in else (prefix + _("none"), ())
        return [Command(words, keys, partial(self._choose, kind, None))] + [
            Command(
                prefix + kind.label_of(value.name),
                (value.key,),
                partial(self._choose, kind, value.name),
            )
            for value in kind.values
        ]

    def _choose(self, kind: AttributeType, value: str | None) -> None:
        if self._values_now(kind) is not None:
            self._assign(kind.name, value)

    def type_in(self, kind: AttributeType) -> None:
        if (values := self._values_now(kind)) is not None:
            dialog = ValueDialog(self._keys_in, kind.label, values.get(kind.name, ""))
            if dialogs.ask(dialog):
                self._assign(kind.name, dialog.field.text().strip())

    def fill(self, menu: QMenu, kinds: Iterable[AttributeType]) -> None:
        for kind in kinds:
            inside = menu.addMenu(literal(kind.label)) if kind.values else menu
            inside.addActions(self.by_name[kind.name])
