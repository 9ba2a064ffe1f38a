"""The licences of everything that the built program holds."""

import re
import shutil
import sys
import sysconfig
from importlib import metadata
from pathlib import Path

_LICENCE_FILE = re.compile(r"licen[cs]e|copying|notice", re.IGNORECASE)
_INTRODUCTION = """\
Bingli is built with the libraries below. Each one's licence is in the folder of its name.

Qt and PySide6 are used under the LGPL, version 3 (LGPL-3.txt, which adds to GPL-3.txt). They are
unchanged, and you may replace their files in _internal with your own builds. Their source is at
https://download.qt.io/official_releases/, and the licences of what Qt itself includes are at
https://doc.qt.io/qt-6/licenses-used-in-qt.html. QtAwesome's description names the licence of each
of its icon fonts. On Windows, the Visual C++ runtime is Microsoft's redistributable code.

"""


def write(folder: Path, sources: set[Path]) -> None:
    """Copy the licences of Python, and of each library that has a file among the sources."""
    shutil.copytree(Path(__file__).with_name("licence_texts"), folder)
    _copy_pythons(folder / "Python")
    lines = [f"Python {sysconfig.get_python_version()}: PSF-2.0"]
    for library in metadata.distributions(path=[sysconfig.get_path("platlib")]):
        files = {file: Path(file.locate()) for file in library.files or []}
        if library.name == "bingli" or sources.isdisjoint(files.values()):
            continue
        own = folder / library.name
        own.mkdir()
        # The description has the authors, and stands in where a wheel has no licence file.
        (own / "DESCRIPTION.txt").write_text(library.read_text("METADATA") or "", encoding="utf-8")
        for file, path in files.items():
            if _LICENCE_FILE.search(str(file)) and not file.suffix.startswith(".py"):
                # The names are kept short, as Explorer cannot unpack a long path.
                shutil.copyfile(path, own / f"{len(list(own.iterdir()))}-{path.stem[:40]}.txt")
        lines.append(f"{library.name} {library.version}: {_licence_name(library)}")
    index = _INTRODUCTION + "\n".join(sorted(lines, key=str.lower)) + "\n"
    (folder / "README.txt").write_text(index, encoding="utf-8")


def _copy_pythons(folder: Path) -> None:
    folder.mkdir()
    for place in (Path(sys.base_prefix), Path(sysconfig.get_path("stdlib"))):
        for path in place.glob("LICENSE*.txt"):
            shutil.copyfile(path, folder / path.name)


def _licence_name(library: metadata.Distribution) -> str:
    about = library.metadata
    classes = [each for each in about.get_all("Classifier", []) if each.startswith("License ::")]
    names = [
        about.get("License-Expression", ""),
        ", ".join(each.split(" :: ")[-1] for each in classes),
        about.get("License", "").strip().split("\n")[0],
    ]
    return next(filter(None, names), "see its folder")
