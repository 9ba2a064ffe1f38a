"""A note's entities as a table, whose selection follows the text's and leads it."""

from bingli.annotation.language import _
from bingli.gui.widgets.tables import Cell, Table
from bingli.gui.widgets.text_view import TextView


class EntityTable(Table):
    def __init__(self, view: TextView) -> None:
        super().__init__(stretch=0)
        self._view = view
        self._following = False
        view.picked.connect(self._follow)
        self.selectionModel().selectionChanged.connect(self._lead)

    def refresh(self) -> None:
        text, spans, schema = self._view.text, self._view.spans, self._view.schema
        sure = any(span.confidence is not None for span in spans)
        rows: list[list[str | Cell]] = []
        for span in spans:
            kind = schema[span.type]
            confidence = "" if span.confidence is None else f"{span.confidence:.2f}"
            position = f"{span.start}–{span.end}"
            rows.append(
                [text[span.start : span.end], Cell(kind.label, kind.colour), position, confidence]
            )
        self.fill([_("Entity"), _("Type"), _("Position"), _("Confidence")][: 3 + sure], rows)
        self._follow()

    def _follow(self) -> None:
        self._following = True
        if current := self._view.current:
            self.selectRow(self._view.spans.index(current))
        else:
            self.clearSelection()
        self._following = False

    def _lead(self) -> None:
        if not self._following and (chosen := self.selectionModel().selectedRows()):
            self._view.pick(self._view.spans[chosen[0].row()])
