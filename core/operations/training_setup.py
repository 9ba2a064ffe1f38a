"""What the window works out before it offers to train on a project."""

from pathlib import Path

from bingli.annotation.language import _
from bingli.core.analysis.parts import split
from bingli.core.models.bert.folder import can_teach
from bingli.core.models.bert.settings import PRESETS, Preset
from bingli.core.models.folders import library
from bingli.core.models.folders.card import Card
from bingli.core.models.training.computer import Computer, computer_without_torch, measure_computer
from bingli.core.models.training.corpus import Corpus, divide
from bingli.core.models.training.unlabelled import with_unlabelled
from bingli.core.operations.install_torch import has_torch
from bingli.core.runtime.child import in_child
from bingli.core.runtime.progress import Progress
from bingli.core.store.parts import Part
from bingli.core.store.project import Project
from bingli.core.store.values import UNFINISHED, Query

_measured: list[Computer] = []


def project_corpus(project: Project, progress: Progress) -> Corpus:
    """The finished records. Once the corpus has been split, its test set is never among them."""
    if not project.parts.read():
        finished = progress.each(_("Reading records"), project.finished(project.gold))
        return divide(finished, progress=progress)
    parts = {
        part: [e.record for e in entries] for part, entries in split(project, progress).items()
    }
    progress.note(
        _("Records of the test set, which are left out: {count}.", count=len(parts[Part.TEST]))
    )
    has_dev = any(record.spans for record in parts[Part.DEV])
    return divide(parts[Part.TRAIN], parts[Part.DEV] if has_dev else None, progress)


def prepare_training(project: Project, progress: Progress) -> tuple[Corpus, Computer]:
    """Return the corpus, with unlabelled notes if a teacher could read them, and the computer."""
    corpus = project_corpus(project, progress)
    if not has_torch():
        return corpus, computer_without_torch()
    if teachers_for(corpus):
        corpus = _with_unfinished(project, corpus, progress)
    progress.step(_("Measuring this computer's speed"))
    # Only torch can tell how much of a GPU is free now, or whether its fault has been mended.
    if not _measured or _measured[0].gpu or _measured[0].gpu_fault:
        _measured[:] = [in_child(measure_computer, progress)]
    return corpus, _measured[0]


def _with_unfinished(project: Project, corpus: Corpus, progress: Progress) -> Corpus:
    """Add notes that nobody has finished or skipped, but none of a dev or test patient."""
    scored = [id_ for id_, part in project.parts.read().items() if part != Part.TRAIN]
    held_out = [entry.record for entry in project.entries(project.gold, scored)]
    ids = project.find(project.gold, Query(statuses=UNFINISHED))
    entries = progress.each(_("Reading records"), project.entries(project.gold, ids), len(ids))
    epochs = PRESETS[Preset.COMPACT].epochs_for(corpus.characters)
    return with_unlabelled(corpus, (entry.record for entry in entries), epochs, held_out)


def teachers_for(corpus: Corpus) -> dict[Path, Card]:
    """Return the installed full BERT models that know all of this corpus's types."""
    return {
        folder: card
        for folder, card in library.installed().items()
        if can_teach(card) and set(corpus.types) <= set(card.types)
    }
