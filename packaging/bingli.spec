# PyInstaller's recipe for `python run.py build`: a folder with no Python and no torch.
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, copy_metadata

ROOT = Path(SPECPATH).parent
TRAINING = ["accelerate", "onnx", "sentencepiece", "tokenizers", "torch", "transformers"]
UNUSED = ["IPython", "matplotlib", "mypy", "pandas", "pytest", "scipy", "sklearn", "sympy", "tkinter"]

# Alembic reads migrations as files.
datas = [
    (str(path), str(Path("bingli", path.parent.relative_to(ROOT))))
    for pattern in ("assets/**/*.*", "core/store/migrations/**/*.py")
    for path in ROOT.glob(pattern)
    if "__pycache__" not in path.parts
]
datas += [(str(ROOT / "docs"), "docs"), *collect_data_files("chardet"), *copy_metadata("bingli")]

# readline is GPL, and only a Python prompt needs it.
UNUSED += ["readline"]
analysis = Analysis([str(ROOT / "packaging/launch.py")], datas=datas, excludes=TRAINING + UNUSED)
modules = PYZ(analysis.pure)
# On Windows one program cannot both use a console and do without one.
programs = [
    EXE(modules, analysis.scripts, exclude_binaries=True, name=name, console=console)
    for name, console in (("bingli", True), ("bingli-window", False))
]
COLLECT(*programs, analysis.binaries, analysis.datas, name="bingli")
