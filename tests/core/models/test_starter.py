from dataclasses import replace

import pytest

from bingli.annotation.markup import marked
from bingli.annotation.problems import Problem
from bingli.annotation.schema import built_in
from bingli.annotation.spans import ASSERTIONS, Span
from bingli.core.models.dictionary.extractor import DictionaryExtractor
from bingli.core.models.extractor import Device
from bingli.core.models.loading import Shipped, load_extractor
from bingli.core.models.starter.extractor import Starter
from bingli.core.models.starter.network import STARTER_FOLDER
from bingli.core.recipes.making import detailed_notes, written_notes
from bingli.core.recipes.starter import practice_corpus
from bingli.core.terminology.dictionary import built_in_terms


def test_it_finds_a_whole_name_that_is_in_no_list():
    name = "胃体大弯侧隆起型中分化腺癌"
    assert name not in built_in_terms()
    [spans] = load_extractor(Shipped.STARTER).extract([f"病理示：{name}，予化疗。"])
    assert Span(4, 4 + len(name), "Dis") in spans
    assert sum(path.stat().st_size for path in STARTER_FOLDER.iterdir()) < 15_000_000


@pytest.mark.parametrize(
    ("found", "expected"),
    [
        ("见[轻度脂肪肝|Abn]", ("轻度脂肪肝", "Dis")),
        ("9[↓、球蛋白|Test]", ("球蛋白", "Test")),
        ("（[直肠）腺癌|Dis]", ("（直肠）腺癌", "Dis")),
        ("切除[（肝囊肿|Dis]2个）", ("肝囊肿", "Dis")),
        ("[- 管状腺瘤|Dis]", ("管状腺瘤", "Dis")),
        ("[2024-3-10PET-CT|Test]", ("PET-CT", "Test")),
        ("[高血压|Dis]3级 很高危，", ("高血压3级 很高危", "Dis")),
        ("[高血压|Dis]Ⅲ级", ("高血压Ⅲ级", "Dis")),
        ("[宫颈癌|Dis]ⅠB1期术后", ("宫颈癌ⅠB1期术后", "Dis")),
        ("[直肠腺癌|Dis]（中-低分化），", ("直肠腺癌（中-低分化）", "Dis")),
        ("[胃癌|Dis]术后第3天", ("胃癌", "Dis")),
        ("[肺癌|Dis]III期研究", ("肺癌", "Dis")),
        ("[肺癌|Dis]待查", ("肺癌", "Dis")),
        ("[腹痛|Sym]待查", ("腹痛待查", "Dis")),
        ("少量[心包积液|Abn]", ("心包积液", "Dis")),
    ],
)
def test_the_models_spans_are_tidied(found, expected):
    record = marked(found)
    model = DictionaryExtractor()
    model.extract_scanned = lambda _texts: [record.spans]
    [[span]] = Starter(model).extract([record.text])
    assert (record.mention(span), span.type) == expected


@pytest.mark.parametrize(
    ("found", "expected"),
    [
        ("[替吉奥|Med] 60mg [D1-D14Q3W|Med]，查[D3|Test]", "替吉奥|Med D3|Test"),
        ("[GTV|Med] 60Gy，[BID|Med]", ""),
        ("行[BEV维持治疗|Tre]", "BEV|Med 维持治疗|Tre"),
        ("改[S-1单药治疗|Tre]", "S-1|Med"),
        ("TXT+[DDP|Med]，[C225|Test]+[FOLFIRI|Tre]", "TXT|Med DDP|Med C225|Med FOLFIRI|Tre"),
        ("[CF|Test] 400mg", "CF|Med"),
        ("[白蛋白|Test] 30g，L5/S1，LV 45mm，[5-FU|Test](+)", "白蛋白|Test 5-FU|Test"),
        ("[贝伐珠单抗|Med]+CAPEOX", "贝伐珠单抗|Med"),
        ("[心功能|Test]Ⅱ-Ⅲ级", "心功能Ⅱ-Ⅲ级|Dis"),
        ("因[胃MT|Test]入院，腹膜后LNM，肝Ca术后", "胃MT|Dis 腹膜后LNM|Dis 肝Ca术后|Dis"),
        ("肝内见一囊肿，未见结节样改变", "囊肿|Abn"),
        ("[CML-CP|Test] 3年，查[DIC|Test]", "CML-CP|Dis DIC|Test"),
        ("[cT|Test]3N+，[MDT|Test]后[CR|Test]。[MR|Test]（轻度），术后[Cr|Test] 90", "Cr|Test"),
        ("CT：回盲部术后", "CT|Test 回盲部术后|Dis"),
        ("手术后到胸部肿瘤科，胆汁CA 19，肺炎克雷伯菌", ""),
        ("见[门静脉附壁血栓|Abn]，未见[癌浸润|Abn]", "门静脉附壁血栓|Dis 癌浸润|Abn"),
    ],
)
def test_drugs_and_diagnoses_are_known_by_their_context(found, expected):
    record = marked(found)
    model = DictionaryExtractor()
    model.extract_scanned = lambda _texts: [[replace(s, confidence=1) for s in record.spans or ()]]
    [spans] = Starter(model).extract([record.text])
    assert [f"{record.mention(span)}|{span.type}" for span in spans] == expected.split()


def test_it_says_that_it_runs_only_as_int8():
    with pytest.raises(Problem, match="only int8 weights"):
        load_extractor(Shipped.STARTER, Device.CUDA)


def test_the_recipe_meets_nearly_every_term():
    assert not any(set(note.text) & set("[|]") for note in written_notes())
    met = {note.mention(span) for note in practice_corpus().train for span in note.spans}
    assert len(met & set(built_in_terms())) > 6000


def test_the_detailed_notes_are_well_formed():
    notes, types = detailed_notes(), built_in("cemr").names
    assert len({note.text for note in (*notes, *written_notes())}) > 1500
    for note in notes:
        assert not set(note.text) & set("[|]")
        for span in note.spans:
            assert span.type in types
            assert span.assertion in ASSERTIONS
            assert set(span.attributes) <= {"site"}
            assert span.attributes.get("site", "") in note.text
