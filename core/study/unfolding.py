"""Gets a text back from its folded form, so that a study need not keep both in memory."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_CODEC = ("utf-32-le", "surrogatepass")


def _codes(text: str) -> NDArray[np.uint32]:
    return np.frombuffer(text.encode(*_CODEC), "<u4")


class Unfolding(NamedTuple):
    """What folding changed in a text. It takes about a third of the memory of the text itself."""

    places: bytes
    """One bit for each character, set if folding changed its case or width."""
    characters: str
    """The original form of each character that folding changed, in order."""

    @classmethod
    def between(cls, text: str, folded: str) -> "Unfolding":
        codes = _codes(text)
        changed = codes != _codes(folded)
        return cls(np.packbits(changed).tobytes(), codes[changed].tobytes().decode(*_CODEC))

    def restore(self, folded: str) -> str:
        """Return the text as it was written."""
        changed = np.unpackbits(np.frombuffer(self.places, np.uint8), count=len(folded))
        codes = _codes(folded).copy()
        codes[changed.view(bool)] = _codes(self.characters)
        return codes.tobytes().decode(*_CODEC)
