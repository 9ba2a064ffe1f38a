"""A person's correction of a cell, and the rows that it applies to."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from bingli.core.study.rows import Rows
from bingli.core.study.variables import Variable


@dataclass(frozen=True)
class Correction:
    """A person's correction. Later runs never overwrite it.

    It counts only while the variable is defined as it was then.
    """

    variable: str
    definition: Variable | None
    """It is None if Bingli 0.1 stored the correction for a finding with no definition."""
    owner: str
    """The row's hash in `Rows.owners`. If no row has it, the notes say which row it is for."""
    notes: frozenset[str]
    """The keys of the notes that were read."""
    value: str
    """As `value_text` writes it."""
    automatic: str | None = None
    """The value that Bingli had given, where that is known."""
    sample: Mapping[str, Any] | None = field(default=None, compare=False)
    """For a cell that was drawn at random, what `sampling` needs to know about the draw."""
    at: str = ""
    id: int = 0

    def is_for(self, variable: Variable) -> bool:
        return self.definition is None or self.definition == variable.definition

    def after_renaming(self, names: Mapping[str, str]) -> "Correction":
        definition = self.definition and self.definition.after_renaming(names)
        if self.variable not in names and definition == self.definition:
            return self
        name = names.get(self.variable, self.variable)
        return replace(self, variable=name, definition=definition)


class Answers(NamedTuple):
    """The corrections of one cell, newest first."""

    current: list[Correction]
    shared: list[Correction]
    """Those made for a row that has since been divided, as a patient is into visits."""
    outdated: list[Correction]
    """Those made under another definition."""

    def deciding(self) -> list[Correction]:
        """The current corrections, without sampled answers for notes that were already corrected.

        A sample is read without sight of the evidence, so it never replaces a correction.
        """
        return [
            each
            for at, each in enumerate(self.current)
            if each.sample is None
            or not any(
                earlier.sample is None and each.notes <= earlier.notes
                for earlier in self.current[at + 1 :]
            )
        ]


def answers_by_row(
    corrections: Iterable[Correction], variable: Variable, rows: Rows
) -> dict[int, Answers]:
    """Assign one variable's corrections to rows. They must be given oldest first."""
    placed: defaultdict[int, Answers] = defaultdict(lambda: Answers([], [], []))
    for correction in corrections:
        found = rows_of(correction, rows)
        for row in found:
            if not correction.is_for(variable):
                placed[row].outdated.insert(0, correction)
            elif len(found) > 1:
                placed[row].shared.insert(0, correction)
            else:
                placed[row].current.insert(0, correction)
    return dict(placed)


def rows_of(correction: Correction, rows: Rows) -> set[int]:
    if correction.owner in rows.by_owner:
        return {rows.by_owner[correction.owner]}
    return {row for key in correction.notes for row in rows.by_note_key.get(key, ())}
