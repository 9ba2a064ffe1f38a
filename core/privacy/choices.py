"""What the user chose when a project was de-identified, which holds for all that follows."""

import json
from contextlib import suppress
from pathlib import Path

from bingli.core.privacy.deidentifier import Deidentifier, pseudonym_key
from bingli.core.runtime.files import replacing
from bingli.core.runtime.scratch import home
from bingli.core.store.project import Project


def _file(project: Project) -> Path:
    """The choices name people, so they stay on this PC with the key."""
    return home() / f"masks-{project.team.identity()[0]}.json"


def is_deidentified(project: Project) -> bool:
    return bool(project.setting("deidentified"))


def project_deidentifier(project: Project) -> Deidentifier:
    chosen = {}
    with suppress(FileNotFoundError):
        chosen = json.loads(_file(project).read_bytes())
    return Deidentifier(pseudonym_key(), **chosen)


def remember(project: Project, deidentifier: Deidentifier) -> None:
    chosen = {
        "keep": sorted(deidentifier.keep),
        "also": list(deidentifier.also),
        "columns": dict(deidentifier.columns),
    }
    with replacing(_file(project)) as file:
        file.write(json.dumps(chosen).encode())
    project.set_setting("deidentified", True)
