"""The commands that make and move models."""

from dataclasses import replace
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from bingli.annotation.language import _
from bingli.annotation.problems import Problem
from bingli.core.cli.options import DeviceOption, InputPaths, Output, Session
from bingli.core.models import packing
from bingli.core.models.bert.settings import DEFAULT_BASE, PRESETS, Combine, Head, Preset
from bingli.core.models.corpus import divide
from bingli.core.models.extractor import Device


class Kind(StrEnum):
    BERT = "bert"


def train(
    session: Session,
    inputs: InputPaths,
    output: Output,
    dev: Annotated[Path | None, Option(help="Else a tenth of the patients are held back.")] = None,
    kind: Kind = Kind.BERT,
    base: Annotated[
        str, Option(help="A folder, or a name on the Hugging Face hub.")
    ] = DEFAULT_BASE,
    mirror: Annotated[str | None, Option(help="A mirror of the hub, as a URL.")] = None,
    device: DeviceOption = Device.AUTO,
    preset: Annotated[
        Preset, Option(help="The settings that other options change.")
    ] = Preset.DEFAULT,
    teacher: Annotated[Path | None, Option(help="A trained model to distil from.")] = None,
    combine: Annotated[Combine | None, Option(help="How layers are combined.")] = None,
    layers: Annotated[int | None, Option(min=0, help="Combine the last N; 0 is all.")] = None,
    depth: Annotated[int | None, Option(min=0, help="Keep the base's first N layers.")] = None,
    head: Annotated[Head | None, Option(help="spans lets entities nest.")] = None,
    epochs: Annotated[int | None, Option(min=1)] = None,
    learning_rate: Annotated[float | None, Option(min=0)] = None,
    piece_length: Annotated[int | None, Option(min=8, help="Characters read at a time.")] = None,
    seed: int | None = None,
    seeds: Annotated[int, Option(min=1, help="Repeat N times, and report the median.")] = 1,
) -> None:
    """Train a model on labelled records. Run it again to resume after an interruption."""
    chosen = {
        "combine": combine,
        "layers": layers,
        "depth": depth,
        "head": head,
        "epochs": epochs,
        "min_steps": 0 if epochs else None,
        "learning_rate": learning_rate,
        "piece_length": piece_length,
        "seed": seed,
    }
    changes = {name: value for name, value in chosen.items() if value is not None}
    settings = replace(PRESETS[preset], **changes)  # type: ignore[arg-type]
    progress = session.progress
    corpus = divide(session.read(inputs), session.read([dev]) if dev else None, progress)
    if seeds > 1 and not corpus.dev:
        raise Problem(_("Seeds cannot be compared without a dev set."))

    from bingli.core.models.bert import training
    from bingli.core.models.bert.seeds import train_seeds

    once = partial(
        training.train,
        corpus,
        base=base,
        mirror=mirror,
        teacher=teacher,
        device=device,
        progress=progress,
    )
    if seeds > 1:
        card = train_seeds(
            once, output, settings, seeds, corpus.digest(settings, base, teacher), progress
        )
    else:
        card = once(output, settings)
    if card.scores:
        progress.note(
            _(
                "Kept epoch {epoch}. Dev precision {precision:.2f}, recall {recall:.2f}, F1 "
                "{f1:.2f}.",
                epoch=card.training["best_epoch"],
                **card.scores,
            )
        )
    progress.note(_("Wrote {path}", path=output))


def pack(
    session: Session, model: Annotated[Path, Argument(help="A model's folder.")], output: Output
) -> None:
    """Put a model into one file, NAME.bingli-model, to carry to another PC."""
    packing.pack(model, output, session.progress)
    session.progress.note(_("Wrote {path}", path=output))


def unpack(
    session: Session, file: Annotated[Path, Argument(help="NAME.bingli-model")], output: Output
) -> None:
    """Make a model's folder from such a file."""
    packing.unpack(file, output, session.progress)
    session.progress.note(_("Wrote {path}", path=output))
