"""The command that installs torch."""

from typing import Annotated

from typer import Option

from bingli.core.cli.options import Session
from bingli.core.operations.install_torch import install_torch


def install(
    session: Session,
    cpu: Annotated[bool, Option("--cpu", help="Ignore an NVIDIA card.")] = False,
) -> None:
    """Install what training needs, with the build of torch for this computer's NVIDIA card."""
    install_torch(session.progress, use_gpu=not cpu)
