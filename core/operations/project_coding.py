"""Loading lists and earlier codings into a project, and keeping a run's codes up to date."""

from dataclasses import replace
from pathlib import Path

from bingli.annotation.language import _
from bingli.annotation.problems import Problem
from bingli.core.operations.project_coders import ProjectCoders
from bingli.core.runtime.batches import batched
from bingli.core.runtime.progress import Progress
from bingli.core.store.project import Project
from bingli.core.store.values import Layer
from bingli.core.terminology.coding.code_list import CodeList
from bingli.core.terminology.coding.earlier import read_earlier
from bingli.core.terminology.coding.lists import read_code_list
from bingli.core.terminology.coding.values import Confirmed, ListKind, wording_key

BATCH = 200


def load_list(project: Project, kind: ListKind, path: Path, progress: Progress) -> None:
    """Load the project's code list. Earlier decisions are matched to it by name or by code."""
    progress.step(_("Reading the list"))
    terms = read_code_list(path, progress.note)
    # Drugs' codes, and a hospital's own, have no known shape.
    if (shape := ListKind.of_list(terms)) not in (kind, ListKind.DRUGS) and kind != ListKind.DRUGS:
        raise Problem(
            _(
                "The codes in {path} look like those of “{found}”, not “{wanted}”.",
                path=path,
                found=shape.title_text,
                wanted=kind.title_text,
            )
        )
    codes = CodeList(terms, kind)
    decisions: dict[str, Confirmed | None] = {}
    for old in project.codings.confirmed(kind):
        found = [codes.term(term.code, term.name) for term in old.terms]
        new = tuple(replace(term, synonyms=()) for term in found if term)
        if new != old.terms:
            # A code may mean something else in another edition, so only a name is trusted.
            same_names = [term.name for term in new] == [term.name for term in old.terms]
            disputed = old.disputed or not same_names
            decisions[old.text] = Confirmed(old.text, new, disputed) if new else None
    project.codings.load(kind, path.name, decisions, terms)
    progress.note(_("Terms in the list: {count:,}.", count=len(terms)))
    if lost := sum(1 for each in decisions.values() if each is None or each.disputed):
        progress.note(
            _(
                "Wordings to review again, as this list lacks their names: {count}.",
                count=lost,
            )
        )


def load_earlier(project: Project, kind: ListKind, path: Path, progress: Progress) -> None:
    """Learn from a hospital's earlier codings. What was already decided here stays."""
    codes = ProjectCoders(project, progress).code_list(kind)
    known = (each for each in project.codings.confirmed(kind) if not each.disputed)
    decided = {wording_key(each.text) for each in known}
    found = read_earlier(path, codes, progress.note)
    new = {each.text: each for each in found if wording_key(each.text) not in decided}
    project.codings.load(kind, path.name, new)
    progress.note(_("Wordings learned: {count:,}.", count=len(new)))
    if len(new) < len(found):
        progress.note(
            _(
                "Wordings that were already confirmed, and stay as they are: {count:,}.",
                count=len(found) - len(new),
            )
        )


def update_proposals(project: Project, run: Layer, kind: ListKind, progress: Progress) -> None:
    """Code the wordings that still need review again, with all that has been confirmed since."""
    coders = ProjectCoders(project, progress)
    waiting = [each for each in project.codings.wordings(run, kind) if each.needs_review]
    for batch in batched(progress.each(_("Coding"), waiting, len(waiting)), BATCH):
        results = ((each, coders.span_codes(kind, each.text)) for each in batch)
        project.codings.propose(
            kind, {each.text: codes for each, codes in results if codes != each.codes}
        )
