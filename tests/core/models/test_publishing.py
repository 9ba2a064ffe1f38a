from dataclasses import replace
from pathlib import Path

import pytest

from bingli.annotation.problems import Problem
from bingli.core.models.folders import writer
from bingli.core.models.folders.card import read_card
from bingli.core.models.training.corpus import Corpus
from tests.tiny import NOTES, TINY

CARD = read_card(Path(__file__).parents[2] / "fixtures/0001/quick")


def publish(output, content):
    with writer.ModelFolderWriter(output) as writing:
        with writing.building() as folder:
            (folder / "weights").write_text(content)
        writing.publish(CARD)


def refuse_renames(monkeypatch, times):
    rename, refusals = Path.rename, iter(range(times))

    def held_open(source, target):
        if source.name.startswith("new") and next(refusals, None) is not None:
            raise PermissionError(13, "in use")
        return rename(source, target)

    monkeypatch.setattr(Path, "rename", held_open)
    monkeypatch.setattr(writer, "RETRY_SECONDS", (0, 0))


def test_a_rename_that_is_refused_once_is_tried_again(tmp_path, monkeypatch):
    refuse_renames(monkeypatch, 1)
    publish(tmp_path / "m", "new")
    assert [path.name for path in tmp_path.iterdir()] == ["m"]


def test_a_rename_that_stays_refused_loses_neither_model(tmp_path, monkeypatch):
    publish(tmp_path / "m", "old")
    refuse_renames(monkeypatch, 99)
    with pytest.raises(Problem, match=r"The new model is in .*m \(2\)"):
        publish(tmp_path / "m", "new")
    assert (tmp_path / "m/weights").read_text() == "old"
    assert read_card(tmp_path / "m (2)").checked(tmp_path / "m (2)", "weights").read_text() == "new"


def test_two_trainings_into_one_folder_do_not_mix_their_files(tmp_path):
    with writer.ModelFolderWriter(tmp_path / "m") as slow:
        with slow.building() as folder:
            (folder / "half").write_text("slow")
            publish(tmp_path / "m", "fast")
            assert list(read_card(tmp_path / "m").files) == ["weights"]
        assert list(slow.publish(CARD).files) == ["half"]


def test_a_training_whose_loss_is_no_number_saves_no_model(base, tmp_path):
    from bingli.core.models.bert.training import train

    with pytest.raises(Problem, match="no longer a number"):
        train(Corpus(NOTES, []), tmp_path / "m", replace(TINY, learning_rate=1e30), base=str(base))
    assert not (tmp_path / "m").exists()
