"""Trains an adapted LLM on a corpus, and writes its folder."""

import json
import secrets
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save_file

from bingli.annotation.language import _
from bingli.annotation.records import Record
from bingli.annotation.schema import Schema, model_schema
from bingli.annotation.scoring import score
from bingli.core.models.common.devices import choose_device, explaining_memory
from bingli.core.models.extractor import Device
from bingli.core.models.folders.bases import find_base
from bingli.core.models.folders.card import EXAMPLES, Card, text_hashes
from bingli.core.models.folders.download import download_base
from bingli.core.models.folders.writer import ModelFolderWriter
from bingli.core.models.llm.adapters import similarities
from bingli.core.models.llm.base import Base, out_of_memory
from bingli.core.models.llm.dialogue import Dialogue, sentences, type_words
from bingli.core.models.llm.extractor import LlmExtractor
from bingli.core.models.llm.folder import WEIGHTS
from bingli.core.models.llm.settings import DEFAULT_BASE, Settings, Variant
from bingli.core.models.llm.trainer import Trainer, usual_rate
from bingli.core.models.training.corpus import Corpus
from bingli.core.models.training.fitting import Position, trainable
from bingli.core.runtime.heap import keep_freed_memory
from bingli.core.runtime.progress import SILENT, Progress

SHOWN_EXAMPLES = 4
EXAMPLE_RECORDS = 200


@explaining_memory(out_of_memory)
def train(
    corpus: Corpus,
    output: Path,
    settings: Settings,
    *,
    schema: Schema = Schema(),
    base: str = DEFAULT_BASE,
    mirror: str | None = None,
    device: Device = Device.AUTO,
    bits: int = 0,
    progress: Progress = SILENT,
    mask: Callable[[Sequence[Record]], Sequence[Record]] = list,
) -> Card:
    """Train a model into `output`. The same call again resumes an interrupted run.

    The in-context variant stores some sentences, and their records go through `mask` first.
    """
    where, variant = choose_device(device), Variant(settings.variant)
    with ModelFolderWriter(output) as writer:
        progress.step(_("Loading the base model"))
        base_model = Base(base, find_base(base) or download_base(base, mirror))
        torch.manual_seed(settings.seed)
        tokens = base_model.tokens()
        fit = base_model.fit(settings, where, bits, training=variant.learns)
        model = base_model.load(settings, where, fit, training=variant.learns)
        rate = settings.learning_rate or usual_rate(model)
        settings = replace(settings, nested=corpus.nests, learning_rate=rate)
        quotable = mask(corpus.train[:EXAMPLE_RECORDS]) if variant is Variant.IN_CONTEXT else []
        examples = _examples(quotable, corpus, settings)
        dialogue = Dialogue(type_words(model_schema(schema, corpus.types)), settings, examples)
        extractor = LlmExtractor(model, tokens, dialogue, batch_characters=fit.batch_characters)

        def dev_scores() -> dict[str, Any]:
            model.eval()
            texts = (record.text for record in corpus.dev)
            found = progress.each(
                _("Scoring the dev records"), extractor.extract(texts), len(corpus.dev)
            )
            scores = score(zip((record.spans or () for record in corpus.dev), found, strict=True))
            for remark in extractor.remarks():
                progress.note(remark)
            return scores

        if variant.learns:
            checkpoint = writer.checkpoint(corpus.digest(dialogue, base_model.fingerprint()))
            trainer = Trainer(model, tokens, dialogue, checkpoint, progress)
            keep_freed_memory()
            trainer.fit(corpus.train, dev_scores if corpus.dev else None, fit.parts)
            at = trainer.position
        else:
            at = Position(best_scores=dev_scores() if corpus.dev else {})

        progress.step(_("Saving the model"))
        with writer.building() as folder:
            if variant.learns:
                save_file(trainable(model), folder / WEIGHTS)
            if examples:
                shown = [
                    [e.text, [[s.start, s.end, s.type] for s in e.spans or ()]] for e in examples
                ]
                (folder / EXAMPLES).write_text(json.dumps(shown), encoding="utf-8")
        salt = secrets.token_hex(16)
        return writer.publish(
            Card(
                kind="llm",
                name=writer.name,
                created=datetime.now(UTC).isoformat(timespec="seconds"),
                base=Path(base).resolve().name if Path(base).is_dir() else base,
                types=list(dialogue.words),
                settings=asdict(settings),
                training={
                    "records": len(corpus.train) if variant.learns else 0,
                    "entities": corpus.entities if variant.learns else 0,
                    "roles": corpus.roles,
                    "device": where.type,
                    "bits": fit.bits,
                    "seconds": round(at.seconds),
                    "dev_f1": at.dev_f1,
                    "best_epoch": at.best_epoch,
                    "words": dict(dialogue.words),
                    "base_folder": str(base_model.folder.absolute()),
                    "base_fingerprint": base_model.fingerprint(),
                    "similarities": similarities(model),
                },
                scores=at.best_scores,
                salt=salt,
                learned=sorted(set(text_hashes(salt, (record.text for record in corpus.train)))),
            )
        )


def _examples(records: Sequence[Record], corpus: Corpus, settings: Settings) -> list[Record]:
    """Choose a few sentences that together show as many types as possible."""
    pool = [s for record in records for s in sentences(record, settings.piece_length)]
    chosen: list[Record] = []
    unseen = set(corpus.types)
    while pool and len(chosen) < SHOWN_EXAMPLES:
        best = max(pool, key=lambda each: len({span.type for span in each.spans or ()} & unseen))
        pool.remove(best)
        chosen.append(best)
        unseen = unseen - {span.type for span in best.spans or ()} or set(corpus.types)
    return chosen
