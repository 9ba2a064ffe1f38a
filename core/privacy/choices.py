"""What the user chose when a project was de-identified, which holds for all that follows."""

import json
from collections.abc import Sequence
from pathlib import Path

from bingli.annotation.formats.read_report import ReadReport
from bingli.core.privacy.deidentifier import Choices, Deidentifier, pseudonym_key
from bingli.core.runtime.files import replacing
from bingli.core.runtime.scratch import home
from bingli.core.store.project import Project


def _file(project: Project) -> Path:
    """The choices name people, so they stay on this PC with the key."""
    return home() / f"masks-{project.team.identity()[0]}.json"


def is_deidentified(project: Project) -> bool:
    return bool(project.setting("deidentified"))


def project_choices(project: Project) -> Choices:
    path = _file(project)
    return Choices(**json.loads(path.read_bytes())) if path.exists() else Choices()


def project_deidentifier(project: Project) -> Deidentifier:
    return Deidentifier(pseudonym_key(), project_choices(project))


def stored_names(
    project: Project, name: str, reports: Sequence[ReadReport]
) -> tuple[str, Sequence[ReadReport]]:
    """What the project may store of the names of a run's files, which may name patients."""
    if not is_deidentified(project) or not reports:
        return name, reports
    deidentifier = project_deidentifier(project)
    return deidentifier.file_name(name), list(map(deidentifier.report, reports))


def remember(project: Project, choices: Choices) -> None:
    chosen = {
        "keep": sorted(choices.keep),
        "also": list(choices.also),
        "columns": dict(choices.columns),
    }
    with replacing(_file(project), private=True) as file:
        file.write(json.dumps(chosen).encode())
    project.set_setting("deidentified", True)
