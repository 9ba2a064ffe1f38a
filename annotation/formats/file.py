"""One input file, and how its text is decoded."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TextIO

import chardet

from bingli.annotation.formats.collecting import LabelReport
from bingli.annotation.formats.read_report import ReadReport, Warn
from bingli.annotation.language import _
from bingli.annotation.problems import Problem, reading

ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030")
HEAD_BYTES = 1_000_000
WHOLE_MEGABYTES = 300
"""The limit for a file that cannot be read a line at a time."""
LONGEST_LINE = 20_000_000
_PROOF_OF_ENCODING = 20
"""If this many non-ASCII characters decode correctly, the encoding is taken to be right."""


class Undecodable(Problem):
    """The file's bytes are not text in the encoding that was tried. Another one may help."""


class Unreadable(Exception):
    """Says why a document has no text to read. The other files of its folder are still read."""


def _encoding_of(content: bytes) -> str | None:
    found = chardet.detect(
        content, max_bytes=HEAD_BYTES, include_encodings=ENCODINGS, no_match_encoding="utf-8"
    )["encoding"]
    # The callers remove one byte-order mark. A second is part of the text, and offsets count it.
    return found and found.lower().removesuffix("-sig")


def decoded(content: bytes) -> str:
    """The text of a file that is embedded in another."""
    try:
        return content.decode(_encoding_of(content) or "utf-8").removeprefix("\ufeff")
    except UnicodeError as error:
        cause = _("it is damaged, is not a text file, or needs its encoding named")
        raise Unreadable(cause) from error


@dataclass
class File:
    """An input file, with the place where its warnings and reports go."""

    path: Path
    name: str
    """The path from the folder that the user chose, or else the bare name."""
    encoding: str | None
    warn: Warn
    reports: list[ReadReport] = field(default_factory=list)
    labels: LabelReport = field(default_factory=LabelReport)

    @cached_property
    def head(self) -> bytes:
        with reading(self.path), self.path.open("rb") as stream:
            return stream.read(HEAD_BYTES)

    @cached_property
    def _encoding(self) -> str | None:
        return self.encoding or _encoding_of(self.head)

    @contextmanager
    def open(self) -> Iterator[TextIO]:
        """The text, with its line ends as they are."""
        if self._encoding is None:
            cause = _("it is damaged, is not a text file, or needs its encoding named")
            raise Undecodable(self.describe(cause))
        try:
            with reading(self.path), self.path.open(encoding=self._encoding, newline="") as stream:
                if stream.read(1) != "\ufeff":
                    stream.seek(0)
                yield stream
        except UnicodeError as error:
            raise self._undecodable() from error

    def _undecodable(self) -> Undecodable:
        """Name the line and the encoding only if the encoding is known to be right."""
        number, decoded = 1, 0
        with (
            self.path.open(encoding=self._encoding, errors="replace") as stream,
            suppress(UnicodeError),
        ):
            for text in stream:
                if "\ufffd" in text:
                    break
                number += 1
                decoded += len(text) - len(text.encode("ascii", "ignore"))
        if not self.encoding and decoded < _PROOF_OF_ENCODING:
            cause = _(
                "it has a damaged character, or is in an unusual encoding. Name its encoding, "
                "and Bingli will show the line that cannot be read"
            )
            return Undecodable(self.describe(cause))
        cause = _(
            "it is damaged here, or is not {encoding} text and needs its encoding named",
            encoding=self._encoding,
        )
        return Undecodable(self.describe(cause, line(number)))

    def check_size(self, size: int = 0) -> None:
        with reading(self.path):
            if (size or self.path.stat().st_size) > WHOLE_MEGABYTES * 2**20:
                cause = _(
                    "it is over {size} MB. Split it, or save it as csv or JSON Lines",
                    size=WHOLE_MEGABYTES,
                )
                raise self.problem(cause)

    def text(self, most: int = -1) -> str:
        if most < 0:
            self.check_size()
        with self.open() as stream:
            return stream.read(most)

    def lines(self) -> Iterator[str]:
        with self.open() as stream:
            for number, text in enumerate(iter(lambda: stream.readline(LONGEST_LINE), ""), 1):
                if len(text) == LONGEST_LINE:
                    raise self.problem(
                        _("it is over {count:,} characters long", count=LONGEST_LINE), line(number)
                    )
                yield text

    def new_report(self, sheet: str | None = None) -> ReadReport:
        self.reports.append(ReadReport(self.name, printable(str(self.path.absolute())), sheet))
        return self.reports[-1]

    def describe(self, cause: str, place: str | None = None) -> str:
        if place:
            return _("{path}, {place}: {cause}.", path=self.path, place=place, cause=cause)
        return _("{path}: {cause}.", path=self.path, cause=cause)

    def warn_about(self, cause: str, place: str | None = None) -> None:
        self.warn(self.describe(cause, place))

    def problem(self, cause: str, place: str | None = None) -> Problem:
        return Problem(self.describe(cause, place))


def line(number: int) -> str:
    return _("line {number}", number=number)


def printable(name: str) -> str:
    """Escape the bytes of a file name that are not Unicode, so that the name can be stored.

    They appear when a GBK archive is unpacked on Linux.
    """
    return name.encode(errors="backslashreplace").decode()
