"""The commands that make and move models."""

from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from bingli.annotation.language import _
from bingli.annotation.problems import Problem
from bingli.annotation.schema import Schema
from bingli.core.cli.options import BitsOption, DeviceOption, InputPaths, Output, Session
from bingli.core.models.bert.folder import can_teach
from bingli.core.models.bert.settings import DEFAULT_BASE, PRESETS, Combine, Head, Preset, Settings
from bingli.core.models.extractor import Device
from bingli.core.models.folders import packing
from bingli.core.models.folders.card import Card
from bingli.core.models.folders.download import download_base
from bingli.core.models.llm import settings as llm
from bingli.core.models.llm.memory import OFFERED_SHAPES
from bingli.core.models.training.computer import measure_computer
from bingli.core.models.training.corpus import Corpus, divide
from bingli.core.models.training.seeds import train_seeds
from bingli.core.models.training.unlabelled import unlabelled_remark, with_unlabelled
from bingli.core.operations.train import Training
from bingli.core.operations.training_plan import plan_training
from bingli.core.runtime.progress import Progress


class Kind(StrEnum):
    """The kinds of model that `bingli train` can make."""

    BERT = "bert"
    LLM = "llm"
    QUICK = "quick"


def train(
    session: Session,
    inputs: InputPaths,
    output: Output,
    dev: Annotated[
        Path | None, Option(help="The dev set. By default, a tenth of the patients.")
    ] = None,
    kind: Kind = Kind.BERT,
    base: Annotated[str | None, Option(help="A folder, or a name on the Hugging Face hub.")] = None,
    mirror: Annotated[str | None, Option(help="A mirror of the hub, as a URL.")] = None,
    device: DeviceOption = Device.AUTO,
    preset: Annotated[
        Preset, Option(help="The starting settings, which other options override.")
    ] = Preset.DEFAULT,
    teacher: Annotated[Path | None, Option(help="A trained model to distil from.")] = None,
    combine: Annotated[Combine | None, Option(help="How layers are combined.")] = None,
    layers: Annotated[
        int | None, Option(min=0, help="Combine the last N layers; 0 is all.")
    ] = None,
    depth: Annotated[int | None, Option(min=0, help="Keep the base's first N layers.")] = None,
    head: Annotated[
        Head | None, Option(help="The output layer. Choose spans for nested entities.")
    ] = None,
    variant: Annotated[llm.Variant | None, Option(help="How the LLM is adapted.")] = None,
    form: Annotated[
        llm.Format | None, Option("--format", help="The format of the LLM's answers.")
    ] = None,
    bits: BitsOption = None,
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
        "variant": variant,
        "format": form,
        "learning_rate": learning_rate,
        "piece_length": piece_length,
        "seed": seed,
    }
    changes: dict[str, Any] = {name: value for name, value in chosen.items() if value is not None}
    settings, default_base = _preset(kind, preset)
    inapplicable = [name for name in changes if not hasattr(settings, name)]
    if teacher and kind is not Kind.BERT:
        inapplicable.append("teacher")
    if bits and kind is not Kind.LLM:
        inapplicable.append("bits")
    if base and not settings:
        inapplicable.append("base")
    if seeds > 1 and not settings:
        inapplicable.append("seeds")
    if inapplicable:
        option = inapplicable[0].replace("_", "-")
        raise Problem(_("--{option} does not apply to --kind {kind}.", option=option, kind=kind))
    if epochs and kind is Kind.BERT:
        changes["min_steps"] = 0
    settings = settings and replace(settings, **changes)
    progress = session.progress
    corpus = _corpus(session, inputs, dev, settings if teacher else None)
    job = Training(
        corpus,
        output,
        settings,
        base or default_base,
        teacher,
        Schema(),
        mirror,
        device,
        int(bits or 0),
    )
    if seeds > 1 and not corpus.dev:
        raise Problem(_("Seeds cannot be compared without a dev set."))
    if settings:
        job = _planned(job, seeds, progress)
    if settings and seeds > 1:
        card = train_seeds(
            lambda folder, each: job.with_seed(folder, each)(progress),
            output,
            range(settings.seed, settings.seed + seeds),
            corpus.digest(settings, job.base, teacher),
            progress,
        )
    else:
        card = job(progress)
    _report(card, output, progress)


def _corpus(
    session: Session, inputs: list[Path], dev: Path | None, student: Settings | llm.Settings | None
) -> Corpus:
    """Read the corpus. `student` is given for distillation, which uses unlabelled records too."""
    held_out = session.read([dev]) if dev else None
    if not isinstance(student, Settings):
        return divide(session.read(inputs), held_out, session.progress)
    records = list(session.read(inputs))
    corpus = divide((each for each in records if each.is_labelled), held_out, session.progress)
    notes = (each for each in records if not each.is_labelled)
    corpus = with_unlabelled(corpus, notes, student.epochs_for(corpus.characters))
    session.progress.note(unlabelled_remark(corpus))
    return corpus


def _planned(job: Training, runs: int, progress: Progress) -> Training:
    """Say how much time and memory the job needs, and return it with settings that fit."""
    # The offered bases' sizes are known, so one that does not fit is refused before its download.
    if job.lacks_base and job.base not in (DEFAULT_BASE, *OFFERED_SHAPES):
        download_base(job.base, job.mirror, progress)
    progress.step(_("Measuring this computer's speed"))
    plan = plan_training(job, measure_computer(progress))
    for sentence in plan.describe(runs):
        progress.note(sentence)
    return plan.training


def _report(card: Card, output: Path, progress: Progress) -> None:
    if card.scores:
        if epoch := card.training.get("best_epoch"):
            progress.note(_("Kept epoch {epoch}.", epoch=epoch))
        progress.note(
            _("Dev precision {precision:.2f}, recall {recall:.2f}, F1 {f1:.2f}.", **card.scores)
        )
        for key, title in (("relations", _("Relations")), ("attributes", _("Attributes"))):
            if card.scores.get(key, {}).get("gold"):
                f1 = card.scores[key]["f1"]
                progress.note(
                    _("{title}, with the entities given: dev F1 {f1:.2f}.", title=title, f1=f1)
                )
    if can_teach(card):
        progress.note(
            _(
                "For a smaller and faster model, train again with --preset compact --teacher "
                "{path}, and add unlabelled notes to the inputs.",
                path=output,
            )
        )
    progress.note(_("Wrote {path}", path=output))


def _preset(kind: Kind, preset: Preset) -> tuple[Settings | llm.Settings | None, str]:
    """Return the preset's settings and its default base model."""
    match kind, preset:
        case Kind.BERT, _:
            return PRESETS[preset], DEFAULT_BASE
        case Kind.LLM, Preset.PAPER:
            return llm.PAPER, llm.PAPER_BASE
        case Kind.LLM, Preset.DEFAULT:
            return llm.Settings(), llm.DEFAULT_BASE
        case Kind.QUICK, Preset.DEFAULT:
            return None, ""
    raise Problem(
        _("--{option} does not apply to --kind {kind}.", option=f"preset {preset}", kind=kind)
    )


def pack(
    session: Session, model: Annotated[Path, Argument(help="A model's folder.")], output: Output
) -> None:
    """Put a model into one file, NAME.bingli-model, to carry to another PC."""
    packing.pack(model, output, session.progress)
    session.progress.note(_("Wrote {path}", path=output))


def unpack(
    session: Session, file: Annotated[Path, Argument(help="NAME.bingli-model")], output: Output
) -> None:
    """Make a model's folder from a NAME.bingli-model file."""
    packing.unpack(file, output, session.progress)
    session.progress.note(_("Wrote {path}", path=output))
