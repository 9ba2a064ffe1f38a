"""How the starter model is made: `python -m bingli.core.models.recipe FOLDER`.

It reads the model-written notes several times: once as written, and then with mentions replaced
by terms, so that it meets every term and learns to go by the context too.
"""

import re
import sys
import tomllib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from random import Random

from bingli.annotation.markup import marked
from bingli.annotation.records import Record, Span
from bingli.assets import ASSETS
from bingli.core.models.bert.folder import ENCODER, WEIGHTS
from bingli.core.models.bert.settings import PRESETS, Head, Preset
from bingli.core.models.corpus import Corpus
from bingli.core.models.dictionary import IGNORE, built_in_terms
from bingli.core.progress import Progress

READINGS = 6
REPLACED = {"Dis": 0.55, "Med": 0.6, "Test": 0.35, "Tre": 0.35, "Sym": 0.35, "Abn": 0.25}
COMPOSED = 0.2
MISTYPED = 0.06
SETTINGS = replace(PRESETS[Preset.COMPACT], head=Head.CRF, epochs=1, min_steps=0, swap_mentions=0)


def written_notes() -> list[Record]:
    return [
        marked(note["text"].strip())
        for path in sorted((ASSETS / "notes").glob("*.toml"))
        for note in tomllib.loads(path.read_text(encoding="utf-8"))["note"]
    ]


class _Substitutes:
    def __init__(self, random: Random) -> None:
        self._random = random
        self._terms = built_in_terms()
        self._characters = "".join(self._terms)
        self._decks = {kind: self._deck(kind) for kind in REPLACED}
        self._parts = tomllib.loads((ASSETS / "terms/parts.toml").read_text(encoding="utf-8"))

    def _deck(self, kind: str) -> Iterator[str]:
        """Every term comes up once before any comes twice."""
        terms = [term for term, its_kind in self._terms.items() if its_kind == kind]
        while True:
            yield from self._random.sample(terms, len(terms))

    def _part(self, slot: re.Match[str]) -> str:
        return str(self._random.choice(self._parts["parts"][slot[1]].split())).strip("-")

    def _mention(self, written: str, kind: str) -> str:
        random, patterns = self._random, self._parts["patterns"].get(kind)
        if random.random() >= REPLACED[kind]:
            return written
        if patterns and random.random() < COMPOSED:
            return re.sub(r"{(\w+)}", self._part, random.choice(patterns))
        term = next(self._decks[kind])
        if len(term) > 3 and random.random() < MISTYPED:
            at = random.randrange(len(term))
            return term[:at] + random.choice(self._characters) + term[at + 1 :]
        return term

    def into(self, note: Record) -> Record:
        text, spans, position = "", [], 0
        for span in note.spans or ():
            text += note.text[position : span.start]
            mention = self._mention(note.mention(span), span.type)
            spans.append(Span(len(text), len(text) + len(mention), span.type))
            text, position = text + mention, span.end
        return Record(text + note.text[position:], tuple(spans))


def practice_corpus() -> Corpus:
    notes, substitutes = written_notes(), _Substitutes(Random(1))
    copies = [substitutes.into(note) for _reading in range(READINGS - 1) for note in notes]
    return Corpus([*notes, *copies], [])


def make(folder: Path, progress: Progress) -> None:
    """Only the int8 weights are kept: the others are four times the size."""
    from bingli.core.models.bert.training import train

    card = train(practice_corpus(), folder, SETTINGS, progress=progress)
    for name in (ENCODER, WEIGHTS):
        (folder / name).unlink()
    sources = {
        "notes": len(written_notes()),
        "terms": sum(kind != IGNORE for kind in built_in_terms().values()),
    }
    files = {name: digest for name, digest in card.files.items() if (folder / name).exists()}
    replace(card, files=files, training=card.training | sources, learned=[]).write(folder)


if __name__ == "__main__":
    from bingli.core.cli.console import ConsoleProgress

    with ConsoleProgress() as console:
        make(Path(sys.argv[1]), console)
