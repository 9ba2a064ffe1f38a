"""How many identifiers are masked whole, and how many entities a mask touches.

    BINGLI_REFERENCE_DATA=... python -m tests.benchmarks.privacy tuning|test [--errors]

The identifiers are model-written. The entities are those of yidu/dev, or for test yidu/test.
"""

import argparse
import os
import tomllib
from collections import Counter
from dataclasses import replace
from pathlib import Path

from bingli.annotation.markup import marked
from bingli.core.study.validation import share
from tests.support import identifiers, read


def covered(spans):
    return {at for span in spans for at in range(span.start, span.end)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["tuning", "test"])
    parser.add_argument("--errors", action="store_true")
    options = parser.parse_args()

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
