"""The part of migration 0002 that turns a project's findings, verdicts and runs into one study."""

import json
from datetime import UTC, datetime
from typing import Any

from alembic import op
from sqlalchemy import JSON, Boolean, Column, Connection, ForeignKey, Integer, Text


def add_studies(connection: Connection) -> None:
    _create_tables()
    stored = connection.exec_driver_sql(
        "SELECT name, value FROM settings WHERE name IN ('findings', 'by_visit')"
    )
    settings = {name: json.loads(value) for name, value in stored}
    variables = list(map(_variable, settings.get("findings", ())))
    verdicts = connection.exec_driver_sql(
        "SELECT at, finding, notes, code, sampled FROM verdicts ORDER BY id"
    ).all()
    runs = connection.exec_driver_sql(
        "SELECT id FROM layers WHERE kind = 'run' AND name IS NOT NULL ORDER BY id"
    ).all()
    if variables or verdicts or runs:
        design = {"variables": variables, "by_visit": bool(settings.get("by_visit"))}
        connection.exec_driver_sql(
            "INSERT INTO studies (id, created, design) VALUES (1, ?, ?)",
            (datetime.now(UTC).isoformat(timespec="seconds"), _as_json(design)),
        )
    for (run,) in runs:
        connection.exec_driver_sql(
            "INSERT INTO study_runs (study_id, layer_id) VALUES (1, ?)", (run,)
        )
    definitions = {variable["name"]: _as_json(variable) for variable in variables}
    for at, finding, notes, code, sampled in verdicts:
        connection.exec_driver_sql(
            "INSERT INTO corrections (at, study_id, variable, definition, owner, notes, value, "
            "sample, active) VALUES (?, 1, ?, ?, '', ?, ?, ?, 1)",
            (at, finding, definitions.get(finding), notes, str(code), "{}" if sampled else None),
        )
    connection.exec_driver_sql("DELETE FROM settings WHERE name IN ('findings', 'by_visit')")
    op.drop_table("verdicts")


def _variable(finding: dict[str, Any]) -> dict[str, Any]:
    return {"type_group" if key == "among" else key: value for key, value in finding.items()}


def _as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _create_tables() -> None:
    _create("studies", {}, _text("created"), Column("design", JSON, nullable=False))
    _create("study_runs", {"study_id": "studies", "layer_id": "layers"})
    _create(
        "corrections",
        {"study_id": "studies"},
        *map(_text, ("at", "variable", "owner", "value")),
        Column("definition", JSON),
        Column("notes", JSON, nullable=False),
        Column("automatic", Text),
        Column("sample", JSON),
        Column("active", Boolean, nullable=False),
    )
    _create(
        "study_edits",
        {"study_id": "studies"},
        Column("details", JSON, nullable=False),
        Column("stack", Text),
    )


def _text(name: str) -> Column[str]:
    return Column(name, Text, nullable=False)


def _create(table: str, owners: dict[str, str], *columns: Column[Any]) -> None:
    """`owners` gives the table that each foreign key refers to."""
    keys = [
        Column(
            name,
            Integer,
            ForeignKey(f"{owner}.id", ondelete="CASCADE", name=f"fk_{table}_{name}"),
            nullable=False,
        )
        for name, owner in owners.items()
    ]
    op.create_table(table, Column("id", Integer, primary_key=True), *keys, *columns)
    for name in owners:
        op.create_index(f"ix_{table}_{name}", table, [name])
