"""The quick learner: the edits that its suggestions leave, and whether its order of records helps.

BINGLI_REFERENCE_DATA=... python -m tests.benchmarks.quick dev|test [--order]
"""

import argparse
import json
import os
import runpy
import time
from pathlib import Path
from random import Random

from bingli.core.models.quick.learner import Quick, fit
from bingli.core.models.quick.refit import Hints, Refit, most_useful
from bingli.core.models.training.corpus import Corpus
from bingli.core.operations.suggest import POOL
from bingli.core.runtime.child import in_child
from bingli.core.runtime.progress import SILENT
from tests.support import read


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["dev", "test"])
    parser.add_argument("--order", action="store_true", help="most useful next, against random")
    options = parser.parse_args()
    reference = Path(os.environ["BINGLI_REFERENCE_DATA"])
    score = runpy.run_path(str(reference / "score.py"))["score"]
    train, judged = (
        read(reference / f"corpora/yidu/{name}.jsonl") for name in ("train", options.part)
    )
    hints = Hints({})

    def learner(records):
        types = Corpus(records, []).types
        return Quick(fit(records, types, hints), types, hints)

    def report(model, records, **about):
        def rows(found):
            pairs = zip(judged, found, strict=True)
            return [(r.text, {(s.start, s.end, s.type) for s in spans}) for r, spans in pairs]

        figures = score(rows(r.spans for r in judged), rows(model.extract(r.text for r in judged)))
        size = {"records": len(records), "characters": Corpus(records, []).characters}
        print(json.dumps(about | size | figures), flush=True)

    if not options.order:
        for count in (50, 200):
            list(hints.extract(record.text for record in train[:count]))
            began = time.perf_counter()
            fitted = in_child(Refit(train[:count], hints.known), SILENT)
            seconds = round(time.perf_counter() - began, 1)
            report(Quick(fitted.weights, fitted.types, hints), train[:count], refit_seconds=seconds)
        return
    for seed in (1, 2, 3):
        pool = Random(seed).sample(train[: 2 * POOL], POOL)
        report(learner(pool[:50]), pool[:50], order="random", seed=seed)
        chosen = list(range(10))
        while len(chosen) < 50:
            waiting = {at: record.text for at, record in enumerate(pool) if at not in chosen}
            chosen += most_useful(learner([pool[at] for at in chosen]), waiting)[:10]
        records = [pool[at] for at in chosen]
        report(learner(records), records, order="most useful", seed=seed)


if __name__ == "__main__":
    main()
