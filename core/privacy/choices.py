"""The user's choices about a project's identifiers. They apply to every later import and export.

The choices name people, so they stay on this PC with the key, and not in the project.
"""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bingli.annotation.formats.read_report import ReadReport
from bingli.annotation.language import _
from bingli.annotation.problems import Problem
from bingli.core.privacy.deidentifier import Choices, Deidentifier, pseudonym_key
from bingli.core.privacy.erased import ErasedStrings, hashed
from bingli.core.runtime.files import replacing
from bingli.core.runtime.scratch import home
from bingli.core.store.strings import rewritten

if TYPE_CHECKING:
    # The commands that open no project do not load the database.
    from bingli.core.store.project import Project


def _file(project: "Project") -> Path:
    return home() / f"masks-{project.team.identity()[0]}.json"


def _read(project: "Project") -> dict[str, Any]:
    path = _file(project)
    saved = json.loads(path.read_bytes()) if path.exists() else {}
    return {"keep": [], "also": [], "columns": {}, "erased": []} | saved


def _save(project: "Project", **changed: object) -> None:
    saved = _read(project) | changed
    with replacing(_file(project), private=True) as file:
        file.write(json.dumps(saved).encode())


def is_deidentified(project: "Project") -> bool:
    return bool(project.setting("deidentified"))


def project_choices(project: "Project") -> Choices:
    saved = _read(project)
    return Choices(saved["keep"], saved["also"], saved["columns"])


def project_deidentifier(project: "Project") -> Deidentifier:
    return Deidentifier(pseudonym_key(), project_choices(project))


def erased_strings(project: "Project") -> ErasedStrings | None:
    """What the user has masked everywhere in this project, if anything."""
    remembered = _read(project)["erased"]
    return ErasedStrings(pseudonym_key(), remembered) if remembered else None


def refuse_raw_records(project: "Project") -> None:
    """A project that is called de-identified must hold no raw text, not even in a backup."""
    if not is_deidentified(project) and project.has_had_records():
        raise Problem(
            _(
                "{path} or its backups already hold records that are not de-identified, and they "
                "would stay as they are. Nothing was imported. De-identify into a new project. To "
                "take your labels along, export the corpus and import it there.",
                path=project.path,
            )
        )


def remember(project: "Project", choices: Choices) -> None:
    """Make the project a de-identified one, which masks every later import by these choices."""
    refuse_raw_records(project)
    _save(
        project, keep=sorted(choices.keep), also=list(choices.also), columns=dict(choices.columns)
    )
    project.set_setting("deidentified", True)


def remember_erased(project: "Project", text: str) -> None:
    """Add a string's hash, and drop any earlier choice that spells the string out."""
    key, saved = pseudonym_key(), _read(project)
    erased = ErasedStrings(key, [hashed(key, text)])
    spelled_out = [each for each in saved["also"] if erased.find(each)]
    hashes = {*saved["erased"], *(hashed(key, each) for each in (text, *spelled_out))}
    _save(
        project,
        erased=sorted(hashes),
        keep=[each for each in saved["keep"] if not erased.find(each)],
        also=[each for each in saved["also"] if each not in spelled_out],
    )


def stored_names(
    project: "Project", name: str, reports: Sequence[ReadReport]
) -> tuple[str, Sequence[ReadReport]]:
    """Mask an import's name and reports before they are stored, as file names may name patients."""
    if is_deidentified(project) and reports:
        deidentifier = project_deidentifier(project)
        return deidentifier.file_name(name), list(map(deidentifier.report, reports))
    if erased := erased_strings(project):
        reports = [ReadReport(**rewritten(asdict(each), erased.rewrite)) for each in reports]
        return erased.rewrite(name), reports
    return name, reports
