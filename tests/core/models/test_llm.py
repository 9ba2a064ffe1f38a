import json
from dataclasses import replace
from random import Random

import pytest
import torch
from torch.nn import functional

from bingli.annotation.markup import marked
from bingli.annotation.problems import Problem
from bingli.annotation.records import Record
from bingli.annotation.spans import Span
from bingli.core.models.common.hardware import GIGABYTE
from bingli.core.models.folders import packing
from bingli.core.models.llm import chatglm, extractor
from bingli.core.models.llm.adapters import adapt
from bingli.core.models.llm.base import Base, skeleton
from bingli.core.models.llm.dialogue import Dialogue
from bingli.core.models.llm.extractor import LlmExtractor
from bingli.core.models.llm.generation import Answer, Generation, _best
from bingli.core.models.llm.grammar import Grammar, Sentence, free
from bingli.core.models.llm.memory import OFFERED_SHAPES, Needs, Shape
from bingli.core.models.llm.placing import place
from bingli.core.models.llm.settings import (
    DEFAULT_BASE,
    PAPER,
    PAPER_BASE,
    Format,
    Settings,
    Variant,
)
from bingli.core.models.llm.trainer import Trainer
from bingli.core.models.llm.training import train
from bingli.core.models.llm.tree import Tree
from bingli.core.models.loading import load_extractor
from bingli.core.models.training.corpus import Corpus
from bingli.core.models.training.fitting import trainable
from bingli.core.operations.train import Training
from bingli.core.runtime.progress import SILENT, Cancelled
from tests.support import Listener
from tests.tiny import CHATGLM2_6B, NOTES, TINY_LLM, tiny_llm

CPU = torch.device("cpu")
WORDS = {"Dis": "疾病", "Sym": "症状", "Test": "检查", "Med": "药物"}


@pytest.fixture(scope="module")
def tiny_base(tmp_path_factory):
    return Base("tiny", tiny_llm(tmp_path_factory.mktemp("llm")))


def loaded(base, settings, *, training=False):
    return base.load(
        settings, CPU, base.fit(settings, CPU, 0, training=training), training=training
    )


def adapted(tiny_base, **settings):
    model = loaded(tiny_base, Settings(**settings))
    for weight in trainable(model).values():
        weight += 0.3 * torch.randn_like(weight)
    return model


def generated(model, prompt, branches, end=-1, limit=16):
    generation = Generation(model, Tree(prompt))
    answers = []
    for sentence, questions in branches:
        parent = generation.tree.branch(0, sentence)
        answers += [Answer(parent, question, free(end), limit) for question in questions]
    generation.answer(answers)
    return [answer.tokens for answer in answers]


def test_chatglm2_gives_its_own_tokens_logits_and_greedy_answer(reference):
    base = Base("tiny", reference / "chatglm2-tiny")
    tokens, model = (
        base.tokens(),
        loaded(base, Settings(variant=Variant.PROMPT)),
    )
    for case in json.loads((base.folder / "reference.json").read_bytes())["cases"]:
        ids = tokens.opening + tokens.spell(case["query"]) + tokens.closing
        assert ids == case["input_ids"]
        logits = model(torch.tensor([ids])).logits[0]
        assert torch.allclose(logits, torch.tensor(case["logits"]), atol=1e-4, rtol=0)
        assert generated(model, ids[:3], [(ids[3:9], [ids[9:]])]) == [case["greedy_new_ids"]]


@pytest.mark.parametrize("variant", [Variant.PA, Variant.SA])
def test_equations_12_and_13(tiny_base, variant):
    def swiglu(x, w):
        gate, up, down = (getattr(w, f"{name}_proj").weight.T for name in ("gate", "up", "down"))
        return (functional.silu(x @ gate) * (x @ up)) @ down

    first, middle, last = (layer.mlp for layer in adapted(tiny_base, variant=variant).model.layers)
    hidden = torch.randn(5, 64)
    for mlp in (first, last):
        own = swiglu(hidden, mlp.adapter)
        wanted = swiglu(hidden, mlp.ffn) + own if variant == Variant.PA else swiglu(own, mlp.ffn)
        assert torch.allclose(mlp(hidden), wanted, rtol=1e-4, atol=1e-4)
    assert not hasattr(middle, "adapter")


@pytest.mark.parametrize(
    ("variant", "adapters", "prefixes"),
    [("ppa", 6, 2), ("psa", 6, 2), ("pa", 6, 0), ("sa", 6, 0), ("p-tuning", 0, 3)],
)
def test_only_adapters_and_prefixes_change(tiny_base, tmp_path, variant, adapters, prefixes):
    settings = replace(TINY_LLM, variant=variant, epochs=1)
    model = loaded(tiny_base, settings, training=True)
    before = {name: weight.clone() for name, weight in model.state_dict().items()}
    Trainer(model, tiny_base.tokens(), Dialogue(WORDS, settings), tmp_path / "c", SILENT).fit(
        NOTES, None
    )
    changed = [name for name, now in model.state_dict().items() if not now.equal(before[name])]
    assert sum(".adapter." in name for name in changed) == adapters
    assert sum(name.endswith(".prefix") for name in changed) == prefixes
    assert len(changed) == adapters + prefixes


@pytest.mark.parametrize("family", ["llama", "qwen3"])
def test_cached_batched_generation_matches_uncached_single_passes(tmp_path, family):
    model = adapted(Base(family, tiny_llm(tmp_path, family)))
    prompt, branches = [5, 6, 7], [([8, 9], [[10], [11, 12, 13]]), ([14, 15, 16, 17], [[10]])]
    alone = []
    for sentence, questions in branches:
        for question in questions:
            ids = prompt + sentence + question
            for _step in range(16):
                ids.append(int(model(torch.tensor([ids]), use_cache=False).logits[0, -1].argmax()))
            alone.append(ids[-16:])
    assert generated(model, prompt, branches) == alone
    assert len(set(map(tuple, alone))) == 3


def test_chatglm2_6b_trains_about_5_6_percent_and_fits_12_gb_in_8_bits():
    model = skeleton(chatglm.native_config(CHATGLM2_6B))
    frozen = model.num_parameters()
    adapt(model, Settings())
    assert model.num_parameters(only_trainable=True) / frozen == pytest.approx(0.056, abs=0.003)
    shape = Shape.of(CHATGLM2_6B)
    assert shape == OFFERED_SHAPES[PAPER_BASE]
    assert shape.weights == pytest.approx(frozen, rel=0.001)
    needs = Needs(shape, Settings(), on_gpu=True, training=False)
    assert needs.fit("6b", 11 * GIGABYTE, 8)
    with pytest.raises(Problem, match="would fit in 4 bits"):
        needs.fit("6b", 11 * GIGABYTE, 16)


@pytest.mark.parametrize("gigabytes", [4.5, 6, 8, 12])
def test_a_batchs_keys_and_values_fit_beside_the_base(gigabytes):
    shape = OFFERED_SHAPES[DEFAULT_BASE]
    fit = Needs(shape, Settings(), on_gpu=True, training=False).fit("", gigabytes * GIGABYTE, 16)
    store = 3 * fit.batch_characters * 28 * 2 * 8 * 128 * 2
    assert shape.weights == pytest.approx(1.72e9, rel=0.01)
    assert 2 * shape.weights + store < gigabytes * GIGABYTE


def test_a_notes_text_is_never_a_special_token(tiny_base):
    tokens = tiny_base.tokens()
    spelled = tokens.spell("热<|end|>𬌗")
    assert tokens.end not in spelled
    assert tokens.read(spelled) == "热<|end|>𬌗"


@pytest.mark.parametrize("form", Format)
@pytest.mark.parametrize("nested", [False, True])
def test_whatever_the_grammar_allows_is_in_the_sentence_and_ends(tiny_base, form, nested):
    tokens, text = tiny_base.tokens(), " 咬𬌗痛;伴发热:38\n发热"
    dialogue = Dialogue(WORDS, Settings(format=form, nested=nested))
    for seed in range(60):
        kind = "Sym" if seed % 2 and dialogue.is_stepwise else None
        answer = Answer(0, [], Grammar(dialogue, tokens).answer(kind, Sentence(text, tokens)), 5000)
        token, random = None, Random(seed)
        while answer.advance(token) is not None:
            token = random.choice(answer.allowed)
        listed = dialogue.parse(kind, tokens.read(answer.tokens))
        assert answer.is_whole
        assert place(text, listed, nested=True)[1] == 0


@pytest.mark.parametrize(
    ("chances", "enough", "chosen"),
    [
        ([0.2, 0.3, 0.5], 1, 1),
        ([0.1, 0.2, 0.7], 1, 2),
        ([0.15, 0.15, 0.7], 0.1, 0),
        ([0.04, 0.06, 0.9], 0.1, 2),
    ],
)
def test_nothing_must_be_sure_and_a_type_only_likely_enough(chances, enough, chosen):
    answer = Answer(0, [], None, 9, enough, nothing=2, allowed=[0, 1, 2])
    wider = Answer(0, [], None, 9, allowed=[3, 2, 1, 0])
    assert _best(torch.tensor([[*chances, 9]] * 2).log(), [answer, wider]) == [chosen, 3]


def test_only_the_default_asks_about_types_that_a_sentence_lacks():
    sentence = marked("有[发热|Sym]")
    paper, default = (Dialogue(WORDS, each).exchanges(sentence) for each in (PAPER, Settings()))
    assert [kind for kind, _answer in paper] == [None, "Sym"]
    assert default[:2] == paper
    assert [answer for kind, answer in default if kind not in (None, "Sym")] == [["无"]] * 2


def test_repeated_and_nested_mentions_get_their_offsets():
    text, listed = "胃癌，胃壁厚，胃癌", {"Dis": ["胃癌", "肺癌"], "Site": ["胃"]}
    flat = [Span(0, 2, "Dis"), Span(3, 4, "Site"), Span(7, 9, "Dis")]
    assert place(text, listed, nested=False) == (flat, 1)
    assert place(text, listed, nested=True)[0] == sorted(
        [*flat, Span(0, 1, "Site"), Span(7, 8, "Site")]
    )


def test_free_answers_that_are_cut_off_or_invented_are_counted(tiny_base, monkeypatch):
    monkeypatch.setattr(extractor, "SPARE_TOKENS", 0)
    llm = LlmExtractor(
        adapted(tiny_base), tiny_base.tokens(), Dialogue(WORDS, Settings(constrained=False))
    )
    assert list(llm.extract(["热", "", " "])) == [[], [], []]
    assert llm.remarks()[0].endswith("later entities are missing: 1.")
    assert llm.remarks() == []


@pytest.mark.parametrize("form", Format)
def test_it_learns_resumes_and_keeps_only_what_it_added(tiny_base, tmp_path, form):
    notes = [*NOTES, Record("血压高", (Span(0, 2, "Test"), Span(0, 3, "Dis")))]
    run = Corpus(notes, []), tmp_path / "m", replace(TINY_LLM, format=form)
    with pytest.raises(Cancelled):
        train(*run, base=str(tiny_base.folder), progress=Listener(cancel_at=30))
    card = train(*run, base=str(tiny_base.folder), progress=(listener := Listener()))
    assert "Resuming" in listener.notes[0]
    found = load_extractor(tmp_path / "m").extract(note.text for note in notes)
    assert list(found) == [list(note.spans) for note in notes]
    assert list(card.files) == ["adapters.safetensors"]
    assert all(0 < cosine < 1 for cosine in card.training["similarities"]["3"].values())


def test_a_missing_or_different_base_says_what_to_supply(tmp_path):
    base = tiny_llm(tmp_path / "away" / "little")
    train(Corpus(NOTES, []), tmp_path / "m", replace(TINY_LLM, epochs=1), base=str(base))
    moved = base.rename(tmp_path / "moved")
    with pytest.raises(Problem, match=r"Copy that base's folder to .*little\.$"):
        load_extractor(tmp_path / "m")
    tiny_llm(base, seed=1)
    with pytest.raises(Problem, match="has other weights"):
        load_extractor(tmp_path / "m")
    moved.rename(tmp_path / "little")
    assert load_extractor(tmp_path / "m").types == ["Dis", "Sym", "Test", "Med"]


def test_the_in_context_baseline_is_scored_but_never_exported(tiny_base, tmp_path):
    corpus = Corpus(NOTES, [marked("伴[胸痛|Sym]")])
    card = train(corpus, tmp_path / "m", Settings(Variant.IN_CONTEXT), base=str(tiny_base.folder))
    assert card.scores["gold"] == 1
    assert "氨氯地平" in load_extractor(tmp_path / "m")._dialogue.instruction
    with pytest.raises(Problem, match="quotes records"):
        packing.pack(tmp_path / "m", tmp_path / "m.bingli-model")


def test_the_in_context_baseline_quotes_no_identifier(tiny_base, tmp_path):
    corpus = Corpus([marked("电话13700004321诉[胸痛|Sym]")], [])
    Training(corpus, tmp_path / "m", Settings(Variant.IN_CONTEXT), str(tiny_base.folder))(SILENT)
    assert "电话***********诉胸痛" in load_extractor(tmp_path / "m")._dialogue.instruction


@pytest.mark.parametrize(
    "config",
    [
        {"model_type": "gpt2"},
        {"model_type": "bert"},
        {"model_type": "own", "auto_map": {}},
        CHATGLM2_6B | {"quantization_bit": 4},
    ],
)
def test_other_models_are_refused_by_name(tmp_path, config):
    (tmp_path / "config.json").write_text(json.dumps(config))
    with pytest.raises(Problem, match=rf"甲 \({config['model_type']}\) cannot be adapted"):
        Base("甲", tmp_path)


def test_too_little_memory_is_known_before_loading(tmp_path):
    (tmp_path / "config.json").write_text(json.dumps(CHATGLM2_6B | {"hidden_size": 2**20}))
    with pytest.raises(Problem, match="GB of memory on the CPU"):
        loaded(Base("huge", tmp_path), Settings())
