"""A report on this computer: what is installed, what fits in memory, and what really works.

It opens no project and reads no patient's note, so it is safe to send to anyone.
"""

import os
import platform
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from importlib.metadata import PackageNotFoundError, version
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from bingli.annotation.language import _
from bingli.annotation.problems import Problem
from bingli.annotation.records import Record
from bingli.core.models.bert.settings import DEFAULT_BASE, PRESETS, Preset
from bingli.core.models.common.hardware import GIGABYTE, has_cuda_driver
from bingli.core.models.extractor import Device
from bingli.core.models.llm import settings as llm
from bingli.core.models.loading import Shipped, load_extractor
from bingli.core.models.training.computer import Computer, free_system_memory, measure_computer
from bingli.core.models.training.corpus import Corpus
from bingli.core.models.training.tiny import NOTES
from bingli.core.operations.install_torch import can_install_torch, has_torch, nvidia_card
from bingli.core.operations.self_test import Check, checked, self_test
from bingli.core.operations.train import Training
from bingli.core.operations.training_plan import plan_training
from bingli.core.runtime.child import Child
from bingli.core.runtime.progress import Progress

PACKAGES = {"PySide6-Essentials": "PySide6", "onnxruntime": "onnxruntime"}
"""The packages whose versions the report lists, with the name that each is imported by."""
TRAINING_PACKAGES = {
    "torch": "torch",
    "transformers": "transformers",
    "accelerate": "accelerate",
    "huggingface-hub": "huggingface_hub",
    "bitsandbytes": "bitsandbytes",
}
"""These matter only if torch is installed."""
EXAMPLE_NOTES, EXAMPLE_LENGTH = 1000, 400


@dataclass
class Report:
    """The report's lines, and whether every check passed."""

    lines: list[str] = field(default_factory=list)
    passed: bool = True

    def add(self, check: Check) -> None:
        self.lines.append(str(check))
        self.passed = self.passed and not check.failure

    @property
    def verdict(self) -> str:
        if self.passed:
            return _("Every check passed.")
        return _("A check failed. The report says which.")

    def __str__(self) -> str:
        return "\n".join([*self.lines, *([self.verdict] if self.passed else [])])


def examine(device: Device, progress: Progress, *, with_self_test: bool = True) -> Report:
    """Make the report. torch runs in a child process, so even its crash can be reported."""
    progress.step(_("Checking this computer"))
    report = Report([*_versions(), "", *_machine()])
    checks = [checked(_("the starter model"), _try_starter)]
    if has_torch():
        child = Child()
        with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            try:
                computer = child.call(_measure, progress)
                report.lines += [*_devices(computer), "", *_what_fits(computer, device)]
                device = _usable(device, computer)
                if with_self_test:
                    checks += child.call(partial(self_test, device, Path(scratch)), progress)
            except Problem as problem:
                checks.append(Check("torch", 0, str(problem)))
            finally:
                child.close()
    else:
        report.lines.append(
            _("torch is not installed. Extraction and the quick learner work without it.")
        )
        if can_install_torch():
            advice = _("To train a BERT, or to use an LLM or a GPU, run: bingli install-torch")
        else:
            advice = _("To train a BERT, or to use an LLM or a GPU, install the full Bingli.")
        report.lines.append(advice)
        if device == Device.CUDA:
            checks.append(Check("GPU", 0, _("It needs torch.")))
    report.lines.append("")
    for check in checks:
        report.add(check)
    return report


def _versions() -> list[str]:
    lines = [f"Bingli {version('bingli')}", f"Python {platform.python_version()}"]
    for package, module in (PACKAGES | TRAINING_PACKAGES if has_torch() else PACKAGES).items():
        # The build with no Python does not keep every package's version.
        installed = _("installed") if find_spec(module) else _("not installed")
        with suppress(PackageNotFoundError):
            installed = version(package)
        lines.append(f"{package} {installed}")
    return lines


def _machine() -> list[str]:
    return [
        platform.platform(),
        _(
            "CPU threads: {threads}. Memory: {total:.1f} GB, of which {free:.1f} GB are free.",
            threads=os.cpu_count(),
            total=psutil.virtual_memory().total / GIGABYTE,
            free=free_system_memory() / GIGABYTE,
        ),
        _card(),
    ]


def _card() -> str:
    """Describe the card as its driver does, since torch may be missing or unable to use it."""
    if card := nvidia_card():
        return _(
            "Card: {name}, compute capability {capability}, driver {driver}.",
            name=card.name,
            capability=card.capability,
            driver=card.driver,
        )
    return _("NVIDIA's driver is installed.") if has_cuda_driver() else _("No NVIDIA driver.")


def _try_starter() -> None:
    if not any(load_extractor(Shipped.STARTER).extract(note.text for note in NOTES)):
        raise Problem(_("It finds no entity."))


def _measure(progress: Progress) -> Computer:
    """An installed torch may fail to load, such as when Windows lacks one of its libraries."""
    try:
        return measure_computer(progress)
    except (ImportError, OSError, RuntimeError) as error:
        raise Problem(f"{type(error).__name__}: {error}") from error


def _devices(computer: Computer) -> list[str]:
    lines = [_("The CPU trains in {precision}.", precision=computer.cpu.precision)]
    if gpu := computer.gpu:
        line = _(
            "GPU: {name}. It trains in {precision}, and {free:.1f} GB are free.",
            name=gpu.name,
            precision=gpu.precision,
            free=gpu.free_memory / GIGABYTE,
        )
        lines.append(line)
    elif computer.gpu_fault:
        lines.append(computer.gpu_fault)
    return lines


def _usable(device: Device, computer: Computer) -> Device:
    if device == Device.CUDA and not computer.gpu:
        raise Problem(computer.gpu_fault or _("No CUDA GPU was found. Choose the CPU."))
    return Device.CUDA if computer.gpu and device != Device.CPU else Device.CPU


def _what_fits(computer: Computer, device: Device) -> list[str]:
    """Plan each kind of training on a corpus of a usual size."""
    corpus = Corpus([Record("病" * EXAMPLE_LENGTH)] * EXAMPLE_NOTES, [])
    job = partial(Training, corpus, Path(), device=device if computer.gpu else Device.CPU)
    jobs = {
        _("Full BERT"): job(PRESETS[Preset.DEFAULT], DEFAULT_BASE),
        _("Compact BERT"): job(PRESETS[Preset.COMPACT], DEFAULT_BASE),
        **{base: job(llm.Settings(), base) for base in (llm.DEFAULT_BASE, llm.PAPER_BASE)},
    }
    lines = [
        _(
            "Estimates for training on {notes:,} notes of {length} characters:",
            notes=EXAMPLE_NOTES,
            length=EXAMPLE_LENGTH,
        )
    ]
    for title, training in jobs.items():
        try:
            verdict = " ".join(plan_training(training, computer).describe())
        except Problem as problem:
            verdict = str(problem)
        lines.append(f"- {title}: {verdict}")
    return lines
