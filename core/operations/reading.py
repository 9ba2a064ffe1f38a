"""Reading the input files of a command."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bingli.annotation.formats.inputs import Inputs
from bingli.annotation.language import _
from bingli.annotation.records import Record
from bingli.core.runtime.progress import Progress
from bingli.core.runtime.spool import Spool


def files_read(inputs: Inputs) -> list[Path]:
    """The files that gave at least one record. No output may overwrite them."""
    return [Path(report.path) for report in inputs.reports if report.read]


@contextmanager
def read_inputs(inputs: Inputs, progress: Progress) -> Iterator[Spool[Record]]:
    """Parse everything first, so that a fault in the last row stops the work before it starts."""
    with Spool[Record]() as records:
        records.extend(progress.each(_("Checking the files"), inputs))
        yield records
