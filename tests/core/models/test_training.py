import json
import shutil
import subprocess
import sys
import zipfile
from dataclasses import replace

import pytest
import torch

from bingli.annotation.markup import marked
from bingli.annotation.problems import Problem
from bingli.annotation.records import Record
from bingli.annotation.spans import Span
from bingli.core.models.bert.network import MultiLevelBert
from bingli.core.models.bert.onnx_export import export_int8
from bingli.core.models.bert.onnx_runtime import OnnxRuntime
from bingli.core.models.bert.pruning import give_pruned_shape, prune
from bingli.core.models.bert.settings import Combine, Head
from bingli.core.models.bert.term_tags import STEP
from bingli.core.models.bert.trainer import Trainer
from bingli.core.models.bert.training import train
from bingli.core.models.bert.vocabulary import Vocabulary
from bingli.core.models.bert.weights import load_network
from bingli.core.models.extractor import Device
from bingli.core.models.folders import packing
from bingli.core.models.folders.card import read_card
from bingli.core.models.loading import load_extractor
from bingli.core.models.training.corpus import Corpus
from bingli.core.runtime.progress import Cancelled
from bingli.core.terminology.dictionary import ScannedText, built_in_dictionary
from tests.support import Listener, write
from tests.tiny import NOTES, TINY, tiny_base

CORPUS = Corpus(NOTES, [marked("伴[胸痛|Sym]，有[肺炎|Dis]。")])
SHORT = replace(
    TINY, epochs=3, batch_characters=30, dropout=0.2, swap_mentions=0.5, mask_characters=0.1
)
LABELS = [list(note.spans) for note in NOTES]


def found(folder, records=NOTES, device=Device.CPU, **options):
    return list(load_extractor(folder, device, **options).extract(r.text for r in records))


@pytest.mark.parametrize("int8", [True, False])
def test_a_model_finds_what_it_learned(model, int8):
    assert found(model, int8=int8) == LABELS


def test_int8_is_smaller_and_all_but_as_sure_as_float32(model):
    assert (model / "model.onnx").stat().st_size < (model / "model.safetensors").stat().st_size
    note = [Record("查肺炎伴胸痛，口服头孢，既往糖尿病。")]
    [ours], [exact] = found(model, note), found(model, note, int8=False)
    assert ours == exact != []
    assert [s.confidence for s in ours] == pytest.approx([s.confidence for s in exact], abs=0.03)


def test_offsets_are_true_in_a_long_note_and_an_empty_one(model):
    sentence = "既往有[高血压|Dis]，口服[氨氯地平|Med]。"
    long = marked(sentence * 200)
    assert found(model, [Record(""), long]) == [[], list(long.spans)]


def test_a_notes_result_does_not_depend_on_its_neighbours(model):
    alone, among = found(model, NOTES[1:2])[0], found(model, NOTES * 9)[6]
    assert [span.confidence for span in alone] == [span.confidence for span in among]


def test_extraction_reads_only_a_little_ahead(model):
    texts = iter(["发热"] * 100_000)
    next(load_extractor(model, Device.CPU).extract(texts))
    assert len(list(texts)) > 90_000


def test_extracting_on_a_cpu_imports_neither_torch_nor_qt(model, tmp_path):
    note, output = write(tmp_path / "a.txt", "发热"), tmp_path / "a.jsonl"
    script = "from bingli.gui.main import main; main()"
    arguments = ["extract", note, "-o", output, "--model", model, "--device", "cpu"]
    log = subprocess.run(
        [sys.executable, "-Ximporttime", "-c", script, *arguments], capture_output=True, check=True
    )
    imported = {line.split("|")[-1].strip() for line in log.stderr.decode("latin-1").splitlines()}
    assert "onnxruntime" in imported
    assert imported.isdisjoint({"torch", "transformers", "PySide6", "sqlalchemy"})


@pytest.mark.parametrize("combine", [Combine.CONCAT, Combine.AVERAGE, Combine.LAST])
def test_the_other_ways_of_combining_layers_learn(base, tmp_path, combine):
    train(
        Corpus(NOTES, []), tmp_path / "m", replace(TINY, combine=combine, layers=2), base=str(base)
    )
    assert found(tmp_path / "m") == LABELS


@pytest.mark.parametrize(
    ("family", "shape"),
    [
        ("roberta", {}),
        ("electra", {"embedding_size": 16}),
        ("albert", {"embedding_size": 16}),
        ("distilbert", {"hidden_dim": 64}),
    ],
)
def test_other_encoders_work_as_the_base(tmp_path, family, shape):
    other = tiny_base(tmp_path / "base", family, **shape)
    card = train(Corpus(NOTES, []), tmp_path / "m", TINY, base=str(other))
    assert "model.onnx" in card.files
    assert found(tmp_path / "m") == found(tmp_path / "m", int8=False) == LABELS


def test_an_encoder_that_cannot_be_exported_still_gives_a_model(base, tmp_path, monkeypatch):
    def refuse(*_arguments, **_options):
        raise RuntimeError("unsupported operator")

    monkeypatch.setattr(torch.onnx, "export", refuse)
    listener = Listener()
    train(Corpus(NOTES, []), tmp_path / "m", TINY, base=str(base), progress=listener)
    assert "cannot run as int8" in listener.notes[-1]
    assert found(tmp_path / "m") == LABELS


def test_the_papers_head_learns_and_teaches(base, tmp_path):
    train(Corpus(NOTES, []), tmp_path / "m", replace(TINY, head=Head.TAGS), base=str(base))
    card = train(Corpus(NOTES, []), tmp_path / "s", replace(TINY, depth=1), teacher=tmp_path / "m")
    assert card.settings["head"] == "tags"
    assert found(tmp_path / "m") == found(tmp_path / "s") == LABELS


def test_nested_entities_get_a_span_head(base, tmp_path):
    nested = [
        Record(
            "有胸痛，伴肺炎",
            (Span(1, 2, "bod"), Span(1, 3, "sym"), Span(5, 6, "bod"), Span(5, 7, "dis")),
        )
    ]
    card = train(Corpus(nested, []), tmp_path / "m", TINY, base=str(base))
    assert card.settings["head"] == "spans"
    assert "model.onnx" in card.files
    train(Corpus(nested, []), tmp_path / "s", replace(TINY, depth=1), teacher=tmp_path / "m")
    assert found(tmp_path / "m", nested) == found(tmp_path / "s", nested) == [list(nested[0].spans)]


def test_a_compact_model_learns_from_its_teacher(model, tmp_path):
    corpus = Corpus(NOTES[:3], [NOTES[3], *CORPUS.dev])
    card = train(corpus, tmp_path / "m", replace(TINY, depth=1), teacher=model)
    assert json.loads((tmp_path / "m" / "encoder.json").read_bytes())["num_hidden_layers"] == 1
    assert card.scores["records"] == 1
    assert card.knows(NOTES[3].text)
    assert card.scores["f1"] == max(card.training["dev_f1"]) > 0


COMPACT = replace(TINY, combine=Combine.LAST, depth=1, heads=1, units=16, dictionary=True)


def test_a_pruned_model_is_smaller_and_opens_under_both_runtimes(model, tmp_path):
    train(Corpus(NOTES, []), tmp_path / "whole", replace(COMPACT, heads=0, units=0), teacher=model)
    train(Corpus(NOTES, []), tmp_path / "m", COMPACT, teacher=model)
    sizes = [(tmp_path / name / "model.safetensors").stat().st_size for name in ("m", "whole")]
    assert sizes[0] < sizes[1]
    assert found(tmp_path / "m") == found(tmp_path / "m", int8=False) == LABELS


def test_pruning_refits_what_it_keeps_to_give_the_whole_layers_result(model):
    card = read_card(model)
    vocabulary = Vocabulary.read(model / "vocabulary.json")
    pieces = [vocabulary.encode(note.text) for note in NOTES]
    whole, refitted, cut_off = (load_network(model, card) for _copy in range(3))
    prune(refitted, pieces, COMPACT)
    give_pruned_shape(cut_off.encoder, COMPACT)
    with torch.no_grad():
        wanted, *results = (each(torch.tensor(pieces[:1])) for each in (whole, refitted, cut_off))
    assert (results[0] - wanted).norm() < (results[1] - wanted).norm() / 2


def test_a_student_learns_unlabelled_notes_from_its_teacher(base, tmp_path):
    """Only the teacher knows the type Med. The unlabelled notes' own spans are never used."""
    train(Corpus(NOTES, []), tmp_path / "m", TINY, base=str(base))
    labelled = [note for note in NOTES if all(span.type != "Med" for span in note.spans)]
    others = [replace(note, spans=()) for note in NOTES if note not in labelled]
    train(Corpus(labelled, [], others), tmp_path / "s", COMPACT, teacher=tmp_path / "m")
    assert others
    assert found(tmp_path / "s") == LABELS


def test_a_model_that_reads_the_dictionary_changes_its_version_with_it(base, tmp_path):
    train(Corpus(NOTES, []), tmp_path / "m", replace(TINY, dictionary=True), base=str(base))
    tagger = load_extractor(tmp_path / "m", Device.CPU)
    [(_piece, ids)] = tagger.encoded(ScannedText("有高血压。"))
    assert [id_ // STEP for id_ in ids] == [0, 0, 5, 6, 7, 0, 0]
    assert built_in_dictionary().version in tagger.version
    assert found(tmp_path / "m") == LABELS


def test_int8_stays_accurate_when_one_channel_is_huge(model, tmp_path):
    """BERT has such channels, and one scale for the whole input would round the others to zero."""
    network = load_network(model, read_card(model))
    with torch.no_grad():
        for layer in network.encoder.encoder.layer:
            layer.intermediate.dense.bias[0], layer.output.dense.weight[:, 0] = 500, 0
    pieces = [Vocabulary.read(model / "vocabulary.json").encode(note.text) for note in NOTES]
    assert export_int8(network, pieces, tmp_path / "m.onnx")
    [scores] = OnnxRuntime(tmp_path / "m.onnx").run(pieces[:1])
    wanted = network(torch.tensor(pieces[:1]))[0].detach()
    assert (torch.tensor(scores) - wanted).norm() < 0.05 * wanted.norm()


def test_the_best_epoch_is_the_one_kept(base, tmp_path, monkeypatch):
    weights, scores = [], iter([10, 90, 50])
    read = MultiLevelBert.read

    def watched(network, *arguments):
        if not network.training:
            weights.append(network.head.linear.bias.detach().cpu().clone())
        return read(network, *arguments)

    monkeypatch.setattr(MultiLevelBert, "read", watched)
    monkeypatch.setattr(
        "bingli.core.models.bert.dev_scores.score",
        lambda pairs: list(pairs) and {"f1": next(scores)},
    )
    card = train(CORPUS, tmp_path / "m", SHORT, base=str(base))
    assert (card.training["best_epoch"], card.scores) == (2, {"f1": 90})
    _first, second, third, saved = weights[:4]
    assert torch.equal(saved, second)
    assert not torch.equal(saved, third)


def test_a_cancelled_run_leaves_the_old_model_and_resumes_to_the_same_weights(
    base, model, tmp_path
):
    output = shutil.copytree(model, tmp_path / "m")
    options = {"base": str(base), "device": Device.CPU}
    with pytest.raises(Cancelled):
        train(CORPUS, output, SHORT, progress=Listener(cancel_at=7), **options)
    assert found(output) == LABELS
    listener = Listener()
    resumed = train(CORPUS, output, SHORT, progress=listener, **options)
    assert any("Resuming" in note for note in listener.notes)
    whole = train(CORPUS, tmp_path / "whole", SHORT, **options)
    assert resumed.files["model.safetensors"] == whole.files["model.safetensors"]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["m", "whole"]


def test_the_best_epoch_survives_an_interruption(base, tmp_path, monkeypatch):
    def run(name, scores, **options):
        scores = iter(scores)
        monkeypatch.setattr(
            "bingli.core.models.bert.dev_scores.score", lambda _pairs: {"f1": next(scores)}
        )
        return train(CORPUS, tmp_path / name, SHORT, base=str(base), device=Device.CPU, **options)

    whole = run("whole", [90, 10, 10])
    with pytest.raises(Cancelled):
        run("m", [90, 10], progress=Listener(cancel_at=7))
    assert len(list((tmp_path / "m.partial").glob("*-epoch-*"))) == 1
    resumed = run("m", [10, 10])
    assert resumed.training["best_epoch"] == 1
    assert resumed.files["model.safetensors"] == whole.files["model.safetensors"]


def test_training_goes_on_in_smaller_parts_when_memory_runs_out(base, tmp_path, monkeypatch):
    read, refused = MultiLevelBert.read_embedded, []

    def small_card(network, pieces, mask):
        if len(pieces) > 2:
            refused.append(network.training)
            raise torch.OutOfMemoryError
        return read(network, pieces, mask)

    monkeypatch.setattr(MultiLevelBert, "read_embedded", small_card)
    train(Corpus(NOTES, []), tmp_path / "m", TINY, base=str(base))
    assert True in refused
    assert found(tmp_path / "m") == LABELS


def test_adversarial_training_learns_from_pieces_that_were_made_harder(base, tmp_path, monkeypatch):
    measure, seen = Trainer._embedded_loss, []

    def watched(trainer, part, embedded, mask):
        loss, vectors = measure(trainer, part, embedded, mask)
        seen.append((embedded.detach().flatten(1), loss.item()))
        return loss, vectors

    monkeypatch.setattr(Trainer, "_embedded_loss", watched)
    settings = replace(TINY, adversarial=0.02, dropout=0)
    train(Corpus(NOTES, []), tmp_path / "m", settings, base=str(base))
    (plain, plain_loss), (moved, moved_loss) = seen[:2]
    assert (moved - plain).norm(dim=1).tolist() == pytest.approx([0.02] * len(plain), rel=0.01)
    assert moved_loss > plain_loss
    assert found(tmp_path / "m") == LABELS


def test_a_folder_of_the_users_is_never_replaced(base, tmp_path):
    write(tmp_path / "论文.txt", "稿")
    with pytest.raises(Problem, match="not a model's, such as 论文"):
        train(CORPUS, tmp_path, SHORT, base=str(base))


def test_a_base_that_cannot_be_had_or_used_is_named(tmp_path):
    for base, message in (
        (str(tmp_path), r"needs config\.json"),
        ("no/such", "could not be downloaded"),
    ):
        with pytest.raises(Problem, match=message):
            train(CORPUS, tmp_path / "m", SHORT, base=base)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("name", ["model.onnx", "vocabulary.json", "card.json"])
def test_a_damaged_model_is_refused(model, tmp_path, name):
    folder = shutil.copytree(model, tmp_path / "m")
    (folder / name).write_bytes((folder / name).read_bytes()[:-9])
    with pytest.raises(Problem, match=f"damaged: {name}"):
        load_extractor(folder, Device.CPU)


def test_a_model_travels_as_one_file_with_no_record_text(model, tmp_path):
    file = tmp_path / "m.bingli-model"
    packing.pack(model, file)
    assert "高血压".encode() not in file.read_bytes()
    assert packing.unpack(file, tmp_path / "there").files == read_card(model).files
    assert found(tmp_path / "there") == LABELS
    file.write_bytes(file.read_bytes()[:-200])
    with pytest.raises(Problem, match="is damaged"):
        packing.unpack(file, tmp_path / "there")
    assert found(tmp_path / "there") == LABELS


def test_a_model_file_cannot_write_outside_its_folder(model, tmp_path):
    card = json.loads((model / "card.json").read_bytes()) | {"files": {"../../x": ""}}
    with zipfile.ZipFile(file := tmp_path / "m.bingli-model", "w") as archive:
        archive.writestr("card.json", json.dumps(card))
        archive.writestr("../../x", "")
    with pytest.raises(Problem, match="damaged"):
        packing.unpack(file, tmp_path / "there")
    assert list(tmp_path.iterdir()) == [file]


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a GPU")
def test_asking_for_a_missing_gpu_is_an_error(model):
    with pytest.raises(Problem, match="No CUDA GPU"):
        load_extractor(model, Device.CUDA)
