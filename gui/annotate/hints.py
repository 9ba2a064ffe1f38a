"""The line under the note, which says what the keys do now."""

from bingli.annotation.language import _
from bingli.gui.widgets.editor import Editor


def hint_for(view: Editor) -> str:
    if view.link_tool.hint:
        return view.link_tool.hint
    if view.detail:
        return _("This is a suggestion · Space accepts it · Delete rejects it")
    if view.current and view.schema.relations:
        return _("R draws a relation · A type's key changes it · Ctrl or Alt + ← → moves an edge")
    if view.current:
        return _("A type's key changes it · Delete removes it · Ctrl or Alt + ← → moves an edge")
    if view.suggested or view.suggested_details:
        return _(
            "Dashed spans are suggestions, not labels · Space goes through them · F1 lists the keys"
        )
    if not view.schema.types:
        return _("This project has no entity types yet. Add them with the pencil on the right.")
    return _("Select text, then press a type's key · Every change is saved · F1 lists the keys")
