"""Where the arcs of relations go, in lanes above each line of text.

A label sits over the span that its relation points at. Relations from one span share a lane, so a
drug with a dose, a route and a frequency takes one. A relation between two lines is not drawn
through the lines between. Each end gets a short arc, whose label names the other end.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field

from bingli.annotation.labelling import Link

PADDING = 3
"""The pixels between a label and its box, and between neighbours in a lane."""
STUB = 8
"""The length of the line between a span and the label that names the other end."""
NEAR_MARGIN = 0.25
"""An arc to the next line extends to the margin if that is within this share of the width."""


@dataclass
class Arc:
    """The part of a relation that is on one line. Its numbers are x coordinates."""

    link: Link
    label: str
    left: float
    right: float
    """The label's edges."""
    head: float | None
    tail: float | None
    """Where it meets each span. An end on another line has None."""
    lane: int = 0
    """Counted upwards from the text."""

    @property
    def feet(self) -> list[float]:
        return [x for x in (self.head, self.tail) if x is not None]

    @property
    def extent(self) -> tuple[float, float]:
        feet = self.feet
        return min(self.left, *feet) - PADDING, max(self.right, *feet) + PADDING


def over_tail(link: Link, label: str, size: float, head: float, tail: float, width: float) -> Arc:
    """Place an arc with both ends on one line. `size` is the label's width, `width` the line's."""
    left = tail - size / 2
    if left - PADDING < head < left + size + PADDING:
        left = head + PADDING if head < tail else head - PADDING - size
    left = max(0, min(left, width - size))
    return Arc(link, label, left, left + size, head, tail)


def stub(
    link: Link, label: str, size: float, x: float, width: float, *, is_head: bool, lines: int
) -> Arc:
    """Place one end at `x`. The other end is `lines` lines below, or above if that is negative."""
    if lines > 0:
        runs_out = lines == 1 and width - x < size + NEAR_MARGIN * width
        left = width - size if runs_out else x + STUB
    else:
        runs_out = lines == -1 and x < size + NEAR_MARGIN * width
        left = 0 if runs_out else x - STUB - size
    left = max(0, min(left, width - size))
    return Arc(link, label, left, left + size, x if is_head else None, None if is_head else x)


def _families(arc: Arc) -> set[Hashable]:
    """Arcs of one family can share a line without being misread."""
    link, families = arc.link, set[Hashable]()
    if arc.head is not None:
        families.add(link.head)
    if arc.tail is not None:
        families.add((link.tail, arc.label))
    return families


@dataclass
class _Run:
    """Arcs in one lane that are drawn as one line."""

    start: float
    end: float
    families: set[Hashable]
    arcs: list[Arc] = field(default_factory=list)

    def has_room_for(self, arc: Arc) -> bool:
        def collides(other: Arc) -> bool:
            is_same = (other.label, other.left) == (arc.label, arc.left)
            overlaps = other.left < arc.right + PADDING and arc.left < other.right + PADDING
            return overlaps and not is_same

        return bool(self.families & _families(arc)) and not any(map(collides, self.arcs))


def _fits(arc: Arc, lane: list[_Run]) -> bool:
    """Put the arc in the lane if there is room for it, and say whether there was."""
    start, end = arc.extent
    met = [run for run in lane if run.start < end and start < run.end]
    if not met:
        lane.append(_Run(start, end, _families(arc), [arc]))
        return True
    run = met[0]
    if len(met) > 1 or not run.has_room_for(arc):
        return False
    run.start, run.end = min(run.start, start), max(run.end, end)
    run.families &= _families(arc)
    run.arcs.append(arc)
    return True


def assign_lanes(arcs: Iterable[Arc]) -> int:
    """Give each arc of one line the lowest lane with room, short ones first. Count the lanes."""
    lanes: defaultdict[int, list[_Run]] = defaultdict(list)
    for arc in sorted(arcs, key=lambda arc: arc.extent[1] - arc.extent[0]):
        while not _fits(arc, lanes[arc.lane]):
            arc.lane += 1
    return len(lanes)
