"""The choice of a device, and of the bits in which an LLM's base is loaded."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QWidget

from bingli.annotation.language import _
from bingli.core.models.extractor import Device
from bingli.core.operations.subprocess_extractor import Hardware, use_hardware
from bingli.gui import preferences
from bingli.gui.widgets.basics import row

BITS = (16, 8, 4)


def remembered_hardware() -> Hardware:
    device = Device.CPU if preferences.recall("device") == Device.CPU else Device.AUTO
    bits = next((each for each in BITS if str(each) == preferences.recall("bits")), 0)
    return Hardware(device, bits)


def remember_hardware(chosen: Hardware) -> None:
    preferences.remember("device", chosen.device.value)
    preferences.remember("bits", str(chosen.bits))
    use_hardware(chosen)


class HardwareChoice(QWidget):
    """Two lists, for the device and the bits. They start at what extraction uses."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.device, self.bits = QComboBox(), QComboBox()
        self.device.addItem(_("The GPU, if it can be used"), Device.AUTO.value)
        self.device.addItem("CPU", Device.CPU.value)
        self.bits.addItem(_("The most bits that fit"), 0)
        for bits in BITS:
            self.bits.addItem(_("Base in {bits} bits", bits=bits), bits)
        start = remembered_hardware()
        for box, value in ((self.device, start.device.value), (self.bits, start.bits)):
            box.setCurrentIndex(box.findData(value))
            box.currentIndexChanged.connect(self.changed)
        self.setLayout(row(self.device, self.bits, None))

    @property
    def chosen(self) -> Hardware:
        return Hardware(Device(self.device.currentData()), self.bits.currentData())
