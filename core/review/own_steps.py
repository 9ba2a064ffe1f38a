"""Undoing from a view that shows only its own edits."""

from bingli.core.store.changes import Changes
from bingli.core.store.history import Stack
from bingli.core.store.project import Project


class OwnSteps:
    """The edits to the gold that one view has made.

    An edit from another page would be undone out of sight, so it is never offered here.
    """

    def __init__(self, project: Project) -> None:
        self._project = project
        self._words: dict[int | None, str] = {}

    def add(self, words: str) -> None:
        """Call it after an edit that changed something, with what the edit did."""
        self._words[self._project.top_step(self._project.gold, "undo")] = words

    def next_on(self, stack: Stack) -> str | None:
        """What the edit did that `step` would undo or redo, or None if there is none of ours."""
        return self._words.get(self._project.top_step(self._project.gold, stack))

    def step(self, stack: Stack) -> Changes:
        if self.next_on(stack) is None:
            return Changes()
        return self._project.step(self._project.gold, stack)
