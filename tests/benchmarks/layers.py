"""The four ways of combining layers, and the two flat heads, at a size that two cores can train.

    BINGLI_REFERENCE_DATA=... python -m tests.benchmarks.layers

Each has four layers, learns from the first records of yidu/train, and is scored on its
last 100.
"""

import argparse
import json
import os
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from bingli.core.models.bert.settings import Combine, Head, Settings
from bingli.core.models.bert.training import train
from bingli.core.models.training.corpus import divide
from tests.support import read


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=80)
    parser.add_argument("--epochs", type=int, default=2)
    parser.add_argument("--depth", type=int, default=4)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1])
    options = parser.parse_args()
    records = read(Path(os.environ["BINGLI_REFERENCE_DATA"], "corpora/yidu/train.jsonl"))
    corpus = divide(records[: options.records], records[-100:])
    size = Settings(
        depth=options.depth,
        epochs=options.epochs,
        learning_rate=2e-4,
        layer_decay=0.9,
        swap_mentions=0.3,
    )
    rivals = [(Combine.ATTENTION, Head.TAGS), *((combine, Head.CRF) for combine in Combine)]
    for seed in options.seeds:
        for combine, head in rivals:
            settings = replace(size, combine=combine, head=head, seed=seed)
            with TemporaryDirectory() as scratch:
                card = train(corpus, Path(scratch, "model"), settings)
            figures = {"f1": card.scores["f1"], "seconds": card.training["seconds"]}
            names = {"combine": combine, "head": head, "seed": seed}
            print(json.dumps(names | figures), flush=True)


if __name__ == "__main__":
    main()
