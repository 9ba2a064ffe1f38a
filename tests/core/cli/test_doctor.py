import pytest
from typer.testing import CliRunner

from bingli.core.cli.app import app
from bingli.core.models.extractor import Device
from bingli.core.operations import doctor, self_test
from bingli.core.runtime.progress import SILENT


def test_the_report_says_what_fits_and_that_both_kinds_of_model_learn():
    result = CliRunner().invoke(app, ["doctor", "--device", "cpu"])
    assert result.exit_code == 0, result.output
    for wanted in ("transformers 5", "- Full BERT: ", "s: a tiny BERT", "s: a tiny adapter LLM"):
        assert wanted in result.stdout


@pytest.mark.parametrize(("device", "status"), [("auto", 0), ("cuda", 1)])
def test_without_torch_it_says_what_is_missing(monkeypatch, device, status):
    monkeypatch.setattr(doctor, "has_torch", lambda: False)
    result = CliRunner().invoke(app, ["doctor", "--device", device])
    assert result.exit_code == status
    assert "torch is not installed" in result.stdout
    assert "s: the starter model" in result.stdout
    assert "transformers" not in result.stdout
    assert ("Every check passed." in result.stdout) == (status == 0)


def test_a_torch_that_cannot_be_loaded_is_reported(tmp_path, monkeypatch):
    (tmp_path / "torch.py").write_text("raise OSError('c10.dll failed to load')")
    monkeypatch.syspath_prepend(tmp_path)
    report = doctor.examine(Device.AUTO, SILENT)
    assert not report.passed
    assert "FAILED: torch. OSError: c10.dll failed to load" in report.lines


def test_a_device_that_computes_wrongly_fails_the_self_test(tmp_path, monkeypatch):
    import torch

    monkeypatch.setattr(torch.optim.AdamW, "step", lambda _optimizer: None)
    monkeypatch.setattr(self_test, "TINY_LLM", self_test.LlmSettings(epochs=1))
    checks = self_test.self_test(Device.CPU, tmp_path, SILENT)
    assert ["did not learn" in check.failure for check in checks] == [True, True]
