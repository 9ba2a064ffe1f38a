"""Installing the libraries for training, which `run.py` leaves out until they are wanted."""

import importlib
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from bingli.annotation.language import _
from bingli.annotation.problems import Problem, lacks_torch
from bingli.assets import ASSETS
from bingli.core.runtime.progress import Progress

IS_LINUX = sys.platform == "linux"
NVIDIA_SMI = ["nvidia-smi", "--query-gpu=name,compute_cap,driver_version", "--format=csv,noheader"]
_CARD_LINE = re.compile(r"^(.+), (\d+\.\d+), (\d+)\.", re.MULTILINE)
_PIP_PROGRESS = re.compile(r"^Progress (\d+) of (\d+)$", re.MULTILINE)


@dataclass(frozen=True)
class NvidiaCard:
    """An NVIDIA card as its driver describes it."""

    name: str
    capability: float
    driver: int


@dataclass(frozen=True)
class CudaBuild:
    """A build of torch, with the cards that it has kernels for and the oldest driver for it."""

    name: str
    lowest_capability: float
    highest_capability: float
    driver: int


# These are PyTorch's figures for the release in assets/torch.txt. uv's `--torch-backend auto` is
# not used: it looks only at the driver, and so gives a GTX 1080 a build that cannot run on it.
BUILDS = (CudaBuild("cu130", 7.5, 12.9, 580), CudaBuild("cu126", 5.0, 9.0, 528))


def nvidia_card() -> NvidiaCard | None:
    """Return the newest NVIDIA card in this computer. It needs no torch."""
    try:
        listed = subprocess.check_output(NVIDIA_SMI, text=True, errors="replace", timeout=30)
    except (OSError, subprocess.SubprocessError):
        return None
    cards = [
        NvidiaCard(name, float(capability), int(driver))
        for name, capability, driver in _CARD_LINE.findall(listed)
    ]
    return max(cards, key=lambda card: card.capability, default=None)


def cuda_build(card: NvidiaCard) -> str:
    """Return the name of the build that runs on this card. A `Problem` says why none does."""
    builds = [b for b in BUILDS if b.lowest_capability <= card.capability <= b.highest_capability]
    if not builds:
        raise Problem(_("torch cannot use the card {card}.", card=card.name))
    for build in builds:
        if card.driver >= build.driver:
            return build.name
    raise Problem(
        _(
            "To use the card {card}, update its driver to version {driver} or later, and then "
            "run: bingli install-torch",
            card=card.name,
            driver=builds[-1].driver,
        )
    )


def missing_libraries() -> list[str]:
    """Return Bingli's requirements that are not installed, such as "transformers<6,>=5"."""
    missing = []
    for requirement in metadata.requires("bingli") or []:
        try:
            if "extra ==" not in requirement:
                metadata.distribution(re.split(r"[^\w.-]", requirement)[0])
        except metadata.PackageNotFoundError:
            missing.append(requirement)
    return missing


def can_install_torch() -> bool:
    """Whether libraries for training are missing. The built program has no pip to add them."""
    return not getattr(sys, "frozen", False) and bool(missing_libraries())


def has_torch() -> bool:
    """Whether torch is here, and is not part of an installation that was interrupted."""
    return find_spec("torch") is not None and not can_install_torch()


def install_torch(progress: Progress, *, use_gpu: bool = True) -> None:
    """Install the libraries for training, with the build of torch that suits this computer."""
    if getattr(sys, "frozen", False):
        raise Problem(_("torch cannot be added to this version of Bingli. Install the full one."))
    torch = (ASSETS / "torch.txt").read_text(encoding="utf-8").splitlines()[-1]
    build = _choose_build(progress) if use_gpu else None
    # The user may have chosen the installed torch, so only a build for a card replaces it.
    is_new = any(each.startswith("torch") for each in missing_libraries())
    # On Linux the ordinary package is the cu130 build, and the user's own mirror has it.
    if is_new and IS_LINUX and build == "cu130":
        build = None
    pip = ["pip", "install", "--retries", "2", "--disable-pip-version-check"]
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        installer = _Installer(Path(scratch), progress)
        # Earlier releases of pip do not report their progress to another program.
        installer.run([*pip, "pip>=24.1", *(["uv>=0.9"] if build else [])])
        if build:
            torch = f"{torch}+{build}"
            options = ["--python", sys.executable, "--no-cache", "--no-deps"]
            installer.run(["uv", "pip", "install", *options, "--torch-backend", build, torch])
        wanted = [torch] if is_new or build else []
        if wanted := [*wanted, *missing_libraries()]:
            installer.run([*pip, "--progress-bar", "raw", *wanted])
    importlib.invalidate_caches()
    progress.note(_("torch {version} is installed.", version=metadata.version("torch")))


def fetching_torch(work: Callable[[], None], progress: Progress) -> None:
    """Do the work. If it turns out to need torch, install that and start the work again."""
    try:
        work()
    except ModuleNotFoundError as error:
        if not (lacks_torch(error) and can_install_torch()):
            raise
        progress.note(_("This needs torch, which is now being downloaded. That is done only once."))
        install_torch(progress)
        work()


def _choose_build(progress: Progress) -> str | None:
    card = nvidia_card()
    try:
        return cuda_build(card) if card else None
    except Problem as problem:
        progress.note(str(problem))
        return None


class _Installer:
    """Runs pip or uv, and turns what it writes into progress."""

    def __init__(self, scratch: Path, progress: Progress) -> None:
        self._scratch, self._progress = scratch, progress
        self._log = scratch / "log.txt"

    def run(self, module_and_arguments: list[str]) -> None:
        command = [sys.executable, "-X", "utf8", "-m", *module_and_arguments]
        variables = os.environ | dict.fromkeys(("TMPDIR", "TMP"), str(self._scratch))
        with (
            self._log.open("wb") as log,
            subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, env=variables
            ) as process,
        ):
            try:
                while process.poll() is None:
                    self._report()
                    time.sleep(0.5)
            finally:
                process.kill()
        if process.returncode:
            raise Problem(self._failure(is_for_gpu=module_and_arguments[0] == "uv"))

    def _read_log(self) -> str:
        return self._log.read_text(encoding="utf-8", errors="replace")

    def _report(self) -> None:
        written = self._read_log()
        if "Installing collected packages" in written:
            self._progress.step(_("Installing torch"))
        elif counts := _PIP_PROGRESS.findall(written):
            self._progress.step(_("Downloading torch and its libraries"), *map(int, counts[-1]))
        else:
            self._progress.step(_("Fetching torch (MB)"), self._megabytes())

    def _megabytes(self) -> int:
        """uv shows its progress only in a terminal, so what it has unpacked is measured."""
        size = 0
        for folder, _folders, names in os.walk(self._scratch):
            for name in names:
                # The file may be gone by now, or its path may be too long for Windows.
                with suppress(OSError):
                    size += Path(folder, name).stat().st_size
        return size // 10**6

    def _failure(self, *, is_for_gpu: bool) -> str:
        message = _(
            "torch could not be installed. Check that this computer is online and has 10 GB of "
            "free disk, and try again. For a computer with no network, see “Installing” in the "
            "guide. ({reason})",
            reason=self._read_log().strip().split("\n")[-1].strip(),
        )
        if is_for_gpu:
            advice = _(
                "The build for the GPU comes from PyTorch's own site. If only a mirror can be "
                "reached, install the build for the CPU: bingli install-torch --cpu"
            )
            return f"{message}\n{advice}"
        return message
