"""Model work in a form that can be sent to a child process, which alone imports torch."""

from dataclasses import dataclass
from pathlib import Path

from bingli.annotation.language import _
from bingli.core.models.bases import download_base
from bingli.core.models.bert.settings import Settings
from bingli.core.models.card import Card
from bingli.core.models.corpus import Corpus
from bingli.core.progress import Progress


@dataclass(frozen=True)
class Training:
    corpus: Corpus
    output: Path
    settings: Settings
    base: str
    teacher: Path | None

    def __call__(self, progress: Progress) -> Card:
        progress.step(_("Loading the base model"))
        from bingli.core.models.bert.training import train

        return train(
            self.corpus,
            self.output,
            self.settings,
            base=self.base,
            teacher=self.teacher,
            progress=progress,
        )


@dataclass(frozen=True)
class Download:
    base: str
    mirror: str

    def __call__(self, progress: Progress) -> Path:
        progress.step(_("Downloading {base}", base=self.base))
        return download_base(self.base, self.mirror)
