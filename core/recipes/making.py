"""What the recipes share."""

import math
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

from bingli.annotation.markup import marked
from bingli.annotation.records import Record
from bingli.annotation.spans import Span
from bingli.assets import ASSETS
from bingli.core.models.bert.folder import ENCODER, WEIGHTS
from bingli.core.models.bert.settings import PRESETS, Head, Preset, Settings
from bingli.core.models.training.corpus import Corpus
from bingli.core.runtime.progress import Progress

SETTINGS = replace(
    PRESETS[Preset.COMPACT],
    head=Head.CRF,
    epochs=1,
    min_steps=0,
    learning_rate=4e-4,
    swap_mentions=0,
)


def written_notes(folder: str = "notes") -> list[Record]:
    """The notes in which only the entities are labelled."""
    return _notes(folder, detailed=False)


def detailed_notes() -> list[Record]:
    """Further notes, in which every entity also has its assertion, and its site if it has one."""
    return [
        replace(
            note,
            spans=tuple(replace(s, assertion=s.assertion or "present") for s in note.spans or ()),
        )
        for note in _notes("notes", detailed=True)
    ]


def all_notes() -> list[Record]:
    return [*written_notes(), *detailed_notes()]


def _notes(folder: str, *, detailed: bool) -> list[Record]:
    paths = sorted((ASSETS / folder).glob("*.toml"))
    files = (tomllib.loads(path.read_text(encoding="utf-8")) for path in paths)
    return [
        marked(note["text"].strip())
        for file in files
        if ("labelled" in file) == detailed
        for note in file["note"]
    ]


def substituted(note: Record, other: Callable[[str, str], str]) -> Record:
    """Return the note with each mention replaced by `other(mention, type)`."""
    text, spans, position = "", [], 0
    for span in note.spans or ():
        text += note.text[position : span.start]
        mention = other(note.mention(span), span.type)
        spans.append(Span(len(text), len(text) + len(mention), span.type, span.assertion))
        text, position = text + mention, span.end
    return Record(text + note.text[position:], tuple(spans))


def make_model(
    corpus: Corpus,
    settings: Settings,
    sources: Mapping[str, int],
    folder: Path,
    progress: Progress,
    teacher: Path | None = None,
) -> None:
    """Train a model and keep only its int8 weights. The float ones are four times the size."""
    from bingli.core.models.bert.training import train

    # On real notes the rules read assertions better, so the model only gives a second opinion.
    card = train(corpus, folder, settings, teacher=teacher, rules_f1=math.inf, progress=progress)
    for name in (ENCODER, WEIGHTS):
        (folder / name).unlink()
    files = {name: digest for name, digest in card.files.items() if (folder / name).exists()}
    replace(card, files=files, training={**card.training, **sources}, learned=[]).write(folder)
