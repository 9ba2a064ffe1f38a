"""The choice of a layer."""

from collections.abc import Sequence

from PySide6.QtWidgets import QComboBox

from bingli.annotation.language import _
from bingli.core.models.loading import model_label
from bingli.core.store.values import Layer, LayerKind


def layer_label(layer: Layer) -> str:
    if layer.kind == LayerKind.GOLD:
        return _("Gold")
    model = layer.model or ""
    return layer.name.replace(model, model_label(model), 1)


class LayerChoice(QComboBox):
    """A drop-down list of layers."""

    def __init__(self, nothing: str = "") -> None:
        """If `nothing` is given, it is the title of a first item that stands for no layer."""
        super().__init__(minimumContentsLength=13)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self._nothing = nothing
        self._layers: list[Layer | None] = []
        self._picked: Layer | None = None
        self.activated.connect(self._pick)

    @property
    def layer(self) -> Layer | None:
        return self._layers[self.currentIndex()] if self._layers else None

    def _pick(self) -> None:
        self._picked = self.layer

    def fill(self, layers: Sequence[Layer]) -> None:
        """Replace the layers on offer. The one that the user chose stays selected."""
        self._layers = [None, *layers] if self._nothing else [*layers]
        self.clear()
        self.addItems([layer_label(each) if each else self._nothing for each in self._layers])
        self.setCurrentIndex(
            self._layers.index(self._picked) if self._picked in self._layers else 0
        )
