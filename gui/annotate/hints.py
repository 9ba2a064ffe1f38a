"""The hint about the keys below the note, and the message after an undo."""

from bingli.annotation.editing import disallowed_links
from bingli.annotation.language import _
from bingli.core.store.changes import Changes
from bingli.core.store.history import Stack
from bingli.gui.widgets.editor import Editor


def hint_for(view: Editor) -> str:
    if view.link_tool.hint:
        return view.link_tool.hint
    if view.detail:
        return _("This is a suggestion · Space accepts it · Delete rejects it")
    # An import, or a change to the schema, can leave a relation that is not allowed.
    if view.current and (disallowed := disallowed_links(view.links, view.current, view.schema)):
        return _(
            "The relation {name} does not join these types · Click it and press Delete",
            name=disallowed[0].type,
        )
    if view.current and view.schema.relations:
        return _("R draws a relation · A type's key changes it · Ctrl or Alt + ← → moves an edge")
    if view.current:
        return _("A type's key changes it · Delete removes it · Ctrl or Alt + ← → moves an edge")
    if view.suggested or view.suggested_details:
        return _(
            "Dashed spans are suggestions, not labels · Space goes through them · "
            "Shift+F1 lists the keys"
        )
    if not view.schema.types:
        return _("This project has no entity types yet. Add them with the pencil on the right.")
    return _(
        "Select text, then press a type's key · Every change is saved · Shift+F1 lists the keys"
    )


def step_in_words(changes: Changes, stack: Stack) -> str:
    """Describe an undo or a redo that reaches beyond the record on show."""
    if changes.schema:
        change = _("a change to the types or the guideline")
    else:
        change = _("a change to {count} records", count=len(changes.edited))
    if stack == "undo":
        return _("Undone: {change}", change=change)
    return _("Redone: {change}", change=change)
