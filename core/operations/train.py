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
from bingli.core.models.bert.settings import Settings as BertSettings
from bingli.core.models.extractor import Device
from bingli.core.models.folders.bases import find_base
from bingli.core.models.folders.card import Card
from bingli.core.models.folders.download import download_base
from bingli.core.models.llm.settings import Settings as LlmSettings
from bingli.core.models.training.corpus import Corpus
from bingli.core.privacy.gate import CORPUS, records_gate
from bingli.core.runtime.progress import Progress


@dataclass(frozen=True)
class Training:
    """One training job, with everything that it needs."""

    corpus: Corpus
    output: Path
    settings: BertSettings | LlmSettings | None
    """The class of the settings decides the kind of model. The quick learner has None."""
    base: str = ""
    teacher: Path | None = None
    schema: Schema = Schema()
    mirror: str | None = None
    device: Device = Device.AUTO
    bits: int = 0
    parts: int = 1
    """A BERT runs each batch in this many parts, to save memory."""

    @property
    def epochs(self) -> int:
        if isinstance(self.settings, BertSettings):
            return self.settings.epochs_for(self.corpus.characters)
        return self.settings.epochs if self.settings else 1

    @property
    def lacks_base(self) -> bool:
        """Whether it starts from a base model that is not on this computer."""
        return bool(self.settings) and not (self.teacher or find_base(self.base))

    def with_seed(self, output: Path, seed: int) -> "Training":
        return replace(
            self, output=output, settings=self.settings and replace(self.settings, seed=seed)
        )

    def __call__(self, progress: Progress) -> Card:
        if self.lacks_base:
            download_base(self.base, self.mirror, progress)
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
                parts=self.parts,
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
    """Mask the notes that a model's folder will quote, since it may be copied to other PCs."""
    return list(records_gate(records, CORPUS, progress).records(records))


def _rules_f1(records: Sequence[Record]) -> float:
    """The rules' score for these records' assertions. A model must equal it to replace them."""
    if not any(span.assertion for record in records for span in record.spans or ()):
        return 0
    ruled = Pipeline(None, [Assertions()]).read(map(without_assertions, records))
    pairs = [(gold.labelling, read.labelling) for gold, read in zip(records, ruled, strict=True)]
    return float(score_details(pairs, ["assertion"])["attributes"]["f1"])
