"""The editor's keys that do not depend on the schema."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from bingli.annotation.language import _
from bingli.annotation.schema import RELATE_KEY
from bingli.gui.widgets.basics import Command

if TYPE_CHECKING:
    from bingli.gui.widgets.editor import Editor


class EditorCommands:
    """Holds the editor's actions in groups, for its menus and the list of keys."""

    def __init__(self, editor: "Editor", keys_in: QWidget) -> None:
        edge, jump = editor.move_edge, editor.jump
        select = partial(jump, extending=True)
        moving = (
            Command(_("Next span"), ("Tab",), partial(editor.pick_next, 1)),
            Command(_("Previous span"), ("Shift+Tab",), partial(editor.pick_next, -1)),
            Command(_("Next clause"), (".", "]"), partial(jump, 1)),
            Command(_("Previous clause"), (",", "["), partial(jump, -1)),
            Command(_("Select to the clause's end"), ("Ctrl+Shift+Right",), partial(select, 1)),
            Command(_("Select to the clause's start"), ("Ctrl+Shift+Left",), partial(select, -1)),
        )
        edges = (
            Command(_("Start earlier"), ("Ctrl+Left",), partial(edge, "start", -1)),
            Command(_("Start later"), ("Ctrl+Right",), partial(edge, "start", 1)),
            Command(_("End earlier"), ("Alt+Left",), partial(edge, "end", -1)),
            Command(_("End later"), ("Alt+Right",), partial(edge, "end", 1)),
        )
        accept = Command(
            _("Accept, and go to the next suggestion"), ("Space", "Return", "Enter"), editor.accept
        )
        remove = Command(_("Delete or reject"), ("Del", "Backspace"), editor.remove, repeats=False)
        relate = Command(_("Draw a relation"), (RELATE_KEY,), editor.link_tool.start, repeats=False)
        self.moving = [command.on(editor) for command in moving]
        self.edges = [command.on(editor) for command in edges]
        self.deciding = [accept.on(editor), remove.on(keys_in)]
        self.relate = relate.on(keys_in)
