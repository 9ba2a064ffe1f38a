"""How many identifiers are masked whole, and how many entities a mask touches.

    BINGLI_REFERENCE_DATA=... python -m tests.benchmarks.privacy tuning|test|speed [--errors]

The identifiers are model-written. The entities are those of yidu/dev, or for test yidu/test.
`speed` times the search for other notes' identifiers, without the model, in up to 80,000 records.
"""

import argparse
import os
import time
import tomllib
from collections import Counter
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

from bingli.annotation.markup import marked
from bingli.core.privacy.finding import Finder
from bingli.core.study.validation import share
from tests.support import identifiers, read


def covered(spans):
    return {at for span in spans for at in range(span.start, span.end)}


def time_the_search():
    path = Path(__file__).with_name("identifiers") / "tuning.toml"
    notes = [
        marked(n["text"]).text for n in tomllib.loads(path.read_text(encoding="utf-8"))["note"]
    ]
    for count in (20_000, 80_000):
        start, finder = time.process_time(), Finder()
        texts = list(islice(cycle(notes), count))
        for number, text in enumerate(texts):
            finder.learn_cell(f"ZY{number:07}", "number")
            finder.learn_cell(
                "王" + chr(0x4E00 + number % 999) + chr(0x5E00 + number // 999), "name"
            )
            finder.learn_text(text, with_model=False)
        for text in texts:
            finder.find(text, with_model=False)
        seconds = time.process_time() - start
        print(f"{count} records, {sum(map(len, texts))} characters: {seconds:.0f} s of CPU")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["tuning", "test", "speed"])
    parser.add_argument("--errors", action="store_true")
    options = parser.parse_args()
    if options.part == "speed":
        time_the_search()
        return

    def show(what, record, span):
        if options.errors:
            before, after = record.text[: span.start][-10:], record.text[span.end :][:8]
            print(what, span.type, repr(f"{before}【{record.mention(span)}】{after}"))

    path = Path(__file__).with_name("identifiers") / f"{options.part}.toml"
    hidden, written, others = Counter(), Counter(), 0
    for note in tomllib.loads(path.read_text(encoding="utf-8"))["note"]:
        record = replace(marked(note["text"]), meta=note.get("columns", {}))
        found = identifiers(record)
        for span in record.spans:
            written[span.type] += 1
            if covered([span]) <= covered(found):
                hidden[span.type] += 1
            else:
                show("missed", record, span)
        for span in found:
            if covered(record.spans).isdisjoint(covered([span])):
                others += 1
                show("masked", record, span)
    print("masked whole:", share(hidden.total(), written.total()))
    print({kind: f"{hidden[kind]}/{total}" for kind, total in written.items()})
    print("masks on no identifier:", others)

    corpus = "test" if options.part == "test" else "dev"
    damaged = total = 0
    for record in read(Path(os.environ["BINGLI_REFERENCE_DATA"], f"corpora/yidu/{corpus}.jsonl")):
        found = identifiers(record)
        total += len(record.spans)
        damaged += sum(any(map(span.overlap, found)) for span in record.spans)
        for span in found:
            show("real", record, span)
    print("entities damaged:", share(damaged, total))


if __name__ == "__main__":
    main()
