"""The recipe for the model that finds identifiers.

It is trained on several copies of notes with invented identifiers, each copy with different ones,
and on clinical notes that have none.
"""

import re
import tomllib
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from random import Random

from bingli.annotation.records import Record
from bingli.assets import ASSETS
from bingli.core.models.bert.settings import Combine
from bingli.core.models.training.corpus import Corpus
from bingli.core.recipes.making import SETTINGS, make_model, substituted, written_notes
from bingli.core.runtime.progress import Progress

COPIES = 4
MASKER = replace(
    SETTINGS,
    combine=Combine.ATTENTION,
    depth=3,
    heads=0,
    units=0,
    dictionary=False,
    learning_rate=2e-4,
)
"""The masker is not pruned, since pruned ones missed more identifiers. See docs/models.md."""


def practice_corpus() -> Corpus:
    random, notes = Random(1), written_notes("identifiers")
    parts = tomllib.loads((ASSETS / "terms/names.toml").read_text(encoding="utf-8"))
    surnames = [*"".join(parts["surnames"].split()), *parts["compound_surnames"].split()]
    given = "".join(parts["given"].split())
    written = defaultdict(list)
    for note in notes:
        for span in note.spans or ():
            written[span.type].append(note.mention(span))

    def other(_mention: str, kind: str) -> str:
        if kind == "name" and random.random() < 0.8:
            surname = surnames[int(len(surnames) * random.random() ** 1.5)]
            return str(surname + "".join(random.choices(given, k=random.choice([1, 2, 2]))))
        mention = random.choice(written[kind])
        return mention[:2] + re.sub(
            "[0-9]", lambda _digit: random.choice("0123456789"), mention[2:]
        )

    copies = [substituted(note, other) for _copy in range(COPIES - 1) for note in notes]
    clinical = [Record(note.text, ()) for note in written_notes()]
    return Corpus([*notes, *copies, *clinical], [])


def make(folder: Path, progress: Progress) -> None:
    sources = {"notes": len(written_notes("identifiers"))}
    make_model(practice_corpus(), MASKER, sources, folder, progress)
