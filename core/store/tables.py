"""The tables, as the latest migration leaves them."""

from datetime import UTC, datetime
from typing import Any
from uuid import uuid4
from zlib import crc32

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Float,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
)

metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    }
)


def new_uuid() -> str:
    return uuid4().hex


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def checksum(text: str) -> int:
    return crc32(text.encode())


def _identity() -> tuple[Column[Any], ...]:
    """A number for use in this file, and a random UUID that is the same on every PC."""
    return (
        Column("id", Integer, primary_key=True),
        Column("uuid", Text, nullable=False, unique=True, default=new_uuid),
    )


def _owner(name: str, table: str, *, index: bool = True) -> Column[int]:
    key = ForeignKey(f"{table}.id", ondelete="CASCADE")
    return Column(name, Integer, key, nullable=False, index=index)


project = Table(
    "project",
    metadata,
    *_identity(),
    Column("created", Text, nullable=False, default=now),
    Column("guideline", Text, nullable=False),
    # The attributes, relation types and record labels. See definitions.py.
    Column("definitions", JSON(none_as_null=True)),
)

entity_types = Table(
    "entity_types",
    metadata,
    *_identity(),
    Column("name", Text, nullable=False, unique=True),
    Column("chinese", Text, nullable=False),
    Column("english", Text, nullable=False),
    Column("colour", Text, nullable=False),
    Column("key", Text, nullable=False),
    # Null for a type that only predictions have. It is not offered for labelling.
    Column("position", Integer),
    Column("aliases", JSON, nullable=False),
    # Once it has been edited, the history refers to it and it is never swept away.
    Column("edited", Boolean, nullable=False, default=False),
    Column("role", Text, nullable=False, server_default="none"),
)

imports = Table(
    "imports",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("created", Text, nullable=False, default=now),
    Column("name", Text, nullable=False),
    Column("published", Boolean, nullable=False, default=False),
)

records = Table(
    "records",
    metadata,
    *_identity(),
    _owner("import_id", "imports"),
    Column("for_extraction", Boolean, nullable=False),
    # A hash of the row's values, which must never leave the project: it could be guessed back.
    Column("fingerprint", Text, nullable=False, unique=True),
    # The id that a JSONL file gave it.
    Column("key", Text),
    Column("source", JSON, nullable=False),
    Column("meta", JSON, nullable=False),
    Column("extra", JSON, nullable=False),
    Column("text", Text, nullable=False),
    # "train", "dev" or "test", once its patient has been given a part of the corpus.
    Column("part", Text),
    # The text's checksum, since SQLite does not notice when a disk corrupts a few bytes.
    Column("checksum", Integer, default=lambda row: checksum(row.current_parameters["text"])),
)

layers = Table(
    "layers",
    metadata,
    *_identity(),
    Column("created", Text, nullable=False, default=now),
    Column("kind", Text, nullable=False),
    # Null while the layer is being filled or emptied. Nothing shows it then.
    Column("name", Text, unique=True),
    Column("model", Text),
    Column("details", JSON, nullable=False, default=dict),
)

annotations = Table(
    "annotations",
    metadata,
    Column("id", Integer, primary_key=True),
    _owner("layer_id", "layers", index=False),
    _owner("record_id", "records"),
    Column("status", Text, nullable=False),
    Column("revision", Integer, nullable=False),
    Column("learned", Boolean, nullable=False, default=False),
    # For a run over a row that was already there: its meta and source as read for this run.
    Column("reading", JSON(none_as_null=True)),
    Column("flagged", Boolean, nullable=False, default=False),
    Column("comment", Text, nullable=False, default=""),
    Column("rejected", JSON(none_as_null=True)),
    Column("lineage", Text, nullable=False, default=""),
    # Lists of [head, tail, type, other keys], where head and tail are the numbers of spans.
    Column("relations", JSON(none_as_null=True)),
    Column("labels", JSON(none_as_null=True)),
    Column("observations", JSON(none_as_null=True)),
    # For a run: the version of each stage that has read the record.
    Column("versions", Text, nullable=False, server_default=""),
    # For an annotator: why they have the record, the guideline's version that they were given, and
    # whether they had finished it and it has not come back since it was handed out again.
    Column("purpose", Text, nullable=False, server_default="new"),
    Column("guideline", Integer, nullable=False, server_default="1"),
    Column("reopened", Boolean, nullable=False, server_default="0"),
    UniqueConstraint("layer_id", "record_id"),
    Index(None, "layer_id", "status"),
)

spans = Table(
    "spans",
    metadata,
    Column("id", Integer, primary_key=True),
    _owner("annotation_id", "annotations"),
    Column("start", Integer, nullable=False),
    Column("end", Integer, nullable=False),
    Column("type_id", Integer, ForeignKey("entity_types.id"), nullable=False),
    Column("assertion", Text),
    Column("origin", Text, nullable=False),
    Column("confidence", Float),
    Column("extra", JSON(none_as_null=True)),
    # `Span.id`, which tells it from the other spans of its annotation.
    Column("number", Integer, nullable=False, server_default="0"),
    Column("cue", Text, nullable=False, server_default=""),
    Column("name", Text, nullable=False, server_default=""),
    Column("code", Text, nullable=False, server_default=""),
    # The attributes, their evidence and any doubt, under the names that `Span` gives them.
    Column("details", JSON(none_as_null=True)),
)

checks = Table(
    "checks",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("at", Text, nullable=False, default=now),
    _owner("annotation_id", "annotations"),
    Column("passed", Boolean, nullable=False),
)

guidelines = Table(
    "guidelines",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("created", Text, nullable=False, default=now),
    Column("text", Text, nullable=False),
    # Pairs such as ["type", "Dis"], for all that could be labelled under this version.
    Column("names", JSON, nullable=False),
    Column("note", Text, nullable=False, default=""),
)

settings = Table(
    "settings",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("value", JSON, nullable=False),
)

studies = Table(
    "studies",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("created", Text, nullable=False, default=now),
    # Its name, variables, criteria and column choices, as `Study.design` gives them.
    Column("design", JSON, nullable=False),
)

# The runs of each study. It shows the one that was added last.
study_runs = Table(
    "study_runs",
    metadata,
    Column("id", Integer, primary_key=True),
    _owner("study_id", "studies"),
    _owner("layer_id", "layers"),
)

corrections = Table(
    "corrections",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("at", Text, nullable=False, default=now),
    _owner("study_id", "studies"),
    Column("variable", Text, nullable=False),
    Column("definition", JSON(none_as_null=True)),
    # Hashes of the patient's number and of the notes that were read, so that it needs no run.
    Column("owner", Text, nullable=False),
    Column("notes", JSON, nullable=False),
    Column("value", Text, nullable=False),
    Column("automatic", Text),
    Column("sample", JSON(none_as_null=True)),
    # False once it has been withdrawn or undone. It stays for the audit trail.
    Column("active", Boolean, nullable=False),
)

study_edits = Table(
    "study_edits",
    metadata,
    Column("id", Integer, primary_key=True),
    _owner("study_id", "studies"),
    # Under "undo" and "redo": the parts of the design, and of each correction, to put back.
    Column("details", JSON, nullable=False),
    Column("stack", Text),
)

code_lists = Table(
    "code_lists",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("kind", Text, nullable=False, unique=True),
    Column("name", Text, nullable=False),
    Column("size", Integer, nullable=False),
    # Lists of [code, name, synonym, ...].
    Column("terms", JSON, nullable=False),
)

wordings = Table(
    "wordings",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("kind", Text, nullable=False),
    # The text without case, width or spaces.
    Column("key", Text, nullable=False, index=True),
    Column("text", Text, nullable=False),
    # The terms that a person gave it. Null until it is reviewed.
    Column("decision", JSON(none_as_null=True)),
    # What its spans have now, as a `SpanCodes`.
    Column("codes", JSON, nullable=False),
)

coded_spans = Table(
    "coded_spans",
    metadata,
    Column("span_id", Integer, ForeignKey("spans.id", ondelete="CASCADE"), primary_key=True),
    _owner("wording_id", "wordings"),
)

history = Table(
    "history",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("at", Text, nullable=False, default=now),
    Column("action", Text, nullable=False),
    Column("layer_id", Integer, ForeignKey("layers.id")),
    Column("record_id", Integer, ForeignKey("records.id"), index=True),
    Column("details", JSON, nullable=False),
    # "undo" or "redo" for an edit that is on that stack; null for a line that is only audit.
    Column("stack", Text, index=True),
)
