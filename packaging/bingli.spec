# PyInstaller's recipe for `python run.py build`: a folder with no Python and no torch, and its zip.
import sys
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, copy_metadata

ROOT = Path(SPECPATH).parent
sys.path += [SPECPATH]

import contents
import licences
import release
import windows_resources

# Alembic reads migrations as files.
datas = [
    (str(path), str(Path("bingli", path.parent.relative_to(ROOT))))
    for pattern in ("assets/**/*.*", "core/store/migrations/**/*.py")
    for path in ROOT.glob(pattern)
    if "__pycache__" not in path.parts
]
datas += [(str(ROOT / "docs"), "bingli/docs")]
datas += [*collect_data_files("chardet"), *copy_metadata("bingli")]

analysis = Analysis([str(ROOT / "packaging/launch.py")], datas=datas, excludes=contents.EXCLUDED)
files = [entry for entry in analysis.binaries + analysis.datas if contents.is_used(entry[0])]
if sys.platform == "win32":
    files = contents.with_cpp_runtime(files)

modules = PYZ(analysis.pure)
# On Windows one program cannot both use a console and do without one.
programs = [
    EXE(
        modules,
        analysis.scripts,
        exclude_binaries=True,
        name=name,
        console=console,
        upx=False,
        **(windows_resources.for_program(name, Path(workpath)) if sys.platform == "win32" else {}),
    )
    for name, console in (("bingli", True), ("bingli-window", False))
]
COLLECT(*programs, files, name="bingli", upx=False)

folder = Path(DISTPATH, "bingli")
licences.write(folder / "licences", {Path(source) for _, source, _ in analysis.pure + files})
release.check(folder)
release.pack(folder)
