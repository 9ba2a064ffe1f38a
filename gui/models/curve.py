"""The live curves of a training run."""

import numpy as np
import pyqtgraph
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from bingli.annotation.language import _
from bingli.gui import theme
from bingli.gui.widgets.basics import row
from bingli.gui.widgets.charts import chart

SMOOTHING = 15


class Curves(QWidget):
    """Shows the loss and the dev F1. Each chart is hidden until it has a point."""

    begun = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.points: dict[str, list[tuple[float, float]]] = {"loss": [], "f1": []}
        self._plots = {
            "loss": chart(_("Training loss"), _("Epoch")),
            "f1": chart(_("Dev F1 (%)"), _("Epoch")),
        }
        pen = pyqtgraph.mkPen(theme.colour("accent"), width=2)
        self._lines = {
            "loss": self._plots["loss"].plot(pen=pen, antialias=True),
            "f1": self._plots["f1"].plot(
                pen=pen,
                antialias=True,
                symbol="o",
                symbolBrush=theme.colour("accent"),
                symbolPen=None,
            ),
        }
        self.setLayout(row(*self._plots.values(), spacing=16))

    def restart(self, epochs: int) -> None:
        for name, plot in self._plots.items():
            self.points[name].clear()
            self._lines[name].setData([], [])
            plot.setXRange(0, epochs)
            plot.hide()

    def add(self, curve: str, x: float, y: float) -> None:
        self.points[curve].append((x, y))
        xs, ys = np.array(self.points[curve]).T
        if curve == "loss":
            window = np.ones(SMOOTHING)
            ys = np.convolve(ys, window)[: len(ys)] / np.minimum(
                np.arange(1, len(ys) + 1), SMOOTHING
            )
        self._lines[curve].setData(xs, ys)
        if len(xs) == 1:
            self._plots[curve].show()
            self.begun.emit()
