"""The tables of the Review page."""

from dataclasses import replace
from itertools import combinations

from bingli.annotation.language import _
from bingli.core.analysis import doubts
from bingli.core.analysis.agreement import agreement_sheet
from bingli.core.analysis.cases import Figure, Pair, Sheet
from bingli.core.analysis.layers import paired
from bingli.core.review.tasks import annotators
from bingli.core.runtime.progress import Progress
from bingli.core.store.project import Project
from bingli.core.store.values import LayerKind, Query, Status
from bingli.core.study.validation import share


def progress_sheet(project: Project) -> Sheet:
    rows = []
    for layer in annotators(project):
        done, skipped = (project.count(layer, status) for status in (Status.DONE, Status.SKIPPED))
        given, flagged = len(project.members(layer)), len(project.find(layer, Query(flagged=True)))
        name = layer.name
        if "fork_of" in layer.details:
            name = _("{name}: conflicting copies", name=name)
        rate = share(*project.team.checked(layer))
        values: list[str | int] = [
            name,
            given,
            done,
            f"{done / max(given, 1):.0%}",
            skipped,
            flagged,
            rate,
        ]
        rows.append([*map(Figure, values)])
    titles = [
        _("Annotator"),
        _("Records"),
        _("Done"),
        "%",
        _("Skipped"),
        _("Flagged"),
        _("Sent back in spot checks"),
    ]
    gold, total = project.count(project.gold, Status.DONE), len(project.find(project.gold))
    notes = [_("The gold has {done} of {total} records.", done=gold, total=total)]
    notes.append(_("Hand out task files, and merge them or drop them here when they come back."))
    return Sheet(_("Progress"), titles, rows, notes)


def comments_sheet(project: Project) -> Sheet:
    rows = []
    for layer in annotators(project):
        ids = {*project.find(layer, Query(flagged=True)), *project.members(layer, [Status.SKIPPED])}
        for entry in project.entries(layer, sorted(ids)):
            state = _("Skipped") if entry.status == Status.SKIPPED else _("Flagged")
            rows.append(
                [*map(Figure, (layer.name, state, entry.remarks.comment, entry.record.text))]
            )
    return Sheet(_("Comments"), [_("Annotator"), _("Kind"), _("Comment"), _("Text")], rows)


def agreements(project: Project, progress: Progress) -> Sheet:
    compared = [
        (first.name, second.name, pairs)
        for first, second in combinations(annotators(project), 2)
        if (pairs := paired(project, first, [second], progress).by_layer[0])
    ]
    return agreement_sheet(compared, project.schema())


def inconsistent(project: Project, progress: Progress) -> Sheet:
    entries = progress.each(_("Reading records"), project.done(project.gold))
    pairs = [Pair(entry.id, entry.record, replace(entry.record, spans=())) for entry in entries]
    return doubts.inconsistent(pairs, project.schema())


def disputed(project: Project, progress: Progress) -> Sheet:
    """A model that disputes a label that it learned from is all the more worth hearing."""
    runs = [layer for layer in project.layers() if layer.kind == LayerKind.RUN]
    for run in reversed(runs):
        if pairs := paired(project, project.gold, [run], progress, with_learned=True).by_layer[0]:
            return doubts.disputed(pairs)
    return doubts.disputed([])
