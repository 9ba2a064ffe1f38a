"""Choosing which records go to which annotator."""

from collections import defaultdict
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field
from random import Random

from bingli.annotation.language import _
from bingli.core.privacy.columns import column_kind
from bingli.core.privacy.gate import CORPUS
from bingli.core.runtime.progress import Progress
from bingli.core.store.project import Project
from bingli.core.store.team import Assignment
from bingli.core.store.values import UNFINISHED, Layer, LayerKind, Purpose, Query, Status

MOST_VALUES = 200
"""A column with more values than this is not one to choose from."""


@dataclass(frozen=True)
class Handout:
    """The lead's choice of who gets which records, and of what their task files may hold."""

    annotators: Sequence[str]
    count: int
    """The total number of records for all annotators."""
    overlap: float = 0.2
    """The share of new records that every annotator gets."""
    suggestions: bool = True
    masks: bool = CORPUS.mask
    metadata: bool = CORPUS.metadata
    password: str = ""
    purpose: Purpose = Purpose.NEW
    search: str = ""
    """A search that the records must match, written as on the Annotate page."""
    only: frozenset[int] | None = None
    """The records to choose from, such as those of one department. None stands for all."""
    outdated_only: bool = False
    """For handing out again: leave out what was finished under the guideline now in force."""

    def description(self) -> str:
        if self.purpose is Purpose.CALIBRATION:
            return _(
                "Everyone gets the same gold records, which they have not seen, with no labels "
                "and no suggestions. Agreement then scores each against the gold."
            )
        if self.purpose is Purpose.AGAIN:
            return _(
                "Each gets their own finished records back to revise, and a share of the other "
                "gold. A record stays gold unless it comes back different, and then goes to "
                "adjudication."
            )
        share = self.overlap + (1 - self.overlap) / max(len(self.annotators), 1)
        return _(
            "Each gets about {count} new records, and whatever they have not finished or was "
            "sent back.",
            count=round(self.count * share),
        )


@dataclass
class Candidates:
    """The records that a hand-out can choose from."""

    free: list[int]
    """The records that can go to any of the annotators."""
    own: dict[str, list[int]] = field(default_factory=dict)
    """For each annotator, their own finished records that could go back to them."""

    @property
    def ids(self) -> list[int]:
        return sorted({*self.free}.union(*self.own.values()))


def annotators(project: Project) -> list[Layer]:
    return [layer for layer in project.layers() if layer.kind == LayerKind.ANNOTATOR]


def candidates(project: Project, plan: Handout) -> Candidates:
    given = {layer.name: project.team.assignments(layer) for layer in annotators(project)}
    found = project.find(project.gold, Query(plan.search))
    matching = set(found) if plan.only is None else plan.only.intersection(found)
    gold = matching.intersection(project.members(project.gold, [Status.DONE]))
    seen = {id_ for name in plan.annotators for id_ in given.get(name, ())}
    if plan.purpose is Purpose.CALIBRATION:
        return Candidates(sorted(gold - seen))
    if plan.purpose is Purpose.AGAIN:
        return _finished(project, plan, given, matching, gold - seen)
    taken = {
        id_ for theirs in given.values() for id_ in theirs if theirs[id_].status != Status.SKIPPED
    }
    waiting = matching.intersection(project.find(project.gold, Query(statuses=UNFINISHED)))
    return Candidates(sorted(waiting - taken))


def _finished(
    project: Project,
    plan: Handout,
    given: Mapping[str, Mapping[int, Assignment]],
    matching: Set[int],
    others_gold: Set[int],
) -> Candidates:
    """Each annotator's own finished records, and the gold that none of them has worked on."""
    current = project.guidelines.versions()[-1].number

    def is_due(each: Assignment) -> bool:
        return each.status == Status.DONE and not (plan.outdated_only and each.guideline == current)

    own = {
        name: [
            id_
            for id_, each in given.get(name, {}).items()
            if id_ in matching and is_due(each) and each.purpose is not Purpose.CALIBRATION
        ]
        for name in plan.annotators
    }
    covered = {
        id_
        for theirs in given.values()
        for id_, each in theirs.items()
        if each.purpose is not Purpose.CALIBRATION
        and each.status != Status.SKIPPED
        and not is_due(each)
    }
    return Candidates(sorted(others_gold - covered), own)


def shares(project: Project, plan: Handout) -> dict[str, list[int]]:
    """Draw the records at random, and return each annotator's share."""
    pool = candidates(project, plan)
    ids = pool.ids
    chosen = set(Random().sample(ids, min(plan.count, len(ids))))
    free = [id_ for id_ in pool.free if id_ in chosen]
    Random().shuffle(free)
    overlap = {Purpose.NEW: plan.overlap, Purpose.CALIBRATION: 1, Purpose.AGAIN: 0}[plan.purpose]
    common = round(overlap * len(free))
    return {
        name: [
            *chosen.intersection(pool.own.get(name, ())),
            *free[:common],
            *free[common + place :: len(plan.annotators)],
        ]
        for place, name in enumerate(plan.annotators)
    }


def groups(project: Project, progress: Progress) -> dict[str, dict[str, list[int]]]:
    """For each column such as 科室, the records that have each value, the commonest first."""
    found: defaultdict[str, defaultdict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    unusable: set[str] = set()
    ids = project.find(project.gold)
    for entry in progress.each(_("Reading records"), project.entries(project.gold, ids), len(ids)):
        record = entry.record
        for column in record.meta.keys() - unusable:
            if column_kind(column, record.source) or len(found[column]) > MOST_VALUES:
                unusable.add(column)
            elif value := record.value(column).strip():
                found[column][value].append(entry.id)
    return {
        column: dict(sorted(values.items(), key=lambda item: -len(item[1])))
        for column, values in sorted(found.items())
        if column not in unusable and len(values) > 1
    }
