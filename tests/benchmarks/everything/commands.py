"""Times the commands, each in a new process, so with its start-up."""

import subprocess
import sys

from tests.benchmarks.archive import COMMAND
from tests.benchmarks.everything.timing import timed

WITHOUT_MASKER = "from tests.benchmarks.everything.timing import *; leave_out_the_masker(); "
FEW = 10
"""The number of notes that the masker's model reads."""


def time_commands(material):
    folder = material.folder
    gold, other = (
        material.written("gold.jsonl", material.gold),
        material.written("other.jsonl", material.other),
    )
    table, few = (
        material.table("all.csv", material.gold),
        material.table("few.csv", material.gold[:FEW]),
    )
    tenth = material.written("tenth.jsonl", material.gold[: material.count // 10])
    cells = material.codings(material.count // 10)
    project, packed = folder / "commands.bingli", folder / "quick.bingli-model"

    def run(name, *arguments, masks=False):
        program = WITHOUT_MASKER + COMMAND if masks else COMMAND
        with timed(name):
            done = subprocess.run(
                [sys.executable, "-c", program, *arguments],
                capture_output=True,
                text=True,
                check=False,
            )
        assert done.returncode == 0, done.stderr

    def to(name):
        return "-o", folder / name

    run("-h", "-h")
    run("extract to JSONL", "extract", table, *to("found.jsonl"), "--model", "dictionary")
    run("extract to a workbook", "extract", table, *to("found.xlsx"), "--model", "dictionary")
    run("assertions", "assertions", gold, *to("asserted.jsonl"), "--replace")
    run(
        "code, a tenth as many cells",
        "code",
        cells,
        *to("codes.jsonl"),
        "--dictionary",
        material.code_list,
    )
    run("train --kind quick, on a tenth", "train", tenth, *to("quick"), "--kind", "quick")
    run("evaluate", "evaluate", gold, other, "--json")
    run("evaluate with a report", "evaluate", gold, other, *to("errors.xlsx"), masks=True)
    run("agreement", "agreement", gold, other, "--json")
    run("agreement with a report", "agreement", gold, other, *to("agreement.xlsx"), masks=True)
    run("convert", "convert", gold, *to("converted.jsonl"))
    run(
        "deidentify",
        "deidentify",
        table,
        *to("masked.jsonl"),
        "--report",
        folder / "masked.xlsx",
        masks=True,
    )
    run(f"deidentify {FEW} notes, with the model", "deidentify", few, *to("few.jsonl"))
    run("import", "import", project, gold)
    run("import the same again", "import", project, gold)
    run(
        "import --deidentify", "import", folder / "masked.bingli", table, "--deidentify", masks=True
    )
    run("export --no-mask", "export", project, *to("plain.jsonl"), "--no-mask")
    run("export", "export", project, *to("exported.jsonl"), masks=True)
    run("pack", "pack", folder / "quick", "-o", packed)
    run("unpack", "unpack", packed, *to("unpacked"))
    run("doctor --no-self-test", "doctor", "--no-self-test")
