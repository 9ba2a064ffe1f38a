"""What the window works out before it offers to train on a project."""

from importlib.util import find_spec
from pathlib import Path

from bingli.annotation.language import _
from bingli.core.analysis.parts import split
from bingli.core.models.bert.estimate import Pace, measure_pace
from bingli.core.models.folders import library
from bingli.core.models.folders.card import Card
from bingli.core.models.training.corpus import Corpus, divide
from bingli.core.runtime.child import in_child
from bingli.core.runtime.progress import Progress
from bingli.core.store.parts import Part
from bingli.core.store.project import Project

_measured: list[Pace] = []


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


def prepare_training(project: Project, progress: Progress) -> tuple[Corpus, Pace]:
    """The corpus, and this computer's speed, which is measured only the first time."""
    corpus = project_corpus(project, progress)
    progress.step(_("Measuring this computer's speed"))
    if not _measured:
        _measured.append(in_child(measure_pace, progress) if find_spec("torch") else Pace(False, 0))
    return corpus, _measured[0]


def teachers_for(corpus: Corpus) -> dict[Path, Card]:
    """The installed full BERT models that know all of this corpus's types."""
    return {
        folder: card
        for folder, card in library.installed().items()
        if card.kind == "bert"
        and not card.settings["depth"]
        and set(corpus.types) <= set(card.types)
    }
