"""Undo and redo for a view that must not touch the edits of other views."""

from bingli.core.store.changes import Changes
from bingli.core.store.history import Stack
from bingli.core.store.project import Project


class OwnSteps:
    """Tracks the edits to the gold that one view has made.

    An edit from another page is never offered, since the user would not see it being undone.
    """

    def __init__(self, project: Project) -> None:
        self._project = project
        self._words: dict[int | None, str] = {}

    def add(self, words: str) -> None:
        """Record the edit that was just made. `words` describes it."""
        self._words[self._project.top_step(self._project.gold, "undo")] = words

    def next_on(self, stack: Stack) -> str | None:
        """Describe the edit that `step` would undo or redo. None if it is not this view's."""
        return self._words.get(self._project.top_step(self._project.gold, stack))

    def step(self, stack: Stack) -> Changes:
        if self.next_on(stack) is None:
            return Changes()
        return self._project.step(self._project.gold, stack)
