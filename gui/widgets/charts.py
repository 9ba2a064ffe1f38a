"""Charts. pyqtgraph is slow to import, so import this only when one is shown."""

from collections.abc import Mapping

import pyqtgraph
from PySide6.QtWidgets import QWidget

from bingli.annotation.language import _
from bingli.gui import theme


def chart(title: str, across: str) -> pyqtgraph.PlotWidget:
    plot = pyqtgraph.PlotWidget(background=None, enableMenu=False)
    muted = theme.colour("muted")
    plot.setTitle(title, color=muted)
    plot.setLabel("bottom", across)
    for side in ("left", "bottom"):
        plot.getAxis(side).setPen(theme.colour("edge"))
        plot.getAxis(side).setTextPen(muted)
        plot.getAxis(side).enableAutoSIPrefix(False)
    plot.setMouseEnabled(False, False)
    plot.hideButtons()
    return plot


def similarity_chart(similarities: Mapping[str, Mapping[str, float]]) -> QWidget:
    """Plot the cosine similarity of each matrix of each adapter to the FFN that it copied."""
    named = {
        f"{layer} {matrix}": cosine
        for layer, matrices in similarities.items()
        for matrix, cosine in matrices.items()
    }
    plot = chart(_("Cosine similarity of adapter and FFN (1 is unchanged)"), _("Layer and matrix"))
    plot.getAxis("bottom").setTicks([list(enumerate(named))])
    plot.plot(list(named.values()), pen=None, symbolBrush=theme.colour("accent"), symbolPen=None)
    for place, cosine in enumerate(named.values()):
        figure = pyqtgraph.TextItem(f"{cosine:.3f}", theme.colour("text"), anchor=(0.5, 1.2))
        figure.setPos(place, cosine)
        plot.addItem(figure)
    plot.setRange(xRange=(-0.5, len(named) - 0.5), yRange=(min(named.values()), 1), padding=0.12)
    widget: QWidget = plot
    return widget
