"""Checking the built folder, and packing it as the zip that users unpack."""

import json
import os
import shutil
import subprocess
import sysconfig
from importlib import metadata
from pathlib import Path
from tempfile import TemporaryDirectory


def check(folder: Path) -> None:
    """Read a note with the built program, since a missing library shows only when it is run."""
    with TemporaryDirectory() as scratch:
        note, found = Path(scratch, "note.txt"), Path(scratch, "found.jsonl")
        note.write_text("患者有高血压病史10年，口服氨氯地平。", encoding="utf-8")
        command = [folder / "bingli", "extract", note, "-o", found]
        subprocess.run(command, env=os.environ | {"BINGLI_HOME": scratch}, check=True)
        if not json.loads(found.read_bytes())["entities"]:
            raise SystemExit("The built program found nothing in a note.")


def pack(folder: Path) -> None:
    instructions = Path(__file__).with_name("README.txt").read_text(encoding="utf-8")
    # Without the mark at its start, an old Notepad would read the file as GBK.
    (folder / "README.txt").write_text(instructions, encoding="utf-8-sig")
    name = folder.with_name(f"bingli-{metadata.version('bingli')}-{sysconfig.get_platform()}")
    archive = Path(shutil.make_archive(str(name), "zip", folder.parent, folder.name))
    unpacked = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
    print(f"{archive}: {archive.stat().st_size / 1e6:.0f} MB, or {unpacked / 1e6:.0f} MB unpacked")
