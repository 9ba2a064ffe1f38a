from bingli.annotation.language import Language, use_language
from bingli.core.study.criteria import Criterion


def test_a_flow_chart_gives_a_criterions_functions_in_words():
    criterion = Criterion('known([首次手术日期]) or contains([转移部位], "肝")')
    assert criterion.description == 'Include: 首次手术日期 has a value or 转移部位 contains "肝"'
    use_language(Language.ZH)
    assert criterion.description == '纳入：首次手术日期 有值 或 转移部位 包含 "肝"'
