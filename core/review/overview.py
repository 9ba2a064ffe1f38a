"""The tables of the Review page."""

from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

from bingli.annotation.language import _
from bingli.core.analysis import doubts
from bingli.core.analysis.agreement import agreement_sheet, differences
from bingli.core.analysis.cases import Figure, Pair, Sheet
from bingli.core.analysis.layers import paired
from bingli.core.privacy.gate import MASKED, Gate, project_gate
from bingli.core.review.handout import annotators
from bingli.core.runtime.progress import Progress
from bingli.core.store.project import Project
from bingli.core.store.values import Entry, Layer, LayerKind, Purpose, Query, Status
from bingli.core.study.validation import share


class Comment(NamedTuple):
    """A record that an annotator flagged or skipped, as they left it."""

    name: str
    entry: Entry


def progress_sheet(project: Project) -> Sheet:
    rows, version = [], project.guidelines.versions()[-1].number
    for layer in annotators(project):
        given = project.team.assignments(layer).values()
        done = [each for each in given if each.status == Status.DONE]
        name = layer.name
        if "fork_of" in layer.details:
            name = _("{name}: conflicting copies", name=name)
        values: list[str | int] = [
            name,
            len(given),
            len(done),
            f"{len(done) / max(len(given), 1):.0%}",
            project.count(layer, Status.SKIPPED),
            len(project.find(layer, Query(flagged=True))),
            sum(e.guideline < version and e.purpose is not Purpose.CALIBRATION for e in done),
            share(*project.team.checked(layer)),
        ]
        rows.append([*map(Figure, values)])
    titles = [
        _("Annotator"),
        _("Records"),
        _("Done"),
        "%",
        _("Skipped"),
        _("Flagged"),
        _("Done under an earlier guideline"),
        _("Sent back in spot checks"),
    ]
    gold, total = project.count(project.gold, Status.DONE), len(project.find(project.gold))
    notes = [_("The gold has {done} of {total} records.", done=gold, total=total)]
    notes.append(_("Hand out task files, and merge them or drop them here when they come back."))
    return Sheet(_("Progress"), titles, rows, notes)


def comments(project: Project) -> list[Comment]:
    found = []
    for layer in annotators(project):
        ids = {*project.find(layer, Query(flagged=True)), *project.members(layer, [Status.SKIPPED])}
        found += [Comment(layer.name, entry) for entry in project.entries(layer, sorted(ids))]
    return found


def agreements(project: Project, progress: Progress) -> Sheet:
    """Each annotator against the gold on their calibration records, and then each pair."""
    layers = annotators(project)
    compared = [(_("Gold"), each.name, _calibration(project, each, progress)) for each in layers]
    compared += [
        (first.name, second.name, paired(project, first, [second], progress).by_layer[0])
        for first, second in combinations(layers, 2)
    ]
    sheet = agreement_sheet([each for each in compared if each[2]], project.schema())
    if any(pairs for _gold, _name, pairs in compared[: len(layers)]):
        note = _("The rows against the gold are for calibration records only.")
        return replace(sheet, notes=[*sheet.notes, note])
    return sheet


def _calibration(project: Project, layer: Layer, progress: Progress) -> list[Pair]:
    """Pair only calibration records with the gold, since other gold came from these labels."""
    given = project.team.assignments(layer)
    ids = {id_ for id_, each in given.items() if each.purpose is Purpose.CALIBRATION}
    pairs = paired(project, project.gold, [layer], progress).by_layer[0] if ids else []
    return [pair for pair in pairs if pair.id in ids]


def agreement_gate(project: Project, sheet: Sheet, progress: Progress) -> Gate:
    """The workbook is passed round the team, so it is masked."""
    ids = {case.pair.id for _first, _second, case in differences(sheet)}
    return project_gate(project, ids, MASKED, progress)


def inconsistent(project: Project, progress: Progress) -> Sheet:
    entries = progress.each(_("Reading records"), project.done(project.gold))
    pairs = [Pair(entry.id, entry.record, replace(entry.record, spans=())) for entry in entries]
    return doubts.inconsistent(pairs, project.schema())


def disputed(project: Project, progress: Progress) -> Sheet:
    """Compare the latest run with the gold, including the records that its model learned from."""
    runs = [layer for layer in project.layers() if layer.kind == LayerKind.RUN]
    for run in reversed(runs):
        if pairs := paired(project, project.gold, [run], progress, with_learned=True).by_layer[0]:
            return doubts.disputed(pairs)
    return doubts.disputed([])
