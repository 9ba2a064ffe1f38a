"""Times every command and every button that does real work, on inputs of one size.

    BINGLI_REFERENCE_DATA=... python -m tests.benchmarks.everything 2000 [PART...]

Run it at two sizes, and compare: a step that grows faster than its input is a fault. The networks
are left out, since `bert.py` and `llm.py` time them. So the dictionary extracts, and the masker's
model finds nothing, except in the one step that names it. It needs Linux.
"""

import gc
import os
from argparse import ArgumentParser
from pathlib import Path
from tempfile import TemporaryDirectory

from bingli.annotation.language import Language, use_language
from bingli.core.runtime.workers import GC_THRESHOLD
from tests.benchmarks.everything import commands, corpus_pages, formats, study_pages
from tests.benchmarks.everything.material import Material
from tests.benchmarks.everything.timing import leave_out_the_masker

PARTS = {
    "commands": commands.time_commands,
    "formats": formats.time_formats,
    "long": formats.time_one_long_record,
    "labelling": corpus_pages.time_labelling,
    "team": corpus_pages.time_a_team,
    "models": corpus_pages.time_models,
    "study": study_pages.time_a_study,
}


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("count", type=int, help="the number of records, from 100")
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; the default is all")
    given = parser.parse_args()
    gc.set_threshold(GC_THRESHOLD)
    use_language(Language.EN)
    leave_out_the_masker()
    with TemporaryDirectory() as scratch:
        os.environ["BINGLI_HOME"] = scratch
        material = Material(given.count, Path(scratch))
        print("step\tseconds of CPU\tlongest pause")
        for name in given.parts or PARTS:
            print(f"# {name}", flush=True)
            PARTS[name](material)


if __name__ == "__main__":
    main()
