"""What a write changed, so that views can refresh from it."""

from collections.abc import Collection
from dataclasses import dataclass


@dataclass(frozen=True)
class Changes:
    """The report of one write. Every write that returns one also sends it to the listeners."""

    edited: Collection[int] = ()
    """The records whose labels, status or remarks changed."""
    records: bool = False
    """Whether records were added, removed or rewritten."""
    schema: bool = False
    layers: bool = False
    """Whether a layer was added, removed or filled."""
    codes: bool = False
    """Whether the codes in runs, or the lists and decisions behind them, changed."""

    @property
    def only_record(self) -> int | None:
        """The one record that changed, if nothing else did."""
        if len(self.edited) == 1 and not (self.records or self.schema or self.layers):
            return next(iter(self.edited))
        return None
