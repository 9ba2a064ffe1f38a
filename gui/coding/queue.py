"""The state of reviewing a run's wordings, without widgets."""

from collections.abc import Sequence
from dataclasses import replace

from bingli.annotation.spans import Span
from bingli.core.operations.extract import complete_run
from bingli.core.operations.project_coders import ProjectCoders
from bingli.core.runtime.progress import Progress
from bingli.core.store.project import Project
from bingli.core.store.values import Layer
from bingli.core.terminology.coding.values import Confirmed, ListKind, wording_key
from bingli.core.terminology.names import Term
from bingli.gui.coding.choice import Choice
from bingli.gui.widgets.passages import Passages

EXAMPLES = 4


class Queue:
    """One run's different wordings of one kind, commonest first, and which of them is open."""

    def __init__(self, project: Project, run: Layer, kind: ListKind, progress: Progress) -> None:
        """This is long work: it brings the run's codes up to date, and prepares the coder."""
        self._project, self.run, self.kind = project, run, kind
        complete_run(project, run, progress)
        self.coder = ProjectCoders(project, progress).coder(kind)
        self.wordings = project.codings.wordings(run, kind)
        self.shown: list[int] = []
        """The indexes in `wordings` of the wordings that are listed."""
        self.position: int | None = None
        """The index in `shown` of the open wording."""

    def filter(self, text: str, *, everything: bool) -> None:
        """List the wordings that have this text. Those decided from now on stay in the list."""
        sought = text.strip().lower()
        self.shown = [
            at
            for at, each in enumerate(self.wordings)
            if (everything or each.needs_review) and sought in each.text.lower()
        ]
        self.position = 0 if self.shown else None

    def choice(self) -> Choice | None:
        if self.position is None:
            return None
        wording = self.wordings[self.shown[self.position]]
        decided = wording.decision.terms if wording.decision else None
        return Choice(self.coder, wording.text, decided)

    def examples(self) -> Passages:
        """A few sentences with the open wording."""
        passages = Passages()
        if self.position is not None:
            wording = self.wordings[self.shown[self.position]]
            for text, start, end, type_name in self._project.codings.mentions(
                self.run, wording, EXAMPLES
            ):
                passages.sentences("", text, [Span(start, end, type_name)])
        return passages

    def decide(self, terms: Sequence[Term]) -> None:
        """Store the decision, and open the next wording that needs one."""
        if self.position is None:
            return
        text = self.wordings[self.shown[self.position]].text
        self._project.codings.confirm(self.kind, Confirmed(text, tuple(terms)))
        self._read_again(self.shown[self.position])
        onwards = (*range(self.position + 1, len(self.shown)), *range(self.position))
        waiting = (at for at in onwards if self.wordings[self.shown[at]].needs_review)
        self.position = next(waiting, None)

    def return_to(self, text: str) -> None:
        """Open a wording whose decision was just undone or redone, if this run has it."""
        key = wording_key(text)
        for at, each in enumerate(self.wordings):
            if each.key == key:
                self._read_again(at)
                self.shown = sorted({*self.shown, at})
                self.position = self.shown.index(at)

    def _read_again(self, at: int) -> None:
        decision, codes = self._project.codings.wording(self.kind, self.wordings[at].text)
        self.wordings[at] = replace(self.wordings[at], decision=decision, codes=codes)

    @property
    def waiting(self) -> int:
        return sum(1 for each in self.wordings if each.needs_review)

    @property
    def settled_share(self) -> float:
        """The share of mentions whose wording is sure or decided."""
        settled = sum(each.count for each in self.wordings if not each.needs_review)
        return settled / max(sum(each.count for each in self.wordings), 1)
