"""Changing the guideline in mid-project, and telling annotators what changed."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from bingli.annotation.language import N_, _
from bingli.annotation.schema import SchemaEdit
from bingli.core.store.guidelines import Guideline
from bingli.core.store.project import Project

ADDED, REMOVED = "+ ", "− "
_KINDS = {
    "type": N_("Entity type: {name}"),
    "attribute": N_("Attribute: {name}"),
    "relation": N_("Relation: {name}"),
    "label": N_("Record label: {name}"),
}


def revise(project: Project, text: str, note: str) -> None:
    """Put a new text in force, with a note for annotators."""
    schema = project.schema()
    if text != schema.guideline:
        project.edit_schema(SchemaEdit([(kind.name, kind) for kind in schema.types], {}, text))
    if note:
        project.guidelines.set_note(project.guidelines.versions()[-1].number, note)


def differences(old: Guideline, new: Guideline) -> Iterator[str]:
    """The lines and the names that were removed or added, each after its sign."""
    before, after = (
        [line.strip() for line in each.text.splitlines() if line.strip()] for each in (old, new)
    )
    for change, *ranges in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        if change != "equal":
            yield from (REMOVED + line for line in before[ranges[0] : ranges[1]])
            yield from (ADDED + line for line in after[ranges[2] : ranges[3]])
    for sign, ours, theirs in ((REMOVED, old.names, new.names), (ADDED, new.names, old.names)):
        for kind, name in ours:
            if (kind, name) not in theirs:
                yield sign + _(_KINDS[kind], name=name)


def news(versions: Sequence[Guideline], since: int) -> list[str]:
    """What to tell someone who knows version `since`. It is empty if nothing has changed."""
    later = versions[since:]
    changes = list(differences(versions[since - 1], later[-1])) if later else []
    if not changes:
        return []
    heading = _(
        "The guideline has changed, from version {old} to version {new}:",
        old=since,
        new=later[-1].number,
    )
    return [heading, *(each.note for each in later if each.note), *changes]
