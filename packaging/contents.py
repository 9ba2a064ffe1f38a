"""What the built program leaves out, and the C++ runtime that it must bring on Windows."""

import os
import re
import sys
import sysconfig
from pathlib import Path

# PyInstaller describes a file by its place in the build, its source and its kind.
Entry = tuple[str, str, str]

EXCLUDED = [
    # These serve only training.
    *("accelerate", "hf_xet", "onnx", "sentencepiece", "tokenizers", "torch", "transformers"),
    # Other libraries import these if they are there, and Bingli needs none of them.
    *("IPython", "matplotlib", "mypy", "pandas", "PIL", "pytest", "scipy", "setuptools"),
    *("sklearn", "sympy", "tkinter", "PySide6.QtNetwork", "PySide6.QtUiTools"),
    # Python 3.11 puts this into each new environment, and it fails to start without setuptools.
    "pkg_resources",
    # readline is GPL, and only a Python prompt needs it.
    "readline",
]

_UNUSED_FILES = re.compile(
    r"""
      opengl32sw\.dll                                  # The window draws without OpenGL.
    | capi/(lib)?onnxruntime\.(dll|so|\d)              # Python's module holds its own copy of this.
    | babel/locale-data/(?!(root|en|en_US|zh\w*)\.dat) # The window has only two languages.
    | /translations/(?!qtbase_zh_CN)
    | /plugins/(generic|imageformats|networkinformation|tls)/
    | qdirect2d\.dll | Qt6Network
    """,
    re.VERBOSE,
)
_CPP_RUNTIME = re.compile(r"(concrt|msvcp|vcomp|vcruntime)140\w*\.dll")
_ALWAYS_NEEDED = {"msvcp140.dll", "msvcp140_1.dll", "vcruntime140.dll", "vcruntime140_1.dll"}
_PART_OF_WINDOWS = re.compile(r"api-ms-win-.*|ucrtbase\.dll")


def is_used(place: str) -> bool:
    return not _UNUSED_FILES.search(place.replace("\\", "/"))


def with_cpp_runtime(files: list[Entry]) -> list[Entry]:
    """Keep one copy of each file of the Visual C++ runtime, and nothing else from Windows.

    Several libraries bring their own copies. The first one that is loaded serves them all, and
    onnxruntime crashes on an old one, so the newest is put where every library finds it.
    """
    system = Path(os.environ["SYSTEMROOT"])
    kept, needed = [], set(_ALWAYS_NEEDED)
    for entry in files:
        name = Path(entry[0]).name.lower()
        if _CPP_RUNTIME.fullmatch(name):
            needed.add(name)
        elif not (_PART_OF_WINDOWS.fullmatch(name) or Path(entry[1]).is_relative_to(system)):
            kept.append(entry)
    folders = (Path(sys.base_prefix), Path(sysconfig.get_path("platlib"), "PySide6"))
    for name in sorted(needed):
        copies = [each / name for each in (*folders, system / "System32") if (each / name).exists()]
        kept.append((name, str(max(copies, key=_linker_version)), "BINARY"))
    return kept


def _linker_version(library: Path) -> tuple[int, int]:
    import pefile

    with pefile.PE(library, fast_load=True) as parsed:
        header = parsed.OPTIONAL_HEADER
        return header.MajorLinkerVersion, header.MinorLinkerVersion
