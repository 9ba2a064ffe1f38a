"""Coding real diagnoses and operations, with and without confirmed codings.

    BINGLI_REFERENCE_DATA=... python -m tests.benchmarks.coding train|test [--learn 0 500 all]
    python -m tests.benchmarks.coding store

`store` times the review of a run of 20,000 notes, which all have one wording.
`train` scores the last 1,000 terms of train, and learns from those before them. Tune on it alone.
Each line runs in a process of its own, and its times are CPU time.
"""

import argparse
import json
import multiprocessing
import os
import time
from dataclasses import replace
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

import psutil

from bingli.annotation.records import Record
from bingli.annotation.schema import built_in
from bingli.annotation.spans import Span
from bingli.core.extraction.runner import Item
from bingli.core.runtime.batches import batched
from bingli.core.store.project import Project
from bingli.core.terminology.coding.code_list import CodeList
from bingli.core.terminology.coding.coder import Coder
from bingli.core.terminology.coding.earlier import read_earlier
from bingli.core.terminology.coding.lists import read_code_list
from bingli.core.terminology.coding.values import Confirmed, ListKind
from tests.code_lists import DIAGNOSES

HELD_OUT = 1000


def figures(codings, golds):
    """Names are compared, as in the shared tasks. "Best five" counts terms with one name."""
    both = list(zip(codings, golds, strict=True))
    pairs = [({match.term.name for match in coding.answers}, gold) for coding, gold in both]
    right = sum(len(said & gold) for said, gold in pairs)
    answers = sum(len(said) for said, _gold in pairs)
    f1 = 2 * right / (answers + sum(map(len, golds)))
    accuracy = mean(len(said & gold) / max(len(said), len(gold)) for said, gold in pairs)
    best_five = mean(
        gold <= {match.term.name for match in coding.candidates[:5]}
        for coding, gold in both
        if len(gold) == 1
    )
    sure = [m.term.name in gold for coding, gold in both for m in coding.answers if m.sure]
    return (
        f"F1 {100 * f1:.1f}, accuracy {100 * accuracy:.1f}, best five {100 * best_five:.1f}, "
        f"sure {len(sure)} of {answers} answers, of which right {100 * mean(sure or [0]):.1f}"
    )


def peak_megabytes():
    if os.name == "nt":
        return psutil.Process().memory_info().peak_wset / 2**20
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**10


def measure(folder, part, count):
    train = (folder / "train.jsonl").read_text(encoding="utf-8").splitlines()
    if part == "test":
        scored = (folder / "test.jsonl").read_text(encoding="utf-8").splitlines()
    else:
        train, scored = train[:-HELD_OUT], train[-HELD_OUT:]
    train = train if count == "all" else train[: int(count)]
    items = list(map(json.loads, scored))

    began = time.process_time()
    codes = CodeList(read_code_list(folder / "codes.tsv", print))
    loaded = time.process_time()
    with TemporaryDirectory() as temporary:
        earlier = Path(temporary, "earlier.jsonl")
        earlier.write_text("\n".join(train), encoding="utf-8")
        coder = Coder(codes, read_earlier(earlier, codes, lambda _warning: None) if train else ())
    learned = time.process_time()
    codings = [coder.code(item["text"]) for item in items]
    coded = time.process_time()
    print(
        f"{folder.name}, {len(train)} confirmed:",
        figures(codings, [set(item["names"]) for item in items]),
        f"\n    load {loaded - began:.1f} s, learn {learned - loaded:.1f} s,",
        f"code {len(items)} terms {coded - learned:.1f} s, {peak_megabytes():.0f} MB",
        flush=True,
    )


def measure_store(notes=20_000, per_note=10):
    kind = ListKind.DIAGNOSES
    with (
        TemporaryDirectory() as folder,
        Project.create(Path(folder, "a.bingli"), built_in("cemr")) as project,
    ):
        project.codings.load(kind, "list", {}, DIAGNOSES)
        spans = tuple(Span(at, at + 5, "Dis") for at in range(0, 5 * per_note, 5))
        records = [
            Record("卵巢Ca伴" + "".join(f"病{(n * k) % 9973:04}" for k in range(1, 80)), id=str(n))
            for n in range(notes)
        ]
        what = project.import_records(records, "notes", for_extraction=True)
        run = project.start_run("model", what, {})
        for some in batched(zip(what.record_ids, records, strict=True), 200):
            items = [Item(id_, replace(each, spans=spans, model="model")) for id_, each in some]
            project.add_predictions(run, items)
        began = time.process_time()
        wordings = project.codings.wordings(run, kind)
        listed = time.process_time()
        project.codings.confirm(kind, Confirmed(wordings[0].text, DIAGNOSES[:1]))
        print(
            f"list {len(wordings):,} wordings {listed - began:.2f} s,",
            f"confirm one with {wordings[0].count:,} mentions {time.process_time() - listed:.2f} s",
        )


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("part", choices=["train", "test", "store"])
    parser.add_argument("--learn", nargs="+", default=["0", "500", "all"])
    parser.add_argument("--corpora", nargs="+", default=["operations", "diagnoses"])
    given = parser.parse_args()
    if given.part == "store":
        measure_store()
        return
    for corpus in given.corpora:
        folder = Path(os.environ["BINGLI_REFERENCE_DATA"], "corpora", corpus)
        for count in given.learn:
            context = multiprocessing.get_context("spawn")
            process = context.Process(target=measure, args=(folder, given.part, count))
            process.start()
            process.join()


if __name__ == "__main__":
    main()
