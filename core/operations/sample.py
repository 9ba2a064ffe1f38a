"""The sample study and the sample project. Their notes are fictional and model-written."""

import tomllib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from bingli.annotation.markup import marked
from bingli.annotation.records import Record, Source
from bingli.annotation.schema import built_in
from bingli.assets import ASSETS
from bingli.core.runtime.scratch import home
from bingli.core.store.project import SUFFIX, Project

SAMPLE_EXPORT = ASSETS / "sample_study" / "sample-2024.csv"
SAMPLE_NEXT_EXPORT = ASSETS / "sample_study" / "sample-2025.csv"
"""The clinician's guide follows one study through these two files."""

_COLUMNS = {
    "visit": "住院号",
    "patient": "患者编号",
    "date": "日期",
    "department": "科室",
    "kind": "文书类型",
}


def sample_study_path() -> Path:
    """The sample study has a project of its own, so that it never mixes with real notes."""
    return home() / f"Sample study{SUFFIX}"


def is_sample_study(project: Project) -> bool:
    return project.path.resolve() == sample_study_path().resolve()


def sample_records() -> Iterator[Record]:
    notes = tomllib.loads((ASSETS / "sample.toml").read_text(encoding="utf-8"))["note"]
    for row, note in enumerate(notes, 1):
        yield replace(
            marked(note["text"].strip()),
            meta={title: note[key] for key, title in _COLUMNS.items()},
            source=Source(
                "sample", row=row, id_column="住院号", patient_column="患者编号", date_column="日期"
            ),
        )


def create_sample(path: Path) -> Project:
    """Create the sample project. Every third note is left unlabelled, to practise on."""
    records = [
        replace(record, spans=None) if number % 3 == 2 else record
        for number, record in enumerate(sample_records())
    ]
    project = Project.create(path, built_in("cemr"))
    project.import_records(records, "sample")
    return project
