"""Masks the identifiers in a record's text, and replaces those in its columns by pseudonyms."""

import hmac
import re
import secrets
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import Any

from bingli.annotation.formats.read_report import ReadReport
from bingli.annotation.language import _
from bingli.annotation.observations import Observation
from bingli.annotation.patients import parse_number
from bingli.annotation.problems import Problem, reading
from bingli.annotation.records import Record, is_uuid
from bingli.annotation.spans import Span
from bingli.annotation.text import fold
from bingli.core.privacy.columns import column_kind
from bingli.core.privacy.detection import positions
from bingli.core.privacy.finding import Finder, Strings, own_cell_strings
from bingli.core.runtime.files import replacing
from bingli.core.runtime.progress import Progress
from bingli.core.runtime.scratch import home

MASK = "*"
_PSEUDONYM = re.compile(r"P[0-9A-F]{12}")
_FILE_ENDING = re.compile(r"\.[a-zA-Z]{2,5}")


def pseudonym_key(path: Path | None = None) -> bytes:
    """The secret behind pseudonyms, which is made on first use.

    Without it, nobody can try out hospital numbers against a pseudonym.
    """
    path = path or home() / "pseudonyms.key"
    if not path.exists():
        with replacing(path, private=True) as file:
            file.write(secrets.token_hex(32).encode())
    with reading(path):
        key = path.read_bytes().strip()
    if len(key) < 32:
        raise Problem(_("{path} is too short to be a key for pseudonyms.", path=path))
    return key


def masked(text: str, spans: Iterable[Span]) -> str:
    """Replace each span's characters by stars. The length stays, so offsets remain valid."""
    characters = list(text)
    for span in spans:
        characters[span.start : span.end] = MASK * span.length
    return "".join(characters)


@dataclass(frozen=True)
class Choices:
    """What the user decided about the identifiers that were found."""

    keep: Collection[str] = ()
    """Strings that were found, but identify nobody."""
    also: Collection[str] = ()
    """Strings to mask although they were not found."""
    columns: Mapping[str, bool] = field(default_factory=dict)
    """For each column that the user was asked about, whether it gets pseudonyms."""


class Deidentifier:
    """Masks the identifiers of one set of records, such as an import or an export.

    Call `learn` on every record first, so that an identifier found in one is masked in all.
    """

    def __init__(self, key: bytes, choices: Choices = Choices()) -> None:
        self._key, self._choices = key, choices
        self._finder = Finder(choices.keep, choices.also)

    def learn(self, record: Record, *, with_model: bool = True) -> None:
        self._finder.learn_text(record.text, with_model=with_model)
        for value, kind in self._cells(record):
            if kind:
                self._finder.learn_cell(value, kind)
            else:
                self._finder.learn_text(value, with_model=with_model)

    def learn_all(self, records: Collection[Record], progress: Progress) -> None:
        for record in progress.each(_("Looking for identifiers"), records, len(records)):
            self.learn(record)

    def identifiers(self, record: Record) -> Iterator[tuple[str, Span]]:
        """Each identifier in the note and in the row's other text, with the text that has it."""
        own = self._own_strings(record)
        for text in (record.text, *(value for value, kind in self._cells(record) if not kind)):
            yield from ((text, span) for span in self._finder.find(text, own))

    def digest(self, text: str) -> str:
        """A keyed hash. Without the key, nobody can test a guess against it."""
        return hmac.digest(self._key, text.encode(), "sha256").hex()[:32]

    def pseudonym(self, value: object) -> str:
        return "P" + self.digest(fold(str(value)).strip())[:12].upper()

    def number(self, value: object) -> str:
        """One pseudonym for all spellings of a patient's number, and "" for a placeholder."""
        number = parse_number(str(value))
        return number and self.pseudonym(number)

    def file_name(self, name: str) -> str:
        """A pseudonym with the file's ending. A name that is already a pseudonym stays."""
        path = PurePosixPath(name)
        if not name or _PSEUDONYM.fullmatch(name.removesuffix(path.suffix)):
            return name
        return self.pseudonym(name) + (path.suffix if _FILE_ENDING.fullmatch(path.suffix) else "")

    def text(self, text: str) -> str:
        return masked(text, self._finder.find(text))

    def report(self, report: ReadReport) -> ReadReport:
        """The report without its file's name, which is often a patient's name."""
        names = {
            key: self.file_name(name)
            for key in ("path", "file", "sheet")
            if (name := getattr(report, key))
        }

        def hide(text: str) -> str:
            for key, pseudonym in names.items():
                text = text.replace(getattr(report, key), pseudonym)
            return self.text(text)

        return ReadReport(**_each_string(asdict(report), hide) | names)

    def record(self, record: Record) -> Record:
        """The record with its text masked, and also whatever its labels and columns quote."""
        own = self._own_strings(record)
        spans = self._finder.find(record.text, own)
        text, hidden = masked(record.text, spans), positions(spans)
        folded, folded_masked = fold(record.text), fold(text)

        def hide_copied(value: str, *, with_model: bool = False) -> str:
            """Mask a value copied from the note, which may hold only part of an identifier."""
            if not value:
                return value
            if hidden and len(value) > 1 and not value.isascii():
                start = folded.find(fold(value))
                if start >= 0 and fold(value) not in folded_masked:
                    return text[start : start + len(value)]
            return masked(value, self._finder.find(value, own, with_model=with_model))

        def hide_typed(value: str) -> str:
            return hide_copied(value, with_model=True)

        def hide_span(span: Span) -> Span:
            attributes = {
                key: hide_copied(value) if key in span.evidence else hide_typed(value)
                for key, value in span.attributes.items()
            }
            return replace(
                span,
                attributes=attributes,
                extra=self._values(record, span.extra, hide_typed),
                cue=hide_copied(span.cue),
                name=hide_copied(span.name),
                code=hide_copied(span.code),
            )

        def hide_observation(each: Observation) -> Observation:
            return replace(
                each,
                name=hide_copied(each.name),
                value=hide_copied(each.value) if isinstance(each.value, str) else each.value,
                attributes=_each_string(each.attributes, hide_copied),
            )

        # Drop any measurement that was read from the digits of an identifier.
        digits = {at for at in hidden if folded[at].isdecimal()}
        observations = (o for o in record.observations if digits.isdisjoint(range(o.start, o.end)))
        source = record.source
        return replace(
            record,
            text=text,
            spans=record.spans and tuple(map(hide_span, record.spans)),
            id=self.pseudonym(record.id) if record.id and not is_uuid(record.id) else record.id,
            meta=self._values(record, record.meta, hide_typed),
            extra=self._values(record, record.extra, hide_typed),
            relations=tuple(
                replace(each, extra=self._values(record, each.extra, hide_typed))
                for each in record.relations
            ),
            labels=self._values(record, record.labels, hide_typed),
            observations=tuple(map(hide_observation, observations)),
            source=replace(
                source,
                file=source.file and self.file_name(source.file),
                sheet=source.sheet and self.file_name(source.sheet),
            ),
        )

    def _kind(self, record: Record, column: str) -> str | None:
        """The kind of identifier that the column holds, unless the user has said otherwise."""
        kind = column_kind(column, record.source)
        if column not in self._choices.columns:
            return kind
        return (kind or "other") if self._choices.columns[column] else None

    def _cells(self, record: Record) -> Iterator[tuple[str, str | None]]:
        """Every value in the record's columns, with its kind if the column identifies."""

        def walk(value: Any, kind: str | None) -> Iterator[tuple[str, str | None]]:
            if isinstance(value, Mapping):
                for name, each in value.items():
                    yield from walk(each, kind or self._kind(record, name))
            elif isinstance(value, list):
                for each in value:
                    yield from walk(each, kind)
            elif value and (kind or isinstance(value, str)):
                yield str(value), kind

        return walk([record.meta, record.extra, record.labels], None)

    def _own_strings(self, record: Record) -> Strings:
        cells = ((value, kind) for value, kind in self._cells(record) if kind)
        return Strings({s: kind for value, kind in cells for s in own_cell_strings(value, kind)})

    def _values(self, record: Record, values: Any, hide: Callable[[str], str]) -> Any:
        """Give identifying columns pseudonyms, and mask the others. JSON may nest."""
        if isinstance(values, list):
            return [self._values(record, each, hide) for each in values]
        if not isinstance(values, Mapping):
            return hide(values) if isinstance(values, str) else values
        result = {}
        for name, value in values.items():
            if value in (None, "") or not (kind := self._kind(record, name)):
                result[name] = self._values(record, value, hide)
            elif kind == "number" or name in record.source.roles[:2]:
                result[name] = self.number(value)
            else:
                result[name] = self.pseudonym(value)
        return result


def _each_string(values: Any, change: Callable[[str], str]) -> Any:
    if isinstance(values, Mapping):
        return {key: _each_string(value, change) for key, value in values.items()}
    if isinstance(values, list):
        return [_each_string(value, change) for value in values]
    return change(values) if isinstance(values, str) else values
