"""The LLM's variants and formats, at a size that two cores can train.

    BINGLI_REFERENCE_DATA=... python -m tests.benchmarks.llm_variants

Each learns for one epoch from the first records of yidu/train, and is scored on its last ones.
"""

import argparse
import json
import os
from pathlib import Path
from tempfile import TemporaryDirectory

import torch

from bingli.core.models.extractor import Device
from bingli.core.models.llm.folder import open_llm
from bingli.core.models.llm.settings import Format, Settings, Variant
from bingli.core.models.llm.trainer import Trainer
from bingli.core.models.llm.training import train
from bingli.core.models.training.corpus import divide
from bingli.core.runtime.progress import SILENT
from tests.support import read


@torch.no_grad()
def answer_loss(asker, records):
    """For each token of the right answers. At this size it is steadier than F1."""
    trainer = Trainer(asker._model, asker._tokens, asker._dialogue, None, SILENT)
    batches = trainer._batches(records, 0)
    everything = [example for batch in batches for example in batch]
    return round(sum(float(trainer._loss(batch, everything)) for batch in batches), 3)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--base", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--records", type=int, default=10)
    parser.add_argument("--scored", type=int, default=4)
    options = parser.parse_args()
    records = read(Path(os.environ["BINGLI_REFERENCE_DATA"], "corpora/yidu/train.jsonl"))
    corpus = divide(records[: options.records], records[-options.scored :])
    rivals = [
        (Variant.PPA, Format.SINGLE_STEP),
        *((variant, Format.STEPWISE) for variant in Variant),
    ]
    for variant, form in rivals:
        with TemporaryDirectory() as scratch:
            settings = Settings(variant, form, epochs=1)
            card = train(corpus, folder := Path(scratch, "model"), settings, base=options.base)
            loss = (
                answer_loss(open_llm(folder, card, Device.CPU), corpus.dev)
                if variant.learns
                else None
            )
        figures = {key: card.scores[key] for key in ("f1", "gold")}
        print(json.dumps({"variant": variant, "format": form, "loss": loss, **figures}), flush=True)


if __name__ == "__main__":
    main()
