"""The recipe for the starter model.

A twelve-layer teacher learns from one pass over the model-written notes. The starter is pruned from
it, and learns from several copies of the notes. Some are as written, and the teacher reads those.
In the others, mentions are replaced by terms, so that the model sees every term and also learns to
use context. The notes with identifiers serve as unlabelled text.
"""

import re
import tomllib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from random import Random
from string import ascii_uppercase

from bingli.annotation.records import Record
from bingli.annotation.spans import Span
from bingli.assets import ASSETS
from bingli.core.models.bert.settings import Head, Settings
from bingli.core.models.training.corpus import Corpus
from bingli.core.recipes.making import SETTINGS, all_notes, make_model, substituted, written_notes
from bingli.core.runtime.progress import Progress
from bingli.core.terminology.dictionary import IGNORE, built_in_terms

TEACHER = Settings(
    dictionary=True,
    head=Head.CRF,
    epochs=1,
    batch_characters=700,
    swap_mentions=0,
    mask_characters=0.02,
)
AS_WRITTEN = 2
COPIES = 3
NARROW_PUNCTUATION = str.maketrans("，：；（）", ",:;()")
NARROW_SHARE = 0.25
REPLACED = {"Dis": 0.55, "Med": 0.6, "Test": 0.35, "Tre": 0.35, "Sym": 0.35, "Abn": 0.25}
COMPOSED = 0.2
MISTYPED = 0.06
INVENTED = {"Med": 0.08, "Test": 0.08}
"""The share of replacements that are made-up Latin names, which only their context gives away."""


class Substitutes:
    """Makes copies of notes, in which some mentions are replaced by terms of their type."""

    def __init__(self, random: Random) -> None:
        self._random = random
        self._terms = built_in_terms()
        self._characters = "".join(self._terms)
        self._term_cycles = {kind: self._term_cycle(kind) for kind in REPLACED}
        self._parts = tomllib.loads((ASSETS / "terms/parts.toml").read_text(encoding="utf-8"))

    def _term_cycle(self, kind: str) -> Iterator[str]:
        """Yield a type's terms in random order for ever, each once before any is repeated."""
        terms = [term for term, its_kind in self._terms.items() if its_kind == kind]
        while True:
            yield from self._random.sample(terms, len(terms))

    def _part(self, slot: re.Match[str]) -> str:
        return str(self._random.choice(self._parts["parts"][slot[1]].split())).strip("-")

    def copy(self, note: Record) -> Record:
        """Some copies also get the half-width punctuation that some hospitals' systems write."""
        copy = substituted(note, self.mention)
        if self._random.random() < NARROW_SHARE:
            return replace(copy, text=copy.text.translate(NARROW_PUNCTUATION))
        return copy

    def mention(self, written: str, kind: str) -> str:
        random, patterns = self._random, self._parts["patterns"].get(kind)
        if random.random() >= REPLACED[kind]:
            return written
        if patterns and random.random() < COMPOSED:
            return re.sub(r"{(\w+)}", self._part, random.choice(patterns))
        if random.random() < INVENTED.get(kind, 0):
            return "".join(random.choices(ascii_uppercase, k=random.choice([2, 3, 3, 4, 7])))
        term = next(self._term_cycles[kind])
        if len(term) > 3 and random.random() < MISTYPED:
            at = random.randrange(len(term))
            return term[:at] + random.choice(self._characters) + term[at + 1 :]
        return term


def _notes() -> list[Record]:
    """All the notes, with their assertions if they have any. Rules read the sites."""
    return [substituted(note, lambda mention, _kind: mention) for note in all_notes()]


def teacher_corpus() -> Corpus:
    """Each note once, and a third of them with replacements. The teacher learns only entities."""
    copy = Substitutes(Random(1)).copy
    notes = [note if number % 3 else copy(note) for number, note in enumerate(_notes())]
    return Corpus(
        [Record(n.text, tuple(Span(s.start, s.end, s.type) for s in n.spans or ())) for n in notes],
        [],
    )


def practice_corpus() -> Corpus:
    notes, copy = _notes(), Substitutes(Random(2)).copy
    copies = [copy(note) for _copy in range(COPIES) for note in notes]
    return Corpus([*notes * AS_WRITTEN, *copies], [], written_notes("identifiers"))


def make(folder: Path, progress: Progress) -> None:
    """The teacher is kept beside the folder, and is used again if it is there."""
    from bingli.core.models.bert.training import train

    teacher = folder.with_name(f"{folder.name}-teacher")
    if not teacher.exists():
        train(teacher_corpus(), teacher, TEACHER, progress=progress)
    notes = len(_notes())
    terms = sum(kind != IGNORE for kind in built_in_terms().values())
    settings = replace(SETTINGS, taught_records=notes)
    sources = {"notes": notes, "terms": terms}
    make_model(practice_corpus(), settings, sources, folder, progress, teacher)
