import subprocess
import sys

import pytest
from typer.testing import CliRunner

from bingli.annotation.problems import Problem
from bingli.core.cli.app import app
from bingli.core.runtime.files import replacing
from tests.support import write

WRITER = """
import sys
from pathlib import Path
from bingli.core.runtime.files import replacing

with replacing(Path(sys.argv[1])) as file:
    file.write(b"the note")
    file.flush()
    print(flush=True)
    input()
"""


@pytest.fixture
def writer(tmp_path):
    """Another process that is halfway through writing out.jsonl."""
    command = [sys.executable, "-c", WRITER, tmp_path / "out.jsonl"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        yield process
        process.kill()


def test_a_killed_writer_leaves_no_text_and_blocks_nobody(writer, tmp_path):
    writer.kill()
    writer.wait()
    assert not any(path.read_bytes() for path in tmp_path.iterdir())
    with replacing(tmp_path / "out.jsonl") as file:
        file.write(b"again")
    assert [path.name for path in tmp_path.iterdir()] == ["out.jsonl"]


def test_a_second_command_with_the_same_output_is_refused_and_touches_nothing(writer, tmp_path):
    journal = write(tmp_path / ".out.jsonl.journal", "the first command's progress\n")
    note, output = write(tmp_path / "a.txt", "发热"), tmp_path / "out.jsonl"
    for command in ("extract", "convert"):
        result = CliRunner().invoke(app, [command, str(note), "-o", str(output)])
        assert (result.exit_code, "another Bingli is writing" in result.output) == (1, True)
    writer.communicate(b"\n")
    assert output.read_bytes() == b"the note"
    assert journal.read_text() == "the first command's progress\n"


def test_a_mistyped_folder_is_not_created(tmp_path):
    with pytest.raises(Problem, match="no such file or folder"), replacing(tmp_path / "no/a"):
        pass
    assert list(tmp_path.iterdir()) == []
