"""Writes a model so that its folder never holds an incomplete one."""

import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Self
from uuid import uuid4

from safetensors import SafetensorError

from bingli.annotation.language import _
from bingli.annotation.problems import Problem, writing
from bingli.core.models.folders.card import CARD, Card, checksum, read_card

RETRY_SECONDS = (0.1, 0.3, 1, 2)
"""An antivirus program holds new files open for a moment, and Windows then refuses a rename."""


class ModelFolderWriter:
    """Builds a model in `NAME.partial` beside the output, and moves it into place when it is whole.

    That folder stays after a failed run if it has a checkpoint.
    """

    def __init__(self, output: Path) -> None:
        self._output = output.resolve()
        self.name = self._output.name
        self._folder = self._output.with_name(f"{self.name}.partial")
        # Two commands may be given the same output, so each builds in a folder of its own.
        self._new = self._folder / f"new-{uuid4().hex[:8]}"
        self._old = self._folder / "old"
        self._holds_only_copy = False

    def __enter__(self) -> Self:
        with writing(self._output):
            if self._old.exists() and not self._output.exists():
                _rename(self._old, self._output)
            self._check_replaceable()
            self._folder.mkdir(parents=True, exist_ok=True)
        return self

    def __exit__(self, *_error: object) -> None:
        if not self._holds_only_copy:
            shutil.rmtree(self._new, ignore_errors=True)
        with suppress(OSError):
            self._folder.rmdir()

    def checkpoint(self, run: str) -> Path:
        return self._folder / f"checkpoint-{run}.pt"

    @contextmanager
    def building(self) -> Iterator[Path]:
        """Create and yield an empty folder for the model's files."""
        with writing(self._output):
            self._new.mkdir(parents=True)
            try:
                yield self._new
            except SafetensorError as error:
                raise OSError(str(error)) from error

    def publish(self, card: Card) -> Card:
        """Write the card, and move the model to the output folder.

        If the move fails, the model is kept beside the output, and the `Problem` says where.
        """
        with writing(self._output):
            files = {path.name: checksum(path) for path in sorted(self._new.iterdir())}
            card = replace(card, files=files)
            card.write(self._new)
        self._holds_only_copy = True
        try:
            with writing(self._output):
                self._move_into_place()
        except Problem as problem:
            kept = self._keep_elsewhere()
            raise Problem(
                _("{problem} The new model is in {path}.", problem=problem, path=kept)
            ) from problem
        self._holds_only_copy = False
        shutil.rmtree(self._old, ignore_errors=True)
        with suppress(OSError):
            for checkpoint in self._folder.glob("*checkpoint-*"):
                if checkpoint.is_dir():
                    shutil.rmtree(checkpoint)
                else:
                    checkpoint.unlink()
        return card

    def _move_into_place(self) -> None:
        self._check_replaceable()
        shutil.rmtree(self._old, ignore_errors=True)
        if self._output.exists():
            _rename(self._output, self._old)
        try:
            _rename(self._new, self._output)
        except OSError:
            with suppress(OSError):
                _rename(self._old, self._output)
            raise

    def _keep_elsewhere(self) -> Path:
        """Copy the model to a free name, since copying still works when renaming is refused.

        The card is copied last, because it marks a folder as a model.
        """
        names = (self._output.with_name(f"{self.name} ({number})") for number in count(2))
        folder = next(each for each in names if not each.exists())
        try:
            shutil.copytree(self._new, folder, ignore=shutil.ignore_patterns(CARD))
            shutil.copyfile(self._new / CARD, folder / CARD)
        except OSError:
            shutil.rmtree(folder, ignore_errors=True)
            return self._new
        self._holds_only_copy = False
        return folder

    def _check_replaceable(self) -> None:
        """Refuse an output folder that holds anything other than an earlier model."""
        if not self._output.exists():
            return
        present = {path.name for path in self._output.iterdir()}
        ours = {CARD, *read_card(self._output).files} if CARD in present else set()
        if others := sorted(present - ours):
            raise Problem(
                _(
                    "{path} holds files that are not a model's, such as {name}. "
                    "Choose a new or empty folder.",
                    path=self._output,
                    name=others[0],
                )
            )


def _rename(source: Path, target: Path) -> None:
    for seconds in RETRY_SECONDS:
        with suppress(PermissionError):
            source.rename(target)
            return
        time.sleep(seconds)
    source.rename(target)
