"""The command that checks this computer."""

from typing import Annotated

import typer
from typer import Option

from bingli.annotation.problems import Problem
from bingli.core.cli.options import DeviceOption, Session
from bingli.core.models.extractor import Device


def doctor(
    session: Session,
    device: DeviceOption = Device.AUTO,
    self_test: Annotated[bool, Option(help="Train and run a tiny BERT and LLM.")] = True,
) -> None:
    """Report the versions, the GPU and what fits in memory, and test them."""
    from bingli.core.operations.doctor import examine

    report = examine(device, session.progress, with_self_test=self_test)
    typer.echo(str(report))
    if not report.passed:
        raise Problem(report.verdict)
