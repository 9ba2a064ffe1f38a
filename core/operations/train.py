"""Training a model. The work can be sent to a child process, which alone imports torch."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from bingli.annotation.detail_scoring import score_details
from bingli.annotation.editing import without_assertions
from bingli.annotation.language import _
from bingli.annotation.records import Record
from bingli.annotation.schema import Schema
from bingli.core.extraction.pipeline import Pipeline
from bingli.core.extraction.stages.assertions import Assertions
from bingli.core.models.bert.estimate import Pace
from bingli.core.models.bert.settings import Settings as BertSettings
from bingli.core.models.extractor import Device
from bingli.core.models.folders.bases import download_base, find_base
from bingli.core.models.folders.card import Card
from bingli.core.models.llm.settings import Settings as LlmSettings
from bingli.core.models.llm.settings import Variant
from bingli.core.models.training.corpus import Corpus
from bingli.core.privacy.gate import CORPUS, records_gate
from bingli.core.runtime.progress import Progress

QUICK_SECONDS = 4e-4
"""What the quick learner takes for each character."""


@dataclass(frozen=True)
class Training:
    """One training job, with everything that it needs."""

    corpus: Corpus
    output: Path
    settings: BertSettings | LlmSettings | None
    """They say which kind of model it is. The quick learner has none."""
    base: str = ""
    teacher: Path | None = None
    schema: Schema = Schema()
    mirror: str | None = None
    device: Device = Device.AUTO
    bits: int = 0

    @property
    def epochs(self) -> int:
        if isinstance(self.settings, BertSettings):
            return self.settings.epochs_for(self.corpus.characters)
        return self.settings.epochs if self.settings else 1

    def seconds(self, pace: Pace) -> float:
        """About how long it will take. An LLM's time is known only once its base is here."""
        settings, characters = self.settings, self.corpus.characters
        if isinstance(settings, BertSettings):
            return pace.estimate(characters, settings, has_teacher=bool(self.teacher))
        if settings and (base := find_base(self.base)):
            epochs = settings.epochs if Variant(settings.variant).learns else 0
            return pace.estimate_llm(characters, epochs, base)
        return characters * QUICK_SECONDS

    def with_seed(self, output: Path, seed: int) -> "Training":
        return replace(
            self, output=output, settings=self.settings and replace(self.settings, seed=seed)
        )

    def __call__(self, progress: Progress) -> Card:
        progress.step(_("Loading the base model"))
        if isinstance(self.settings, BertSettings):
            from bingli.core.models.bert import training as bert

            return bert.train(
                self.corpus,
                self.output,
                self.settings,
                base=self.base,
                mirror=self.mirror,
                teacher=self.teacher,
                device=self.device,
                rules_f1=_rules_f1(self.corpus.dev or self.corpus.train),
                progress=progress,
            )
        if self.settings:
            from bingli.core.models.llm import training as llm

            return llm.train(
                self.corpus,
                self.output,
                self.settings,
                schema=self.schema,
                base=self.base,
                mirror=self.mirror,
                device=self.device,
                bits=self.bits,
                progress=progress,
                mask=partial(_masked, progress=progress),
            )
        from bingli.core.models.quick import training as quick

        return quick.train(self.corpus, self.output, progress)


def _masked(records: Sequence[Record], progress: Progress) -> list[Record]:
    """A model's folder is copied to other PCs, so what it quotes goes through the gate."""
    return list(records_gate(records, CORPUS, progress).records(records))


def _rules_f1(records: Sequence[Record]) -> float:
    """The rules' score for these records' assertions. A model must equal it to replace them."""
    if not any(span.assertion for record in records for span in record.spans or ()):
        return 0
    ruled = Pipeline(None, [Assertions()]).read(map(without_assertions, records))
    pairs = [(gold.labelling, read.labelling) for gold, read in zip(records, ruled, strict=True)]
    return float(score_details(pairs, ["assertion"])["attributes"]["f1"])


@dataclass(frozen=True)
class Download:
    """The job of fetching a base model."""

    base: str
    mirror: str

    def __call__(self, progress: Progress) -> Path:
        progress.step(_("Downloading {base}", base=self.base))
        return download_base(self.base, self.mirror)
