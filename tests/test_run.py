"""run.py, with the programs that it starts replaced by a record of them."""

import ast
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.specifiers import SpecifierSet

import run
from bingli.annotation.problems import lacks_torch

PROJECT = tomllib.loads((run.ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]


@pytest.fixture
def started(tmp_path, monkeypatch):
    """Runs run.py in a new checkout, and returns the commands that it started."""
    shutil.copy(run.ROOT / "pyproject.toml", tmp_path)
    monkeypatch.setattr(run, "ROOT", tmp_path)
    monkeypatch.setattr(run, "IS_WINDOWS", False)
    monkeypatch.setattr(run.venv, "create", lambda home, **_: home.mkdir(exist_ok=True))

    def start(*arguments):
        commands = []

        def record(command, **_options):
            commands.append(" ".join([Path(command[0]).name, *command[1:]]))
            return 0

        monkeypatch.setattr(subprocess, "call", record)
        monkeypatch.setattr(sys, "argv", ["run.py", *arguments])
        run.main()
        return commands

    return start


def test_the_window_opens_without_torch_and_then_needs_no_network(started):
    libraries, own, window = started()
    assert "onnxruntime" in libraries
    assert not any(f" {name}>" in libraries for name in run.TRAINING_ONLY)
    assert "--no-deps" in own
    assert [window] == started() == ["bingli"]


def test_the_tests_get_torch_on_a_new_computer(started):
    *_light, torch, tools, tests = started("test", "-x")
    assert (torch, tests) == ("bingli install-torch --cpu", "pytest -x")
    assert tools.endswith(".[dev]")
    assert started("test") == ["pytest"]


def test_an_upgrade_keeps_the_libraries_for_training_up_to_date(started, tmp_path):
    (tmp_path / ".venv/lib/site-packages/accelerate").mkdir(parents=True)
    assert started()[0].endswith("check --editable .")


def test_a_failed_install_is_explained_and_tried_again(started, monkeypatch):
    monkeypatch.setattr(subprocess, "call", lambda *_, **__: 1)
    with pytest.raises(SystemExit, match="Check the network"):
        run.set_up()
    assert len(started()) == 3


def test_each_library_that_is_left_out_is_fetched_when_it_is_imported():
    assert all(lacks_torch(ModuleNotFoundError(name=name)) for name in run.TRAINING_ONLY)
    left_out = len(PROJECT["dependencies"]) - len(run.libraries_without_training())
    assert left_out == len(run.TRAINING_ONLY)


def test_a_python_with_no_wheels_is_refused_before_anything_is_installed(started, monkeypatch):
    monkeypatch.setattr(run.sysconfig, "get_python_version", lambda: "3.15")
    monkeypatch.setattr(shutil, "which", lambda _name: None)
    with pytest.raises(SystemExit, match=r"3\.11 to 3\.14, and this is 3\.15"):
        started()
    assert not run.environment().exists()


def test_a_supported_python_beside_it_is_used_instead(started, monkeypatch):
    monkeypatch.setattr(run.sysconfig, "get_python_version", lambda: "3.15")
    monkeypatch.setattr(shutil, "which", lambda name: name == "python3.13")
    monkeypatch.setattr(subprocess, "run", lambda *_, **__: subprocess.CompletedProcess([], 0))
    monkeypatch.setattr(sys, "argv", ["run.py", "--help"])
    monkeypatch.setattr(subprocess, "call", lambda command: f"{command[0]} {command[-1]}")
    with pytest.raises(SystemExit, match=r"python3\.13 --help"):
        run.main()


def test_pip_allows_the_same_pythons_and_an_old_one_can_read_the_script():
    allowed = SpecifierSet(PROJECT["requires-python"])
    assert {f"3.{n}" for n in range(30) if f"3.{n}" in allowed} == set(run.PYTHONS)
    assert ast.parse(Path(run.__file__).read_bytes(), feature_version=(3, 8)).body


def test_a_deep_folder_on_windows_gets_its_libraries_in_a_short_one(monkeypatch):
    local, deep = Path("C:/Users/张医生/AppData/Local"), Path("D:/", "很深的文件夹" * 12)
    monkeypatch.setattr(run, "IS_WINDOWS", True)
    monkeypatch.setenv("LOCALAPPDATA", str(local))
    monkeypatch.setattr(run, "ROOT", Path("D:/Bingli"))
    assert run.environment() == Path("D:/Bingli/.venv")
    monkeypatch.setattr(run, "ROOT", deep)
    assert run.environment().parent == local / "Bingli"
    monkeypatch.setenv("LOCALAPPDATA", str(deep))
    with pytest.raises(SystemExit, match="too long for Windows"):
        run.environment()
