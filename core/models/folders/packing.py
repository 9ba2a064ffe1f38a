"""Packs a model into one file, to carry to a PC with no network. It holds no record's text."""

import shutil
import zipfile
import zlib
from dataclasses import replace
from pathlib import Path

from bingli.annotation.language import _
from bingli.annotation.problems import Problem, reading
from bingli.core.models.folders.card import CARD, EXAMPLES, Card, parse_card, read_card
from bingli.core.models.folders.writer import ModelFolderWriter
from bingli.core.runtime.files import replacing
from bingli.core.runtime.progress import SILENT, Progress

SUFFIX = ".bingli-model"
MOST_BYTES = 10 * 2**30


def pack(folder: Path, path: Path, progress: Progress = SILENT) -> None:
    """Write the card and the files that it lists to `path`. Other files are left out."""
    card = read_card(folder)
    if EXAMPLES in card.files:
        raise Problem(
            _("{name} quotes records in its prompt, so it cannot be exported.", name=card.name)
        )
    if path.suffix != SUFFIX:
        raise Problem(
            _("Cannot write {path}: its name must end in {suffix}.", path=path, suffix=SUFFIX)
        )
    with replacing(path) as file, zipfile.ZipFile(file, "w", strict_timestamps=False) as archive:
        archive.write(folder / CARD, CARD)
        for name in progress.each(_("Copying the model"), card.files, len(card.files)):
            archive.write(card.checked(folder, name), name)


def unpack(path: Path, folder: Path, progress: Progress = SILENT) -> Card:
    with reading(path):
        stream = path.open("rb")
    try:
        with stream, zipfile.ZipFile(stream) as archive, ModelFolderWriter(folder) as writer:
            needed = sum(member.file_size for member in archive.infolist())
            if needed > MOST_BYTES or archive.getinfo(CARD).file_size > MOST_BYTES // 100:
                raise zipfile.BadZipFile
            card = parse_card(archive.read(CARD), path)
            with writer.building() as new:
                for name in progress.each(_("Copying the model"), card.files, len(card.files)):
                    with archive.open(name) as source, (new / name).open("wb") as target:
                        shutil.copyfileobj(source, target)
                    card.checked(new, name, path)
            return writer.publish(replace(card, name=writer.name))
    except (zipfile.BadZipFile, zlib.error, KeyError, EOFError) as error:
        raise Problem(_("{path} is damaged, or is not a Bingli model file.", path=path)) from error
