"""Writing records to a file, in whichever format."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from bingli.annotation.formats import brat
from bingli.annotation.formats.file import Account
from bingli.annotation.formats.outputs import FORMATS
from bingli.annotation.language import _
from bingli.annotation.problems import Problem, writing
from bingli.annotation.records import Record
from bingli.annotation.schema import Schema
from bingli.core.runtime.files import new_folder, replacing
from bingli.core.runtime.progress import SILENT, Progress
from bingli.core.study.table import Study


def format_of(path: Path, chosen: str | None = None) -> str:
    suffix = path.suffix.lower().removeprefix(".")
    name = (chosen or suffix).lower()
    if suffix.startswith("bingli"):
        raise Problem(_("Cannot write {path}: that is the name of a project.", path=path))
    if name not in FORMATS or (suffix in FORMATS and _family(suffix) != _family(name)):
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


def _family(name: str) -> str:
    suffix = FORMATS[name].suffix
    return "tags" if suffix in (".bio", ".bmes", ".bioes") else suffix[:5]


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
    chosen = FORMATS[name]
    records = chosen.watching(records, progress.note)
    if name == "brat":
        with new_folder(path) as folder:
            for each, content in brat.files(records, progress.note):
                (folder / each).write_bytes(content.encode())
        return
    with replacing(path) as file:
        if chosen.lines:
            file.writelines(line.encode() for line in chosen.lines(records, progress.note))
            if not file.tell():
                raise Problem(_("There are no labelled records to write to {path}.", path=path))
        else:
            from bingli.core.reports.results import write_results

            write_results(file, records, schema, accounts, study, progress)
