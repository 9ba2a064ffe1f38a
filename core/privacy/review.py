"""What de-identifying would hide, for the user to review."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from bingli.annotation.language import _
from bingli.annotation.records import Record
from bingli.core.privacy.columns import column_kind
from bingli.core.privacy.deidentifier import Deidentifier
from bingli.core.privacy.detection import KINDS

CONTEXT = 14


@dataclass
class Found:
    """The identifiers and the columns of a set of records."""

    counts: Counter[tuple[str, str]] = field(default_factory=Counter)
    """How often each identifier occurs, by its kind and text."""
    contexts: dict[tuple[str, str], str] = field(default_factory=dict)
    columns: dict[str, bool] = field(default_factory=dict)
    """Every column, and whether it identifies someone."""

    def add(self, record: Record, deidentifier: Deidentifier) -> None:
        for name in (*record.meta, *record.extra):
            self.columns[name] = self.columns.get(name) or bool(column_kind(name, record.source))
        for text, span in deidentifier.identifiers(record):
            key = span.type, text[span.start : span.end]
            self.counts[key] += 1
            around = text[max(0, span.start - CONTEXT) : span.end + CONTEXT]
            self.contexts.setdefault(key, " ".join(around.split()))

    @staticmethod
    def titles() -> list[str]:
        return [_("Identifier"), _("Kind"), _("Times"), _("Context")]

    def rows(self) -> list[tuple[str, str, int, str]]:
        """The identifiers, commonest first, since wrongly masked words tend to be common."""
        return [
            (text, _(KINDS[kind]), count, self.contexts[kind, text])
            for (kind, text), count in self.counts.most_common()
        ]

    def lines(self) -> Iterator[str]:
        kinds = Counter(kind for kind, _text in self.counts.elements())
        counts = ", ".join(f"{_(KINDS[kind])} {count}" for kind, count in kinds.items())
        yield _("Found in the text: {counts}", counts=counts or 0)
        if hidden := [name for name, identifies in self.columns.items() if identifies]:
            yield _("Columns replaced by pseudonyms: {names}", names=", ".join(hidden))
