"""The second format: roles, span identity, attributes, relations, observations and the split.

It runs in one transaction, so a project that is killed halfway through is still whole in the first
format. It imports nothing from outside the migrations, which will go on changing.
"""

import json
from typing import Any
from uuid import uuid4

from alembic import op
from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Connection,
    ForeignKey,
    Integer,
    Text,
    UniqueConstraint,
)

from bingli.core.store.migrations.studies_0002 import add_studies

revision = "0002"
down_revision = "0001"

# The first format's rules went by these names.
_ROLES = {
    "disease": ("Dis", "疾病和诊断", "dis", "疾病", "诊断"),
    "symptom": ("Sym", "症状", "sym"),
    "sign": ("Abn", "体征"),
    "test": ("Test", "影像检查", "实验室检验", "ite", "检查", "检验", "化验"),
    "treatment": ("Tre", "手术", "pro", "治疗"),
    "drug": ("Med", "药物", "dru"),
    "site": ("解剖部位", "bod", "部位"),
}


def upgrade() -> None:
    connection = op.get_bind()
    _change_tables()
    _add_coding_tables()
    _add_guideline_versions()
    _give_roles(connection)
    _move_span_keys(connection)
    _define_attributes(connection)
    _update_history(connection)
    add_studies(connection)
    _add_checksums(connection)
    connection.exec_driver_sql(
        "UPDATE annotations SET versions = coalesce((SELECT 'entities=' || "
        "json_extract(details, '$.version') FROM layers WHERE layers.id = layer_id), '') "
        "WHERE status = 'done'"
    )


def _text_column(name: str, default: str = "") -> Column[str]:
    return Column(name, Text, nullable=False, server_default=default)


def _change_tables() -> None:
    with op.batch_alter_table("records") as records:
        records.drop_index("ix_records_patient_id")
        records.drop_column("patient_id")
        records.add_column(Column("part", Text))
    op.drop_table("patients")
    op.add_column("project", Column("definitions", JSON))
    op.add_column("entity_types", _text_column("role", "none"))
    for name in ("relations", "labels", "observations"):
        op.add_column("annotations", Column(name, JSON))
    op.add_column("annotations", _text_column("versions"))
    op.add_column("spans", Column("number", Integer, nullable=False, server_default="0"))
    for name in ("cue", "name", "code"):
        op.add_column("spans", _text_column(name))
    op.add_column("spans", Column("details", JSON))


def _add_checksums(connection: Connection) -> None:
    """The SQL function `checksum` is the CRC-32 of a text in UTF-8."""
    op.add_column("records", Column("checksum", Integer))
    connection.exec_driver_sql("UPDATE records SET checksum = checksum(text)")


def _add_coding_tables() -> None:
    op.create_table(
        "code_lists",
        Column("id", Integer, primary_key=True),
        Column("kind", Text, nullable=False),
        Column("name", Text, nullable=False),
        Column("size", Integer, nullable=False),
        Column("terms", JSON, nullable=False),
        UniqueConstraint("kind", name="uq_code_lists_kind"),
    )
    op.create_table(
        "wordings",
        Column("id", Integer, primary_key=True),
        Column("kind", Text, nullable=False),
        Column("key", Text, nullable=False),
        Column("text", Text, nullable=False),
        Column("decision", JSON),
        Column("codes", JSON, nullable=False),
    )
    op.create_index("ix_wordings_key", "wordings", ["key"])
    op.create_table(
        "coded_spans",
        Column("span_id", Integer, ForeignKey("spans.id", ondelete="CASCADE"), primary_key=True),
        Column(
            "wording_id", Integer, ForeignKey("wordings.id", ondelete="CASCADE"), nullable=False
        ),
    )
    op.create_index("ix_coded_spans_wording_id", "coded_spans", ["wording_id"])


def _add_guideline_versions() -> None:
    op.create_table(
        "guidelines",
        Column("id", Integer, primary_key=True),
        Column("created", Text, nullable=False),
        Column("text", Text, nullable=False),
        Column("names", JSON, nullable=False),
        Column("note", Text, nullable=False),
    )
    op.add_column("annotations", _text_column("purpose", "new"))
    op.add_column("annotations", Column("guideline", Integer, nullable=False, server_default="1"))
    op.add_column("annotations", Column("reopened", Boolean, nullable=False, server_default="0"))


def _role(row: dict[str, Any]) -> str:
    """A type that was renamed has its first name among its aliases."""
    names = (row["name"], *row["aliases"])
    return next((role for name in names for role in _ROLES if name in _ROLES[role]), "none")


def _give_roles(connection: Connection) -> None:
    for id_, name, aliases in connection.exec_driver_sql(
        "SELECT id, name, aliases FROM entity_types"
    ).all():
        role = _role({"name": name, "aliases": json.loads(aliases)})
        connection.exec_driver_sql("UPDATE entity_types SET role = ? WHERE id = ?", (role, id_))


def _take_known_keys(extra: dict[str, Any]) -> dict[str, Any]:
    """Remove the cue and the attributes from a span's free keys, if they have the usual shape."""
    known: dict[str, Any] = {}
    if isinstance(extra.get("cue"), str) and extra["cue"]:
        known["cue"] = extra.pop("cue")
        if known["cue"].endswith("…"):
            known["doubt"] = "comma"
    given = extra.get("attributes")
    if isinstance(given, dict) and given and all(v and isinstance(v, str) for v in given.values()):
        known["attributes"] = extra.pop("attributes")
    return known


def _as_json(value: dict[str, Any]) -> str | None:
    return json.dumps(value, ensure_ascii=False) if value else None


def _move_span_keys(connection: Connection) -> None:
    connection.exec_driver_sql("UPDATE spans SET number = id")
    waiting = (
        "SELECT id, extra FROM spans WHERE id > ? AND extra IS NOT NULL ORDER BY id LIMIT 9999"
    )
    last = 0
    while rows := connection.exec_driver_sql(waiting, (last,)).all():
        changes = []
        for last, stored in rows:
            extra = json.loads(stored)
            known = _take_known_keys(extra)
            changes.append((known.pop("cue", ""), _as_json(known), _as_json(extra), last))
        connection.exec_driver_sql(
            "UPDATE spans SET cue = ?, details = ?, extra = ? WHERE id = ?", changes
        )


def _define_attributes(connection: Connection) -> None:
    """The attributes that people's labels were imported with become free text in the schema."""
    names = connection.exec_driver_sql(
        "SELECT DISTINCT attribute.key FROM layers "
        "JOIN annotations ON layer_id = layers.id JOIN spans ON annotation_id = annotations.id "
        "JOIN json_each(spans.details, '$.attributes') AS attribute "
        "WHERE layers.kind != 'run' AND attribute.key != 'assertion' ORDER BY 1"
    )
    items = {}
    for position, name in enumerate(names.scalars(), 1):
        definition = {"name": name, "uuid": (uuid := uuid4().hex)}
        items[uuid] = {"group": "attributes", "position": position, "definition": definition}
    connection.exec_driver_sql("UPDATE project SET definitions = ?", (_as_json(items),))


def _update_history(connection: Connection) -> None:
    """Undoing an earlier edit must restore spans and types in their new form."""
    edits = connection.exec_driver_sql("SELECT id, details FROM history WHERE stack IS NOT NULL")
    for id_, stored in edits.all():
        details = json.loads(stored)
        for side in ("undo", "redo"):
            for record in details["records"]:
                for span in record[side]["spans"]:
                    span |= _take_known_keys(span["extra"])
            if "schema" in details:
                for row in details["schema"][side]["types"].values():
                    row["role"] = _role(row)
        connection.exec_driver_sql(
            "UPDATE history SET details = ? WHERE id = ?", (_as_json(details), id_)
        )
