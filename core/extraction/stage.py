"""What every stage of the pipeline offers."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from hashlib import sha256

from bingli.assets import ASSETS
from bingli.core.extraction.note import Note


class Stage(ABC):
    """One step of reading, which adds to the entities or the observations of each note."""

    name: str
    revision = 1
    """Raise it when a change to the code may change the results."""
    data_files: Sequence[str] = ()
    """The files in `assets/` that its results depend on."""
    runs_in_workers = True
    """Whether a copy of it may be pickled, and read notes in another process."""

    @property
    def version(self) -> str:
        """The stage's version. A note that was read by another version is read again."""
        data = b"".join((ASSETS / name).read_bytes() for name in self.data_files)
        return f"{self.revision}.{sha256(data).hexdigest()[:6]}"

    def read_all(self, notes: Sequence[Note]) -> None:
        """A stage that is faster on a whole batch overrides this."""
        for note in notes:
            self.read(note)

    @abstractmethod
    def read(self, note: Note) -> None: ...
