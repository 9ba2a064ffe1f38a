"""Masking an identifier that was missed, everywhere and permanently."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from bingli.annotation.language import _
from bingli.annotation.problems import Problem
from bingli.core.privacy.choices import remember_erased
from bingli.core.privacy.deidentifier import pseudonym_key
from bingli.core.privacy.erased import ErasedStrings, hashed
from bingli.core.privacy.finding import without_gaps
from bingli.core.runtime.progress import Progress
from bingli.core.store.project import Project

CONTEXT = 8


def _erased(text: str) -> ErasedStrings:
    if sum(map(str.isalnum, text)) < 2:
        raise Problem(_("Select at least two characters of the name or number to mask."))
    key = pseudonym_key()
    return ErasedStrings(key, [hashed(key, text)])


def occurrences(project: Project, text: str, progress: Progress) -> Counter[str]:
    """The places in the notes that would be masked, each with a few characters around it."""
    erased, ids = _erased(text), project.find(project.gold)
    found: Counter[str] = Counter()
    entries = project.entries(project.gold, ids)
    for entry in progress.each(_("Looking for identifiers"), entries, len(ids)):
        note = entry.record.text
        for hit in erased.find(note):
            found[" ".join(note[max(0, hit.start - CONTEXT) : hit.end + CONTEXT].split())] += 1
    if not found:
        raise Problem(_("That is only part of a longer word or number. Select the whole of it."))
    return found


def mask_everywhere(project: Project, text: str, progress: Progress) -> list[Path]:
    """Mask the text in the project, its history and its backups, and in all later imports.

    Offsets and labels stay as they are. Return the backups that had to be removed.
    """
    erased = _erased(text)
    progress.step(_("Erasing from the project and its backups"))
    remember_erased(project, text)
    return project.mask_everywhere(erased.rewrite, without_gaps(text))


def removed_lines(removed: Sequence[Path]) -> Iterator[str]:
    if removed:
        yield _(
            "These backups could not be read, so they were deleted: {names}",
            names=", ".join(path.name for path in removed),
        )
