"""What the page says that the keys do now, and that an undo did."""

from bingli.annotation.labelling import Link
from bingli.annotation.language import _
from bingli.core.store.changes import Changes
from bingli.core.store.history import Stack
from bingli.gui.widgets.editor import Editor


def _misfit(view: Editor) -> Link | None:
    """A relation of the picked span that the schema does not allow, as after a change of type."""
    for link in view.links:
        if view.current in (link.head, link.tail):
            allowed = view.schema.relations_between(link.head.type, link.tail.type)
            if link.type not in (kind.name for kind in allowed):
                return link
    return None


def hint_for(view: Editor) -> str:
    if view.link_tool.hint:
        return view.link_tool.hint
    if view.detail:
        return _("This is a suggestion · Space accepts it · Delete rejects it")
    if view.current and (misfit := _misfit(view)):
        return _(
            "The relation {name} does not join these types · Click it and press Delete",
            name=misfit.type,
        )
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


def step_in_words(changes: Changes, stack: Stack) -> str:
    """Describe an undo or a redo that reaches beyond the record on show."""
    if changes.schema:
        change = _("a change to the types or the guideline")
    else:
        change = _("a change to {count} records", count=len(changes.edited))
    if stack == "undo":
        return _("Undone: {change}", change=change)
    return _("Redone: {change}", change=change)
