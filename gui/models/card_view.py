"""A model's card: what it is, what it learned from, and how it scores."""

from datetime import datetime
from typing import Any

from PySide6.QtWidgets import QFormLayout, QWidget

from bingli.annotation.definitions import ASSERTION, ASSERTION_TYPE
from bingli.annotation.language import N_, _
from bingli.annotation.schema import Schema, model_schema
from bingli.core.analysis.evaluation import score_table
from bingli.core.models.folders.card import Card
from bingli.core.runtime.progress import duration
from bingli.gui.widgets.basics import column, label, row
from bingli.gui.widgets.tables import StyledCell, TableView

_COMBINE = {
    "attention": N_("attention over layers"),
    "concat": N_("layers concatenated"),
    "average": N_("layers averaged"),
    "last": N_("last layer only"),
}
VARIANT_NAMES = {
    "ppa": N_("Parallel adapters with prefixes (PPA)"),
    "psa": N_("Sequential adapters with prefixes (PSA)"),
    "pa": N_("Parallel adapters (PA)"),
    "sa": N_("Sequential adapters (SA)"),
    "p-tuning": N_("Prefixes alone (P-tuning)"),
    "prompt": N_("Untrained, with a prompt"),
    "in-context": N_("Untrained, with examples"),
}
FORMAT_NAMES = {"stepwise": N_("stepwise"), "single-step": N_("single-step")}
_DETAIL_TITLES = {
    "relations": (N_("Relation: {name}"), N_("All relations")),
    "attributes": (N_("Attribute: {name}"), N_("All attributes")),
}


class CardView(QWidget):
    """Shows the card of one model."""

    def __init__(self) -> None:
        super().__init__()
        self._facts = QFormLayout(horizontalSpacing=24)
        self._about_scores = label(role="muted", wrap=True)
        self.scores = TableView(stretch=0)
        self.scores.setMinimumHeight(150)
        self._below = row((self.scores, 1))
        self.drift: QWidget | None = None
        heading = label(_("Scores"), "heading")
        self.setLayout(
            column(self._facts, heading, self._about_scores, (self._below, 100), None, spacing=10)
        )

    def show_card(self, card: Card, project: Schema) -> None:
        schema = model_schema(project, card.types)
        while self._facts.rowCount():
            self._facts.removeRow(0)
        for title, fact in _facts(card, schema).items():
            self._facts.addRow(label(title, "muted"), label(fact, wrap=True))
        if self.drift:
            self.drift.deleteLater()
            self.drift = None
        if similarities := card.training.get("similarities"):
            from bingli.gui.widgets.charts import similarity_chart

            self.drift = similarity_chart(similarities)
            self._below.addWidget(self.drift, 1)
            # Qt would otherwise show it only in a later turn of the event loop.
            self.drift.show()
        self._about_scores.setText(_about_scores(card))
        self.scores.setVisible(bool(card.scores))
        if card.scores:
            titles, _rows = score_table(card.scores)
            self.scores.fill([f"{title}      " for title in titles], _score_rows(card, schema))


def _about_scores(card: Card) -> str:
    if measured := card.training.get("on_real_notes"):
        return _(
            "On 190 real notes of Yidu-S4K, with the dictionary, it finds {found:.1f}% of "
            "the labelled entities, and its exact-match F1 for diseases and drugs is "
            "{dis_med_f1:.1f}. Those notes are mostly about cancer. For better results, "
            "mark your own records done on the Annotate page and train on them.",
            **measured,
        )
    if not card.scores:
        return _("There are too few records to hold any back, so there is no dev score.")
    return _(
        "Exact matches, in percent, on {count} dev records that it did not learn from. "
        "They chose the epoch, so new notes may score a little lower.",
        count=card.scores["records"],
    )


def _score_rows(card: Card, schema: Schema) -> list[list[str | StyledCell]]:
    """The entity types, and then any relations and attributes that the model learned."""
    known = schema.with_types(card.scores["types"])
    named: list[tuple[str | StyledCell, list[Any]]] = [
        (StyledCell(known[name].label, known[name].colour) if name in known.names else name, values)
        for name, *values in score_table(card.scores)[1]
    ]
    for key, (title, total) in _DETAIL_TITLES.items():
        if (figures := card.scores.get(key)) and figures["types"]:
            *each, (_all, *sums) = score_table(figures)[1]
            for name, *values in each:
                shown = ASSERTION_TYPE.label if (key, name) == ("attributes", ASSERTION) else name
                named.append((_(title, name=shown), values))
            if len(each) > 1:
                named.append((_(total), sums))
    return [
        [title, *(f"{value:.1f}" if isinstance(value, float) else str(value) for value in values)]
        for title, values in named
    ]


def _method(card: Card) -> list[str]:
    settings, training = card.settings, card.training
    if card.kind == "llm":
        names = VARIANT_NAMES[settings["variant"]], FORMAT_NAMES[settings["format"]]
        return [_("Adapter LLM"), *map(_, names)]
    if card.kind != "bert":
        return [_("Quick learner") if card.kind == "quick" else card.kind]
    method = [_("Multi-level BERT"), _(_COMBINE[settings["combine"]])]
    if settings["depth"]:
        method.append(_("compact, {count} layers", count=settings["depth"]))
    if settings["head"] == "spans":
        method.append(_("nested entities"))
    if training["teacher"]:
        method.append(_("distilled from {name}", name=training["teacher"]))
    return method


def _facts(card: Card, schema: Schema) -> dict[str, str]:
    training = card.training
    kept = []
    if training.get("best_epoch") and card.settings["epochs"] > 1:
        best, epochs = training["best_epoch"], card.settings["epochs"]
        kept = [_("Kept epoch {best} of {epochs}.", best=best, epochs=epochs)]
    trained = _(
        "{when}, in {time} on the {device}.",
        when=f"{datetime.fromisoformat(card.created).astimezone():%Y-%m-%d %H:%M}",
        time=duration(training["seconds"]),
        device="GPU" if training["device"] == "cuda" else "CPU",
    )
    return {
        _("Method"): " · ".join(_method(card)),
        _("Base model"): card.base,
        _("Entity types"): ", ".join(kind.label for kind in schema.types),
        _("Learned from"): _(
            "{notes} model-written, model-labelled notes and {terms} terms. No real record.",
            **training,
        )
        if "terms" in training
        else _("{records} records with {entities} entities", **training),
        _("Trained"): " ".join([trained, *kept]),
    }
