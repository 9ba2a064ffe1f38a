"""Masks in the text, and pseudonyms in the columns."""

import hmac
import re
import secrets
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import Any

from bingli.annotation.language import _
from bingli.annotation.problems import Problem, reading
from bingli.annotation.records import Record, Source, is_uuid
from bingli.annotation.spans import Span
from bingli.annotation.text import fold
from bingli.core.privacy.columns import column_kind
from bingli.core.privacy.finding import KINDS, identifiers
from bingli.core.runtime.files import replacing
from bingli.core.runtime.scratch import home

MASK = "*"
CONTEXT = 14


def pseudonym_key(path: Path | None = None) -> bytes:
    """Made on first use. Without it, nobody can try out hospital numbers against a pseudonym."""
    path = path or home() / "pseudonyms.key"
    if not path.exists():
        with replacing(path) as file:
            Path(file.name).chmod(0o600)
            file.write(secrets.token_hex(32).encode())
    with reading(path):
        key = path.read_bytes().strip()
    if len(key) < 32:
        raise Problem(_("{path} is too short to be a key for pseudonyms.", path=path))
    return key


@dataclass
class Found:
    """What would be hidden, for the user to review."""

    counts: Counter[tuple[str, str]] = field(default_factory=Counter)
    """By kind and text."""
    contexts: dict[tuple[str, str], str] = field(default_factory=dict)
    columns: dict[str, bool] = field(default_factory=dict)
    """Every column, and whether it identifies."""

    def add(self, record: Record) -> None:
        for name in (*record.meta, *record.extra):
            self.columns[name] = self.columns.get(name) or bool(column_kind(name, record.source))
        for span in identifiers(record):
            key, text = (span.type, record.mention(span)), record.text
            self.counts[key] += 1
            around = text[max(0, span.start - CONTEXT) : span.end + CONTEXT]
            self.contexts.setdefault(key, " ".join(around.split()))

    @staticmethod
    def titles() -> list[str]:
        return [_("Identifier"), _("Kind"), _("Times"), _("Context")]

    def rows(self) -> list[tuple[str, str, int, str]]:
        """The commonest first, since a word that is masked wrongly is a common one."""
        return [
            (text, _(KINDS[kind]), count, self.contexts[kind, text])
            for (kind, text), count in self.counts.most_common()
        ]

    def lines(self) -> Iterator[str]:
        kinds = Counter(kind for kind, _text in self.counts.elements())
        counts = ", ".join(f"{_(KINDS[kind])} {count}" for kind, count in kinds.items())
        yield _("Found in the text: {counts}", counts=counts or 0)
        if hidden := [name for name, identifies in self.columns.items() if identifies]:
            yield _("Columns replaced by pseudonyms: {names}", names=", ".join(hidden))


def masked(text: str, spans: Iterable[Span]) -> str:
    """As long as before, so that offsets hold."""
    characters = list(text)
    for span in spans:
        characters[span.start : span.end] = MASK * span.length
    return "".join(characters)


@dataclass(frozen=True)
class Deidentifier:
    key: bytes
    keep: Collection[str] = ()
    """Strings that were found, and identify nobody."""
    also: Collection[str] = ()
    columns: Mapping[str, bool] = field(default_factory=dict)
    """Whether to replace each column that the user has been asked about."""

    def pseudonym(self, value: object) -> str:
        digest = hmac.digest(self.key, fold(str(value)).strip().encode(), "sha256")
        return "P" + digest.hex()[:12].upper()

    def __call__(self, records: Iterable[Record]) -> Iterator[Record]:
        for record in records:
            source = record.source
            file = source.file and self.pseudonym(source.file) + _suffix(source.file)
            yield replace(
                self.masked(record),
                id=self.pseudonym(record.id) if record.id and not is_uuid(record.id) else record.id,
                meta=self._values(record, record.meta),
                extra=self._values(record, record.extra),
                source=replace(
                    source, file=file, sheet=source.sheet and self.pseudonym(source.sheet)
                ),
            )

    def text(self, record: Record, text: str) -> str:
        found = identifiers(replace(record, text=text), self.also)
        return masked(
            text, (span for span in found if text[span.start : span.end] not in self.keep)
        )

    def masked(self, record: Record) -> Record:
        """Its text, and whatever its spans quote of it."""
        spans = (replace(s, extra=self._values(record, dict(s.extra))) for s in record.spans or ())
        return replace(
            record, text=self.text(record, record.text), spans=record.spans and tuple(spans)
        )

    def _values(self, record: Record, values: Any) -> Any:
        """Other columns may hold notes too, and JSON may nest."""
        if isinstance(values, list):
            return [self._values(record, each) for each in values]
        if not isinstance(values, dict):
            return self.text(record, values) if isinstance(values, str) else values
        return {
            name: self.pseudonym(value)
            if value not in (None, "") and self._identifies(record, name)
            else self._values(record, value)
            for name, value in values.items()
        }

    def _identifies(self, record: Record, name: str) -> bool:
        return self.columns.get(name, bool(column_kind(name, record.source)))


def _suffix(file: str) -> str:
    suffix = PurePosixPath(file).suffix
    return suffix if re.fullmatch(r"\.[a-zA-Z]{2,5}", suffix) else ""


@dataclass(frozen=True)
class ExportPrivacy:
    """What may leave the project along with the labels."""

    metadata: bool = False
    identifiers: bool = True
    """Those in the text."""

    def of(self, record: Record, uuid: str, deidentifier: Deidentifier) -> Record:
        """Without metadata, a pseudonym still tells one patient's records from another's."""
        if not self.identifiers:
            record = deidentifier.masked(record)
        if self.metadata:
            return record
        bare = replace(record, id=uuid, meta={}, extra={}, source=Source())
        if record.owner == record.text:
            return bare
        meta = {"patient": deidentifier.pseudonym(record.owner)}
        return replace(bare, meta=meta, source=Source(patient_column="patient"))
