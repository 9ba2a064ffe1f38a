"""The state of adjudication: the open record and its current dispute."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from bingli.annotation.labelling import Labelling
from bingli.annotation.language import _
from bingli.core.review.adjudication import Dispute, Versions, Waiting, finished
from bingli.core.review.draft import Draft
from bingli.core.review.questions import SpanQuestion
from bingli.core.store.project import Project
from bingli.core.store.values import Entry, Status


class Adjudicator:
    """Goes through the disputes of one record after another. Each decision is saved at once.

    The methods that write return whether they changed anything. Each change is one undo step.
    """

    def __init__(self, project: Project) -> None:
        self._project = project
        self.waiting = Waiting()
        self.gold: Entry | None = None
        """The open record, with what everyone agrees on and what has been decided."""
        self.disputes: list[Dispute] = []
        self._versions = Versions({})
        self._place: int | None = None

    @property
    def dispute(self) -> Dispute | None:
        return None if self._place is None else self.disputes[self._place]

    @property
    def flags(self) -> Mapping[str, str]:
        return self._versions.flags

    @property
    def open_count(self) -> int:
        return sum(not dispute.is_settled for dispute in self.disputes)

    def progress(self) -> str:
        if self._place is None:
            return _("Disputes settled: {count}", count=len(self.disputes))
        return _(
            "Dispute {number} of {total}, {count} open",
            number=self._place + 1,
            total=len(self.disputes),
            count=self.open_count,
        )

    def open(self, record_id: int | None) -> None:
        self.gold, self.disputes, self._place, self._versions = None, [], None, Versions({})
        if record_id is not None:
            self._versions = self.waiting.versions[record_id]
            self._read(record_id)

    def move(self, direction: int) -> None:
        """Settled disputes are visited too, so that a decision can be changed."""
        if self.disputes:
            start = min(0, -direction) if self._place is None else self._place
            self._place = (start + direction) % len(self.disputes)

    def go_to_open(self) -> None:
        """Stay on this dispute if it is open. Otherwise go to the next open one, wrapping round."""
        start, count = self._place or 0, len(self.disputes)
        places = ((start + step) % count for step in range(count))
        self._place = next((at for at in places if not self.disputes[at].is_settled), None)

    def result_of(self, answer: Any) -> Labelling:
        """What the gold would be with this answer to the dispute."""
        if not (self.gold and self.dispute):
            return Labelling()
        draft = Draft(self.gold.record.labelling)
        self.dispute.question.apply(draft, answer)
        if not isinstance(self.dispute.question, SpanQuestion):
            return draft.labelling()
        return self._versions.with_agreed_details(draft).labelling()

    def take(self, answer: Any) -> bool:
        if not self.dispute:
            return False
        key = self.dispute.question.key
        return self._write("adjudicate", lambda entry: self._versions.take(entry, key, answer))

    def edit(self, action: str, change: Callable[[Entry], Entry]) -> bool:
        return self._write(action, lambda entry: self._versions.edit(entry, change))

    def finish(self) -> bool:
        """A record with an open dispute cannot become gold."""
        return not self.open_count and self._write("adjudicate", partial(finished, self._versions))

    def next_waiting(self, ids: Sequence[int]) -> int | None:
        """The next of these records that is not gold yet, wrapping round to the start."""
        done = set(self._project.members(self._project.gold, [Status.DONE]))
        after = ids.index(self.gold.id) + 1 if self.gold else 0
        return next((id_ for id_ in (*ids[after:], *ids[:after]) if id_ not in done), None)

    def advice(self) -> str:
        """What to do when no dispute is shown."""
        if not self.gold:
            return _("Records appear here once everyone who has them has finished.")
        if self.gold.status == Status.DONE:
            return _("This record is gold.")
        return _("No dispute is left. Ctrl+Enter makes this record gold.")

    def _write(self, action: str, change: Callable[[Entry], Entry]) -> bool:
        if not self.gold:
            return False
        changes = self._project.edit(self._project.gold, action, [self.gold.id], change)
        self._read(self.gold.id)
        return bool(changes.edited)

    def _read(self, record_id: int) -> None:
        """Settling one dispute may add others before it, so the place is found by the order."""
        was, stored = self.dispute, self._project.entry(self._project.gold, record_id)
        self.gold = self._versions.gold_so_far(stored)
        self.disputes = self._versions.disputes(stored)
        self._place = sum(dispute.order < was.order for dispute in self.disputes) if was else 0
        self.go_to_open()
