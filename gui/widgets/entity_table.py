"""The table of a note's entities."""

from collections.abc import Callable

from bingli.annotation.language import _
from bingli.annotation.spans import ASSERTION_NAMES, Span
from bingli.core.terminology.coding.span_codes import PROPOSED_CODE, SEPARATOR
from bingli.gui.widgets.tables import LazyRows, StyledCell, TableView
from bingli.gui.widgets.text_view import TextView


def assertion_of(span: Span) -> str:
    """The name of the span's assertion, with the cue that decided it."""
    name = _(ASSERTION_NAMES[span.assertion]) if span.assertion else ""
    return f"{name} ({span.cue})" if name and span.cue else name


def code_of(span: Span) -> str:
    """The span's code, and any proposed code with the word “proposed”."""
    parts = [span.code] if span.code else []
    if proposed := span.attributes.get(PROPOSED_CODE):
        parts.append(_("{code} (proposed)", code=proposed))
    return SEPARATOR.join(parts)


def _confidence_of(span: Span) -> str:
    return f"{span.confidence:.2f}" if span.confidence else ""


class EntityTable(TableView):
    """A row for each entity. Picking one in the table or in the text picks it in both."""

    def __init__(self, view: TextView) -> None:
        super().__init__(stretch=0)
        self._view = view
        self._following = False
        # Only the rows in sight are measured, since the table is filled again at every edit.
        self.horizontalHeader().setResizeContentsPrecision(0)
        view.picked.connect(self._follow)
        self.selectionModel().selectionChanged.connect(self._pick_in_text)

    def refresh(self) -> None:
        text, spans, schema = self._view.text, self._view.spans, self._view.schema
        suggested = self._view.suggested
        types = {kind.name: StyledCell(kind.label, kind.colour) for kind in schema.types}
        columns: dict[str, Callable[[Span], str | StyledCell]] = {
            _("Entity"): lambda s: StyledCell(text[s.start : s.end], faint=s in suggested),
            _("Type"): lambda span: types[span.type],
        }
        optional = {_("Assertion"): assertion_of, _("Code"): code_of}
        if not suggested:
            optional[_("Confidence")] = _confidence_of
        columns |= {title: cell for title, cell in optional.items() if any(map(cell, spans))}
        rows = LazyRows(len(spans), lambda at: [cell(spans[at]) for cell in columns.values()])
        self.fill(list(columns), rows)
        self._follow()

    def _follow(self) -> None:
        self._following = True
        if current := self._view.current:
            self.selectRow(self._view.spans.index(current))
        else:
            self.clearSelection()
        self._following = False

    def _pick_in_text(self) -> None:
        if not self._following and (chosen := self.selectionModel().selectedRows()):
            self._view.pick(self._view.spans[chosen[0].row()])
