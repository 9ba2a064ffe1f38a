"""Nothing leaves the computer, and nothing of a note is left behind."""

import os
import shutil
import subprocess
import sys

from bingli.annotation.problems import explain
from bingli.core.runtime.scratch import home
from tests.support import export, write_csv
from tests.tiny import NOTES

# The hub's own offline switch is off here, so it is Bingli that must not ask.
WATCHED = """
import os, sys
from pathlib import Path

def watch(event, _details):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.sendto"):
        print("connection:", event, flush=True)
        os._exit(9)

sys.addaudithook(watch)
from bingli.core.cli.app import app

for command in sys.argv[1:]:
    assert not app(command.split(), standalone_mode=False)

from PySide6.QtWidgets import QApplication
from bingli.core.models.folders.bases import find_base
from bingli.gui.window import Window

find_base("someone/absent")
application, window = QApplication([]), Window()
window.open_sample()
for page in window.workspace.pages:
    window.workspace.go_to(page)
    application.processEvents()
window.close_project()
"""


def test_no_connection_is_opened_and_no_note_is_left(base, tmp_path):
    write_csv(tmp_path / "a.csv")
    export(NOTES, tmp_path / "gold.jsonl")
    shutil.copytree(base, tmp_path / "base")
    (temporary := tmp_path / "tmp").mkdir()
    commands = [
        "extract a.csv -o a.xlsx",
        "deidentify a.csv -o a.jsonl",
        "import a.bingli a.csv",
        "train gold.jsonl -o quick --kind quick",
        "train gold.jsonl -o bert --base base --epochs 1",
        "extract a.csv -o b.jsonl --model bert",
    ]
    environment = os.environ | {"HF_HUB_OFFLINE": "0", "TMPDIR": str(temporary)}
    done = subprocess.run(
        [sys.executable, "-c", WATCHED, *commands],
        cwd=tmp_path,
        env=environment,
        capture_output=True,
        timeout=900,
    )
    assert done.returncode == 0, done
    folders = (temporary, home() / "temporary", tmp_path / "quick", tmp_path / "bert")
    left = [path.read_bytes() for folder in folders for path in folder.rglob("*") if path.is_file()]
    words = ("高血压", "阿莫西林", "氨氯地平")
    assert not any(word.encode() in each for word in words for each in (done.stderr, *left))


def test_a_fault_is_reported_without_its_message():
    assert "高血压" not in explain(KeyError("患者有高血压"))
