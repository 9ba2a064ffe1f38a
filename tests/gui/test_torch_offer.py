from bingli.core.models.training.computer import computer_without_torch
from tests.installers import Computer
from tests.tiny import NOTES


def test_torch_is_installed_from_the_training_dialog(person, project, tmp_path, monkeypatch):
    computer = Computer(tmp_path / "pc", monkeypatch)
    computer.add_cards("NVIDIA GeForce GTX 1060, 6.1, 560.94")
    computer.set("pip-offline")
    monkeypatch.setattr("bingli.core.operations.training_setup._measured", [])
    monkeypatch.setattr(
        "bingli.core.operations.training_setup.in_child", lambda *_: computer_without_torch()
    )
    methods = []

    def install(dialog):
        person.click(dialog.torch.install)
        person.qtbot.waitUntil(lambda: not dialog.torch.jobs.busy, timeout=180_000)

    def answer(dialog):
        methods.append(dialog.preset.count())
        if dialog.torch.isVisible():
            assert "GTX 1060" in dialog.torch.install.text()
            install(dialog)
            assert "Check that this computer is online" in person.told.pop()
            (computer.folder / "pip-offline").unlink()
            install(dialog)

    project.import_records(NOTES, "test")
    page = person.open(project, "models")
    person.in_dialog = answer
    person.click(page.train_button)
    person.wait()
    assert methods == [1, 4]
    assert computer.torch_requests()[0] == "uv cu126 torch==2.13.0+cu126"
