"""What all commands share: the input options, the language, and the reporting of errors."""

import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial, wraps
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Argument, Option

from bingli.annotation.formats.collecting import assertion_mapping
from bingli.annotation.formats.inputs import Inputs
from bingli.annotation.formats.options import Options
from bingli.annotation.formats.outputs import FORMATS
from bingli.annotation.language import Language, use_language
from bingli.annotation.problems import explain
from bingli.annotation.records import DateOrder
from bingli.core.cli.console import ConsoleProgress
from bingli.core.models.extractor import Device
from bingli.core.operations.install_torch import fetching_torch
from bingli.core.runtime.progress import Progress
from bingli.core.runtime.scratch import private_temporary_files
from bingli.core.study.study import Sheet

InputPaths = Annotated[
    list[Path], Argument(metavar="INPUT...", help="Files or folders.", readable=False)
]
Output = Annotated[Path, Option("--output", "-o", help="Where to write.", readable=False)]
FormatOption = Annotated[
    str | None, Option(help=f"{', '.join(FORMATS)}. By default, the output's name decides.")
]
DeviceOption = Annotated[Device, Option(help="auto uses the GPU when there is one.")]
BitsOption = Annotated[
    Literal["4", "8", "16"] | None,
    Option(help="The precision of an LLM's base model. By default, the most bits that fit."),
]
SheetsOption = Annotated[
    list[Sheet] | None, Option(case_sensitive=False, help="Only this sheet. Repeatable.")
]
ShortNamesOption = Annotated[bool, Option("--short-names", help="Column names for SPSS and R.")]
IdentifyingColumnsOption = Annotated[
    bool,
    Option("--identifying-columns", help="Keep names, identity cards, telephones and addresses."),
]


@dataclass(frozen=True)
class Session:
    """Holds the input options and the progress display of one run of a command.

    Every command takes one as its first argument.
    """

    options: Options
    progress: Progress

    def read(self, paths: Iterable[Path]) -> Inputs:
        return Inputs(paths, self.options, self.progress.note)


def _input_options(
    encoding: Annotated[
        str | None, Option(help="The files' encoding, such as gb18030. Detected if left out.")
    ] = None,
    header_row: Annotated[
        int | None, Option(min=0, help="The header's row, counted from 1; 0 if there is none.")
    ] = None,
    text_column: Annotated[list[str] | None, Option(help="A column of notes. Repeatable.")] = None,
    id_column: Annotated[str | None, Option(help="The column of visit numbers.")] = None,
    patient_column: Annotated[str | None, Option(help="The column of patient numbers.")] = None,
    date_column: Annotated[str | None, Option(help="The column of dates.")] = None,
    date_order: Annotated[
        DateOrder | None, Option(help="How to read dates such as 3/5/2024. Detected if left out.")
    ] = None,
    assertion: Annotated[
        list[str] | None,
        Option(help="What another tool's assertion value means, as in negated=absent. Repeatable."),
    ] = None,
) -> Options:
    options = Options(
        encoding,
        header_row,
        text_column or (),
        assertions=assertion_mapping(assertion or ()),
        date_order=date_order,
    )
    return options.with_roles((id_column, patient_column, date_column))


def _language_option(
    lang: Annotated[Language | None, Option(help="The language of workbooks and messages.")] = None,
) -> None:
    if lang:
        use_language(lang)


def _parameters(function: Callable[..., object]) -> list[inspect.Parameter]:
    return list(inspect.signature(function).parameters.values())


def command(function: Callable[..., None], *, reads: bool = True) -> Callable[..., None]:
    """Give a command the shared options and a `Session`. On an error, print it and exit with 1."""
    shared = _parameters(_input_options) if reads else []

    @wraps(function)
    def run(lang: Language | None, **given: Any) -> None:
        _language_option(lang)
        options = _input_options(**{option.name: given.pop(option.name) for option in shared})
        try:
            with private_temporary_files(), ConsoleProgress() as progress:
                fetching_torch(partial(function, Session(options, progress), **given), progress)
        except Exception as error:
            typer.echo(explain(error), err=True)
            raise typer.Exit(1) from error

    parameters = [*_parameters(function)[1:], *shared, *_parameters(_language_option)]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run
