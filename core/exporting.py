"""Writing records to a file, in whichever format."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from bingli.annotation.formats.file import Account
from bingli.annotation.formats.outputs import WRITERS
from bingli.annotation.language import _
from bingli.annotation.problems import Problem, writing
from bingli.annotation.records import Record
from bingli.annotation.schema import Schema
from bingli.core.clinical.table import Study
from bingli.core.files import replacing
from bingli.core.progress import SILENT, Progress

FORMATS = ("xlsx", *WRITERS)


def format_of(path: Path, chosen: str | None = None) -> str:
    suffix = path.suffix.lower().removeprefix(".")
    name = (chosen or suffix).lower()
    if suffix == "bingli":
        raise Problem(_("Cannot write {path}: that is the name of a project.", path=path))
    if name not in FORMATS or (suffix in FORMATS and suffix != name):
        raise Problem(
            _(
                "Cannot write {path} as “{name}”. The format, and the name's ending, can be: "
                "{formats}",
                path=path,
                name=name,
                formats=", ".join(FORMATS),
            )
        )
    return name


def refuse_overwriting(path: Path, inputs: Iterable[Path]) -> None:
    with writing(path):
        if path.exists() and any(each.exists() and each.samefile(path) for each in inputs):
            raise Problem(_("Cannot write {path}: it is one of the inputs.", path=path))


def export(
    records: Iterable[Record],
    path: Path,
    to: str | None = None,
    *,
    schema: Schema = Schema(),
    accounts: Callable[[], Sequence[Account]] = tuple,
    study: Study | None = None,
    progress: Progress = SILENT,
) -> None:
    """If it fails or is cancelled, whatever was at `path` is still there.

    With a `study`, a workbook has the findings table and the measurements too.
    """
    name = format_of(path, to)
    with replacing(path) as file:
        if name == "xlsx":
            from bingli.core.reports.results import write_results

            write_results(file, records, schema, accounts, study, progress)
        else:
            file.writelines(line.encode() for line in WRITERS[name](records, progress.note))
            if not file.tell():
                raise Problem(_("There are no labelled records to write to {path}.", path=path))
