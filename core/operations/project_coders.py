"""The coders of a project, which are kept for as long as it is open."""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

from bingli.annotation.language import _
from bingli.core.runtime.progress import SILENT, Progress
from bingli.core.store.project import Project
from bingli.core.terminology.coding.code_list import CodeList
from bingli.core.terminology.coding.coder import Coder
from bingli.core.terminology.coding.coders import Coders
from bingli.core.terminology.coding.span_codes import SEPARATOR
from bingli.core.terminology.coding.values import Confirmed, ListKind
from bingli.core.terminology.names import Term

_kept: WeakKeyDictionary[Project, dict[ListKind, Coder]] = WeakKeyDictionary()


class ProjectCoders(Coders):
    """Codes against a project's lists and dictionary, with all that people have confirmed.

    Indexing a list and training take seconds, so the results are cached for each project.
    """

    def __init__(self, project: Project, progress: Progress = SILENT) -> None:
        super().__init__(project.studies.terms())
        self._project, self._progress = project, progress
        self.version = project.codings.version()
        self.kinds |= set(project.codings.lists())

    def terms(self, kind: ListKind) -> Sequence[Term]:
        return [*self._project.codings.terms(kind), *super().terms(kind)]

    def confirmed(self, kind: ListKind) -> Sequence[Confirmed]:
        return self._project.codings.confirmed(kind)

    def code_list(self, kind: ListKind) -> CodeList:
        self._progress.step(_("Reading the list"))
        terms, earlier = self.terms(kind), _kept.get(self._project, {}).get(kind)
        return earlier.codes if earlier and earlier.codes.terms == terms else CodeList(terms, kind)

    def _new_coder(self, kind: ListKind) -> Coder:
        return relearned(self._project, self.code_list(kind), self._progress)


def relearned(project: Project, codes: CodeList, progress: Progress) -> Coder:
    """A coder for the project's list that knows every coding confirmed until now."""
    confirmed = []
    # An annotator's code may depend on its sentence, so elsewhere it is only a proposal.
    for text, joined in project.codings.annotated(codes.kind):
        if terms := list(filter(None, map(codes.term, joined.split(SEPARATOR)))):
            confirmed.append(Confirmed(text, terms, disputed=True))
    confirmed += project.codings.confirmed(codes.kind)
    kept = _kept.setdefault(project, {})
    earlier = kept.get(codes.kind)
    if not (earlier and earlier.codes is codes and earlier.confirmed == confirmed):
        kept[codes.kind] = Coder(codes, confirmed, progress, earlier)
    return kept[codes.kind]
