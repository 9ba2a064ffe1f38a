"""Every table of the Errors page for 100,000 gold spans: python -m tests.benchmarks.scoring"""

import time
from dataclasses import replace
from random import Random

from bingli.annotation.records import Record
from bingli.annotation.schema import built_in
from bingli.annotation.spans import Span
from bingli.core.analysis.cases import Pair
from bingli.core.analysis.errors import Analysis


def main():
    random, schema, pairs = Random(1), built_in("cemr"), []
    for number in range(4000):
        gold = [Span(at, at + 4, random.choice(schema.names)) for at in range(0, 400, 16)]
        said = [replace(span, end=span.end + (random.random() < 0.2)) for span in gold[1:]]
        pairs.append(
            Pair(number, *(Record(f"{number:0420}", tuple(spans)) for spans in (gold, said)))
        )
    began = time.perf_counter()
    analysis = Analysis(pairs, schema)
    f1 = analysis.scores()[0].rows[-1][5]
    for sheet in (
        analysis.kinds,
        analysis.confusion,
        analysis.strings,
        analysis.slicings()["Length"],
    ):
        sheet()
    print(f"F1 {f1}, in {time.perf_counter() - began:.1f} s")


if __name__ == "__main__":
    main()
