"""The clinical role of an entity type. Rules go by the role, and never by the type's name."""

from enum import StrEnum
from functools import cache

from bingli.annotation.language import N_


class Role(StrEnum):
    """What the entities of a type are, as far as the clinical rules are concerned."""

    DISEASE = "disease"
    SYMPTOM = "symptom"
    SIGN = "sign"
    TEST = "test"
    TREATMENT = "treatment"
    DRUG = "drug"
    SITE = "site"
    NONE = "none"


ROLE_NAMES = {
    Role.DISEASE: N_("Disease"),
    Role.SYMPTOM: N_("Symptom"),
    Role.SIGN: N_("Sign or abnormal result"),
    Role.TEST: N_("Test"),
    Role.TREATMENT: N_("Treatment"),
    Role.DRUG: N_("Drug"),
    Role.SITE: N_("Body site"),
    Role.NONE: N_("None of these"),
}

# The names that the built-in schemas and other well-known corpora give their types.
_USUAL_NAMES = {
    Role.DISEASE: "dis disease diagnosis 疾病 诊断 疾病和诊断",
    Role.SYMPTOM: "sym symptom 症状 临床表现 症状和体征",
    Role.SIGN: "abn sign 体征 异常检查结果",
    Role.TEST: "test ite 检查 检验 化验 影像检查 实验室检验 检查和检验 检验项目",
    Role.TREATMENT: "tre pro treatment operation 治疗 手术 医疗程序",
    Role.DRUG: "med dru drug medicine 药物 药品",
    Role.SITE: "bod site body anatomy 部位 解剖部位 身体部位 身体",
}


@cache
def usual_role(type_name: str) -> Role:
    """The role of a type for which nobody has chosen one."""
    name = type_name.lower()
    return next((role for role, names in _USUAL_NAMES.items() if name in names.split()), Role.NONE)
