"""The first format."""

from alembic import op
from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Float,
    ForeignKeyConstraint,
    Integer,
    PrimaryKeyConstraint,
    Text,
    UniqueConstraint,
)
from sqlalchemy.types import TypeEngine

revision = "0001"
down_revision = None

Columns = dict[str, type[TypeEngine]]  # type: ignore[type-arg]


def _create(
    table: str,
    columns: Columns,
    *,
    nullable: tuple[str, ...] = (),
    unique: tuple[str, ...] = (),
    indexed: tuple[str, ...] = (),
    owners: dict[str, str] | None = None,
    references: dict[str, str] | None = None,
) -> None:
    links = [(links or {}, rule) for links, rule in ((owners, "CASCADE"), (references, None))]
    op.create_table(
        table,
        Column("id", Integer, nullable=False),
        *(Column(name, kind, nullable=name in nullable) for name, kind in columns.items()),
        PrimaryKeyConstraint("id", name=f"pk_{table}"),
        *(
            UniqueConstraint(*names.split(), name=f"uq_{table}_{'_'.join(names.split())}")
            for names in unique
        ),
        *(
            ForeignKeyConstraint([name], [f"{to}.id"], name=f"fk_{table}_{name}", ondelete=rule)
            for targets, rule in links
            for name, to in targets.items()
        ),
    )
    for names in map(str.split, indexed):
        op.create_index(f"ix_{table}_{'_'.join(names)}", table, names)


def upgrade() -> None:
    _create("project", {"uuid": Text, "created": Text, "guideline": Text}, unique=("uuid",))
    _create(
        "entity_types",
        dict.fromkeys(("uuid", "name", "chinese", "english", "colour", "key"), Text)
        | {"position": Integer, "aliases": JSON, "edited": Boolean},
        nullable=("position",),
        unique=("uuid", "name"),
    )
    _create("imports", {"created": Text, "name": Text, "published": Boolean})
    _create("patients", {"uuid": Text, "number": Text}, unique=("uuid", "number"))
    _create(
        "records",
        {
            "uuid": Text,
            "import_id": Integer,
            "patient_id": Integer,
            "for_extraction": Boolean,
            "fingerprint": Text,
            "key": Text,
            "source": JSON,
            "meta": JSON,
            "extra": JSON,
            "text": Text,
        },
        nullable=("patient_id", "key"),
        unique=("uuid", "fingerprint"),
        indexed=("import_id", "patient_id"),
        owners={"import_id": "imports"},
        references={"patient_id": "patients"},
    )
    _create(
        "layers",
        {"uuid": Text, "created": Text, "kind": Text, "name": Text, "model": Text, "details": JSON},
        nullable=("name", "model"),
        unique=("uuid", "name"),
    )
    _create(
        "annotations",
        {
            "layer_id": Integer,
            "record_id": Integer,
            "status": Text,
            "revision": Integer,
            "learned": Boolean,
            "reading": JSON,
            "flagged": Boolean,
            "comment": Text,
            "rejected": JSON,
            "lineage": Text,
        },
        nullable=("reading", "rejected"),
        unique=("layer_id record_id",),
        indexed=("record_id", "layer_id status"),
        owners={"layer_id": "layers", "record_id": "records"},
    )
    _create(
        "spans",
        {
            "annotation_id": Integer,
            "start": Integer,
            "end": Integer,
            "type_id": Integer,
            "assertion": Text,
            "origin": Text,
            "confidence": Float,
            "extra": JSON,
        },
        nullable=("assertion", "confidence", "extra"),
        indexed=("annotation_id",),
        owners={"annotation_id": "annotations"},
        references={"type_id": "entity_types"},
    )
    _create(
        "history",
        {
            "at": Text,
            "action": Text,
            "layer_id": Integer,
            "record_id": Integer,
            "details": JSON,
            "stack": Text,
        },
        nullable=("layer_id", "record_id", "stack"),
        indexed=("record_id", "stack"),
        references={"layer_id": "layers", "record_id": "records"},
    )
    _create("settings", {"name": Text, "value": JSON}, unique=("name",))
    _create(
        "verdicts",
        {"at": Text, "finding": Text, "notes": JSON, "code": Integer, "sampled": Boolean},
    )
    _create(
        "checks",
        {"at": Text, "annotation_id": Integer, "passed": Boolean},
        indexed=("annotation_id",),
        owners={"annotation_id": "annotations"},
    )
