"""How right the ready-made variables are: python -m tests.benchmarks.study train|test

The notes are Yidu-S4K's, under BINGLI_REFERENCE_DATA, and their labels are model-labelled. Each
note is one patient. A yes/no cell should have a value when its label is 1, 2 or 0. For `test` it
prints only totals, so that nobody tunes on it.
"""

import argparse
import json
import os
import pickle
from collections import Counter
from dataclasses import replace
from pathlib import Path

from bingli.annotation.records import Record
from bingli.core.extraction.pipeline import Pipeline
from bingli.core.models.loading import load_extractor, model_named
from bingli.core.study.cells import value_text
from bingli.core.study.evidence import cell_evidence
from bingli.core.study.index import ResultIndex
from bingli.core.study.ready_made import ready_made
from bingli.core.study.study import Study
from bingli.core.study.table import StudyTable
from bingli.core.study.validation import share
from tests.support import read

NAMES = (
    *("T分期", "N分期", "M分期", "分期类型", "阳性淋巴结数", "送检淋巴结数", "分化程度"),
    *("HER2", "Ki-67", "首次手术日期", "首次CEA", "恶性肿瘤", "胃癌", "结直肠癌"),
    *("淋巴结转移", "肝转移", "奥沙利铂", "化疗", "腹痛", "发热"),
)


def labelled_notes(part):
    path = Path(__file__).with_name("labels") / f"study-{part}.json"
    labels = json.loads(path.read_text(encoding="utf-8"))["notes"]
    folder = Path(os.environ["BINGLI_REFERENCE_DATA"], "corpora", "yidu")
    files = ["train", "dev"] if part == "train" else [part]
    notes = [note for name in files for note in read(folder / f"{name}.jsonl")]
    return [(int(line), notes[int(line)].text, each) for line, each in labels.items()]


def entities(texts, model, cache):
    """The model's spans. With a `cache`, it runs only once while the rules are being changed."""
    if cache and cache.exists():
        return pickle.loads(cache.read_bytes())
    records = Pipeline(load_extractor(model_named(model)), []).read(map(Record, texts))
    if cache:
        cache.write_bytes(pickle.dumps(records))
    return records


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("part", choices=["train", "test"])
    parser.add_argument("--model", default="starter")
    parser.add_argument("--cache", type=Path, help="A file for the model's entities.")
    parser.add_argument("--errors", action="store_true", help="Show each wrong cell of train.")
    given = parser.parse_args()
    notes = labelled_notes(given.part)
    found = entities([text for _line, text, _labels in notes], given.model, given.cache)
    index = ResultIndex()
    for number, record in enumerate(Pipeline(None).read(found)):
        index.add(number, replace(record, id=str(number)))
    table = StudyTable(index, Study(tuple(ready_made()[name] for name in NAMES)))

    totals, flags = Counter(), Counter()
    print(f"{'':8}\tvalues\tright\tchecked\textra\tflagged")
    for name in NAMES:
        counts, empty = Counter(), value_text(table.columns[name].empty.value)
        for row, (line, _text, labels) in enumerate(notes):
            cell, wanted = table.cell(row, name), value_text(labels["variables"].get(name)) or empty
            is_right = value_text(cell.value) == wanted
            counts.update(
                cells=1,
                values=wanted != empty,
                right=wanted != empty and is_right,
                checked=wanted != empty and (is_right or bool(cell.flags)),
                extra=wanted == empty and not is_right,
                extra_flagged=wanted == empty and not is_right and bool(cell.flags),
                flagged=bool(cell.flags),
            )
            flags.update((flag, is_right) for flag in cell.flags[:1])
            if given.errors and given.part == "train" and not is_right:
                print(
                    f"  line {line}: {name} is {value_text(cell.value)}, not {wanted}", *cell.flags
                )
                for each in cell_evidence(table, row, name)[:4]:
                    before, words, after = each.quote
                    print(f"      {each.heading}: {before[-22:]}[{words}]{after[:14]}")
        columns = ("values", "right", "checked", "extra", "flagged")
        print(f"{name:8}", *(counts[column] for column in columns), sep="\t")
        totals += counts
    print("Cells that should have a value, right:", share(totals["right"], totals["values"]))
    print("The same, once flagged cells are checked:", share(totals["checked"], totals["values"]))
    print("Flagged:", share(totals["flagged"], totals["cells"]))
    print(f"Values in cells that should be empty: {totals['extra']}", end=", ")
    print(f"of which {totals['extra_flagged']} are flagged")
    for flag in dict.fromkeys(flag for flag, _right in flags):
        print(f"  {flag}: {flags[flag, False]} wrong of {flags[flag, False] + flags[flag, True]}")


if __name__ == "__main__":
    main()
