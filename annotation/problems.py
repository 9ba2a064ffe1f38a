"""Errors that the user can act on, as opposed to bugs in the program."""

import errno
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bingli.annotation.language import N_, _


class Problem(Exception):
    """An error to show to the user as it is.

    Its message names the file, the place and the cause.
    """


_CAUSES = {
    errno.ENOENT: N_("there is no such file or folder"),
    errno.ENOTDIR: N_("part of the path is not a folder"),
    errno.EISDIR: N_("it is a folder"),
    errno.EACCES: N_("permission is denied, or it is open in another program such as Excel"),
    errno.EPERM: N_("permission is denied"),
    errno.EROFS: N_("the disk is read-only"),
    errno.ENOSPC: N_("the disk is full"),
}


def cause(error: OSError) -> str:
    known = _CAUSES.get(error.errno or 0)
    return _(known) if known else error.strerror or str(error)


@contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Problem(_("Cannot read {path}: {cause}.", path=path, cause=cause(error))) from error


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Problem(_("Cannot write {path}: {cause}.", path=path, cause=cause(error))) from error


def lacks_torch(error: BaseException) -> bool:
    """Whether the error is only that a library for training is not installed."""
    libraries = ("accelerate", "onnx", "sentencepiece", "torch", "transformers")
    return isinstance(error, ModuleNotFoundError) and error.name in libraries


def explain(error: BaseException) -> str:
    """Return what to tell the user. A bug's own message is left out, as it may quote a note."""
    if isinstance(error, Problem):
        return str(error)
    if isinstance(error, OSError) and error.filename:
        return _("{path}: {cause}.", path=error.filename, cause=cause(error))
    if lacks_torch(error) and not getattr(sys, "frozen", False):
        return _(
            "This needs torch, which is not installed yet. On the Models page, choose “Train a "
            "model…” and then “Install torch”, or run: bingli install-torch"
        )
    if lacks_torch(error):
        return _(
            "This needs the full version of Bingli, which includes torch. Your version can run "
            "the quick learner, and any BERT that was trained on another computer."
        )
    if isinstance(error, MemoryError):
        return _("There is not enough memory. Close other programs and try again.")
    frames = traceback.extract_tb(error.__traceback__)[-4:]
    where = " > ".join(f"{Path(frame.filename).name}:{frame.lineno}" for frame in frames)
    return _(
        "Bingli had an internal error. Your saved work is intact. Please report this: {fault}",
        fault=f"{type(error).__name__}, {where}",
    )
