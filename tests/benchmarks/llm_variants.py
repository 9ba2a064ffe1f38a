"""The LLM's variants and formats, at a size that two cores can train.

    BINGLI_REFERENCE_DATA=... python -m tests.benchmarks.llm_variants

Each learns for one epoch from the first records of yidu/train, and is scored on its last ones.
"""

import argparse
import json
import os
from pathlib import Path
from tempfile import TemporaryDirectory

from bingli.core.models.corpus import divide
from bingli.core.models.llm.settings import Format, Settings, Variant
from bingli.core.models.llm.training import train
from tests.support import read


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--base", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--records", type=int, default=20)
    parser.add_argument("--scored", type=int, default=10)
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
            card = train(corpus, Path(scratch, "model"), settings, base=options.base)
        figures = {key: card.scores[key] for key in ("f1", "gold")}
        print(json.dumps({"variant": variant, "format": form, **figures}), flush=True)


if __name__ == "__main__":
    main()
