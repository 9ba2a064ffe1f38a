import sys

import pytest
from typer.testing import CliRunner

from bingli.annotation.problems import Problem, explain
from bingli.core.cli.app import app
from bingli.core.operations import install_torch as installing
from bingli.core.operations.install_torch import fetching_torch, has_torch, install_torch
from bingli.core.runtime.progress import SILENT, Cancelled, Progress
from tests.installers import Computer

CPU = ["pip torch==2.13.0"]
NO_TORCH = ModuleNotFoundError("No module named 'torch'", name="torch")


def cuda(build):
    return [f"uv {build} torch==2.13.0+{build}", f"pip torch==2.13.0+{build}"]


@pytest.fixture
def computer(tmp_path, monkeypatch):
    monkeypatch.setattr(installing, "IS_LINUX", False)
    return Computer(tmp_path / "电脑 1", monkeypatch)


def run(*options):
    return CliRunner().invoke(app, ["install-torch", *options])


@pytest.mark.parametrize(
    ("cards", "requests", "advice"),
    [
        ([], CPU, ""),
        (["NVIDIA GeForce GTX 1080 Ti, 6.1, 581.57"], cuda("cu126"), ""),
        (["NVIDIA GeForce RTX 2060, 7.5, 581.57"], cuda("cu130"), ""),
        (["NVIDIA GeForce RTX 4090, 8.9, 550.54.14"], cuda("cu126"), ""),
        (["Quadro P620, 6.1, 591.44", "NVIDIA GeForce RTX 5070, 12.0, 591.44"], cuda("cu130"), ""),
        (["NVIDIA GeForce RTX 5070, 12.0, 576.02"], CPU, "version 580 or later"),
        (["NVIDIA GeForce RTX 3060, 8.6, 516.94"], CPU, "version 528 or later"),
        (["Tesla K80, 3.7, 470.82"], CPU, "cannot use the card Tesla K80"),
        (["No devices were found"], CPU, ""),
    ],
)
def test_one_command_installs_the_build_for_the_card(computer, cards, requests, advice):
    if cards:
        computer.add_cards(*cards)
    assert not has_torch()
    result = run()
    assert result.exit_code == 0, result.output
    assert computer.torch_requests() == requests
    assert advice in result.output
    assert has_torch()


def test_on_linux_a_recent_card_needs_only_the_users_own_mirror(computer, monkeypatch):
    monkeypatch.setattr(installing, "IS_LINUX", True)
    computer.add_cards("NVIDIA A10, 8.6, 580.65.06")
    assert run().exit_code == 0
    assert computer.torch_requests() == CPU


def test_a_torch_that_is_here_is_replaced_only_for_a_card(computer):
    computer.set("installed")
    assert run().exit_code == 0
    assert computer.torch_requests() == []
    computer.add_cards("NVIDIA GeForce RTX 4060, 8.9, 581.57")
    assert run().exit_code == 0
    assert computer.torch_requests() == cuda("cu130")


def test_installing_with_no_network_says_what_to_do(computer):
    computer.set("pip-offline")
    result = run()
    assert result.exit_code == 1
    assert "Check that this computer is online" in result.output
    assert "No matching distribution" in result.output


def test_where_only_a_mirror_is_reached_the_cpu_build_is_offered(computer):
    computer.add_cards("NVIDIA GeForce RTX 4060, 8.9, 581.57")
    computer.set("uv-offline")
    assert "install-torch --cpu" in run().output
    assert run("--cpu").exit_code == 0
    assert computer.torch_requests()[-1:] == CPU


def test_a_download_shows_its_progress_and_can_be_cancelled(computer):
    class Impatient(Progress):
        def step(self, stage, done=0, total=0):
            if (done, total) == (30, 120):
                raise Cancelled

    computer.set("slow")
    with pytest.raises(Cancelled):
        install_torch(Impatient())
    assert not has_torch()


def test_a_command_fetches_torch_only_if_it_needs_it(computer):
    done = []

    def train():
        if not has_torch():
            raise NO_TORCH
        done.append("train")

    fetching_torch(lambda: done.append("extract"), SILENT)
    assert computer.torch_requests() == []
    fetching_torch(train, SILENT)
    assert (done, computer.torch_requests()) == (["extract", "train"], CPU)


def test_the_built_program_installs_nothing(computer, monkeypatch):
    assert "bingli install-torch" in explain(NO_TORCH)
    monkeypatch.setattr(sys, "frozen", True, raising=False)
    assert "full version" in explain(NO_TORCH)
    with pytest.raises(Problem, match="cannot be added"):
        install_torch(SILENT)
    assert computer.torch_requests() == []


def test_only_requirements_that_are_absent_count_as_missing(monkeypatch):
    listed = ["numpy>=1.26", "not-installed<6,>=5", 'nor-this>=1; extra == "dev"']
    monkeypatch.setattr(installing.metadata, "requires", lambda _name: listed)
    assert installing.missing_libraries() == ["not-installed<6,>=5"]
