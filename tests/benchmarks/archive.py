"""A whole archive, from a csv to a study's workbook: python -m tests.benchmarks.archive 8000

The records are the model-written notes with other terms and numbers, so that all of them differ.
It drives the window or, with --command, runs `bingli extract`. It needs Linux.
"""

import os
import re
import sys
from argparse import ArgumentParser
from collections import defaultdict
from itertools import chain, cycle
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from bingli.core.recipes.making import detailed_notes, substituted, written_notes
from tests.benchmarks.measure import measure
from tests.support import write_csv

# A child process imports the main module again. With -c there is none, so it loads no Qt.
WINDOW = "from tests.benchmarks.archive_window import main; main()"
COMMAND = "from bingli.gui.main import main; main()"
MEAN_LENGTH = 420
"""That of real notes, in Yidu-S4K. The model-written ones are shorter, so some are joined."""
# The last digit of a year, or of a number that is no month or day.
LAST_DIGIT = re.compile(r"(?<=20[012])\d|(?<![-/.\d年月])\d(?![\d/月-])|(?<=\d)\d(?![-/.\d月日])")


def different_notes(count):
    """About half of a note's terms change. Tests stay, so that they still fit their values."""
    random, notes = Random(0), [*written_notes(), *detailed_notes()]
    random.shuffle(notes)
    terms = defaultdict(list)
    for note in notes:
        for span in note.spans:
            terms[span.type].append(note.mention(span))

    def other_term(mention, kind):
        return random.choice(terms[kind]) if kind != "Test" and random.random() < 0.5 else mention

    seen, unused, written = set(), cycle(notes), 0
    while len(seen) < count:
        parts = [substituted(next(unused), other_term).text]
        while written + sum(map(len, parts)) < len(seen) * MEAN_LENGTH + MEAN_LENGTH // 2:
            parts.append(substituted(next(unused), other_term).text)
        text = LAST_DIGIT.sub(lambda _digit: random.choice("123456789"), "\n".join(parts))
        if hash(text) not in seen:
            seen.add(hash(text))
            written += len(text)
            yield text


def write_archive(path, count):
    """Each patient has two notes."""
    notes = list(different_notes(count))
    rows = ([f"{n + 1:07}", f"P{n // 2}", "内科", text] for n, text in enumerate(notes))
    write_csv(path, chain([["住院号", "病案号", "科室", "现病史"]], rows))
    print(f"{count} records of {sum(map(len, notes)) // count} characters", flush=True)


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("count", type=int)
    parser.add_argument("--model", default="dictionary", help="dictionary, starter or a folder")
    parser.add_argument("--command", action="store_true", help="time the command, not the window")
    parser.add_argument("--save", type=Path, help="only write the archive, to this csv file")
    given = parser.parse_args()
    if given.save:
        write_archive(given.save, given.count)
        return
    with TemporaryDirectory() as scratch:
        source, output = Path(scratch, "archive.csv"), Path(scratch, "out.xlsx")
        write_archive(source, given.count)
        arguments = [WINDOW, source, output, given.model]
        if given.command:
            arguments = [COMMAND, "extract", source, "-o", output, "--model", given.model]
        measure([sys.executable, "-c", *arguments], env=os.environ | {"BINGLI_HOME": scratch})
        print(output.stat().st_size // 2**20, "MB of xlsx")


if __name__ == "__main__":
    main()
