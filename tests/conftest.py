import os
from pathlib import Path

# Before Qt or the hub's client is imported.
os.environ["QT_QPA_PLATFORM"] = os.environ.get("BINGLI_TEST_PLATFORM", "offscreen")
os.environ["HF_HUB_OFFLINE"] = "1"

import pytest
from hypothesis import settings

from bingli.annotation.language import Language, use_language
from bingli.annotation.schema import built_in
from bingli.core.store.project import Project
from tests.tiny import NOTES, TINY, tiny_base

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _isolated(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("BINGLI_HOME", str(tmp_path_factory.mktemp("home")))
    use_language(Language.EN)


@pytest.fixture
def project(tmp_path):
    with Project.create(tmp_path / "病历 1.bingli", built_in("cemr")) as opened:
        yield opened


@pytest.fixture(scope="session")
def base(tmp_path_factory):
    """A two-layer BERT with random weights."""
    return tiny_base(tmp_path_factory.mktemp("base"))


@pytest.fixture(scope="session")
def model(base, tmp_path_factory):
    """A model that has learned `NOTES` by heart."""
    from bingli.core.models.bert.training import train
    from bingli.core.models.training.corpus import Corpus

    folder = tmp_path_factory.mktemp("models") / "tiny"
    train(Corpus(NOTES, []), folder, TINY, base=str(base))
    return folder


@pytest.fixture
def reference():
    if not (folder := os.environ.get("BINGLI_REFERENCE_DATA")):
        pytest.skip("BINGLI_REFERENCE_DATA does not name a folder of public corpora")
    return Path(folder)
