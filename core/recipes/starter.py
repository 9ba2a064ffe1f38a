"""The recipe for the starter model.

It is trained on several copies of the model-written notes. One is as written. In the others,
mentions are replaced by terms, so that the model sees every term and also learns to use context.
"""

import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from random import Random

from bingli.assets import ASSETS
from bingli.core.models.training.corpus import Corpus
from bingli.core.recipes.making import make_model, substituted, written_notes
from bingli.core.runtime.progress import Progress
from bingli.core.terminology.dictionary import IGNORE, built_in_terms

COPIES = 6
REPLACED = {"Dis": 0.55, "Med": 0.6, "Test": 0.35, "Tre": 0.35, "Sym": 0.35, "Abn": 0.25}
COMPOSED = 0.2
MISTYPED = 0.06


class _Substitutes:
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

    def mention(self, written: str, kind: str) -> str:
        random, patterns = self._random, self._parts["patterns"].get(kind)
        if random.random() >= REPLACED[kind]:
            return written
        if patterns and random.random() < COMPOSED:
            return re.sub(r"{(\w+)}", self._part, random.choice(patterns))
        term = next(self._term_cycles[kind])
        if len(term) > 3 and random.random() < MISTYPED:
            at = random.randrange(len(term))
            return term[:at] + random.choice(self._characters) + term[at + 1 :]
        return term


def practice_corpus() -> Corpus:
    notes, other = written_notes(), _Substitutes(Random(1)).mention
    copies = [substituted(note, other) for _copy in range(COPIES - 1) for note in notes]
    return Corpus([*notes, *copies], [])


def make(folder: Path, progress: Progress) -> None:
    terms = sum(kind != IGNORE for kind in built_in_terms().values())
    sources = {"notes": len(written_notes()), "terms": terms}
    make_model(practice_corpus(), 4, sources, folder, progress)
