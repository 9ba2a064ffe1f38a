"""A WS/T 500 shared document (电子病历共享文档), which is China's form of HL7 CDA.

The document becomes one note. Each entry is a line such as 现病史：…, and the header's numbers
and dates become metadata, under the titles that a hospital's table would have.
"""

import re
from collections.abc import Iterator
from typing import Any

from bingli.annotation.dates import parse_date
from bingli.annotation.formats.documents import symbols
from bingli.annotation.patients import parse_number
from bingli.annotation.records import Record, Source

ROOT = "ClinicalDocument"

_PATIENT = "recordTarget/patientRole"
_STAY = "componentOf/encompassingEncounter"
_NUMBERS = {
    "2.16.156.10011.1.12": "住院号",
    "2.16.156.10011.1.11": "门诊号",
    "2.16.156.10011.1.13": "病案号",
    "2.16.156.10011.1.2": "健康档案号",
    "2.16.156.10011.1.19": "健康卡号",
    "2.16.156.10011.1.3": "身份证号",
}
_OTHER_NUMBER = "患者编号"
_DEPARTMENT = "2.16.156.10011.1.26"
_DATES = {
    "记录时间": ("author/time",),
    "入院日期": (f"{_STAY}/effectiveTime/low", f"{_STAY}/effectiveTime"),
    "文档生成时间": ("effectiveTime",),
    "出院日期": (f"{_STAY}/effectiveTime/high",),
    "出生日期": (f"{_PATIENT}/patient/birthTime",),
}
# Sections have English names, so those that change what a mention means are known by LOINC code.
_HEADINGS = {
    "10164-2": "现病史",
    "11348-0": "既往史",
    "10157-6": "家族史",
    "8716-3": "生命体征",
    "29545-1": "体格检查",
    "18776-5": "诊疗计划",
}
_STATEMENTS = ("observation", "procedure", "act", "substanceAdministration")
_NARRATIVE_ENDS = {"paragraph": "\n", "item": "\n", "br": "\n", "tr": "\n", "td": "\t", "th": "\t"}
# The standard's names have remarks and endings that are no part of the note: 疾病史(含外伤).
_REMARK = re.compile(r"[(（].*?[)）]|(编码|代码|标志)$")


def record(root: Any, file_name: str) -> Record:
    lines = [line for section in root.iter("{*}section") for line in _section(section)]
    lines += [
        _narrative(text) for text in root.iterfind(".//{*}nonXMLBody/{*}text") if _is_plain(text)
    ]
    title = _narrative(_find(root, "title"))
    meta = {name: value for name, value in [("文书类型", title), *_header(root)] if value}
    # Only the front sheet must have 病案号, so using it would split one patient's documents.
    numbers = ("住院号", "门诊号", _OTHER_NUMBER, *_NUMBERS.values())
    source = Source(
        file_name,
        id_column=next((name for name in numbers[:2] if parse_number(meta.get(name, ""))), None),
        patient_column=next((name for name in numbers if parse_number(meta.get(name, ""))), None),
        date_column=next((name for name in list(_DATES)[:3] if name in meta), None),
    )
    text = "\n".join(filter(None, [title, *lines])) if any(lines) else ""
    return Record(text, meta=meta, source=source)


def _any_namespace(path: str) -> str:
    return "/".join("{*}" + step for step in path.split("/"))


def _find(element: Any, path: str) -> Any:
    return element.find(_any_namespace(path))


def _attribute(element: Any, path: str, name: str) -> str:
    found = _find(element, path)
    return "" if found is None else str(found.get(name, "")).strip()


def _is_plain(text: Any) -> bool:
    return bool(text.get("representation") != "B64")


def _header(root: Any) -> Iterator[tuple[str, str]]:
    for path in (f"{_PATIENT}/id", f"{_PATIENT}/patient/id"):
        for number in root.iterfind(_any_namespace(path)):
            yield _NUMBERS.get(number.get("root"), _OTHER_NUMBER), number.get("extension", "")
    yield "姓名", _narrative(_find(root, f"{_PATIENT}/patient/name"))
    sex = f"{_PATIENT}/patient/administrativeGenderCode"
    by_code = {"1": "男", "2": "女", "M": "男", "F": "女"}.get(_attribute(root, sex, "code"))
    yield "性别", by_code or _attribute(root, sex, "displayName")
    yield "年龄", _value(_find(root, f"{_PATIENT}/patient/age")).removesuffix("岁")
    for unit in root.iterfind("{*}componentOf//{*}wholeOrganization"):
        if _attribute(unit, "id", "root") == _DEPARTMENT:
            yield "科室", _narrative(_find(unit, "name"))
    for name, paths in _DATES.items():
        yield name, _date(next(filter(None, (_attribute(root, p, "value") for p in paths)), ""))


def _date(written: str) -> str:
    if not (date := parse_date(written)):
        return written
    return f"{date.iso} {date.time}" if date.time else date.iso


def _section(section: Any) -> list[str]:
    """Its heading, its narrative, and each entry that the narrative does not repeat."""
    narrative = _narrative(_find(section, "text"))
    lines = [narrative] if narrative else []
    for entry in section.iterfind("{*}entry"):
        for statement in entry.iter(*map(_any_namespace, _STATEMENTS)):
            label, value = _statement(statement)
            if value and not (len(value) > 5 and value in narrative):
                lines.append(f"{label}：{value}" if label else value)
    heading = _narrative(_find(section, "title")).rstrip(":：")
    heading = heading or _HEADINGS.get(_attribute(section, "code", "code"), "")
    if lines and heading and not lines[0].startswith(heading):
        lines[0] = f"{heading}：{lines[0]}"
    return lines


def _statement(statement: Any) -> tuple[str, str]:
    """The name and the value of one entry."""
    label = _REMARK.sub("", _attribute(statement, "code", "displayName")).strip()
    flag = _attribute(statement, "value", "value")
    if flag in ("true", "false"):
        return "", symbols.box(flag == "true") + label if label else ""
    drug = _find(statement, "consumable/manufacturedProduct/*")
    parts = [
        *([] if drug is None else [_value(_find(drug, "name")) or _value(_find(drug, "code"))]),
        *map(_value, statement.iterfind("{*}value")),
        *(
            _value(_find(statement, n))
            for n in ("doseQuantity", "routeCode", "rateQuantity", "text")
        ),
    ]
    value = " ".join(dict.fromkeys(filter(None, parts)))
    if not value and statement.tag.endswith("procedure"):
        label, value = "", label
    if value and statement.get("negationInd") == "true":
        value = f"否认{value}"
    return label, value


def _value(element: Any) -> str:
    """A text, the name of a code, a date, or a quantity with its unit."""
    if element is None:
        return ""
    if written := _narrative(element) or element.get("displayName", "").strip():
        return str(written)
    number = str(element.get("value", "")).strip()
    if "TS" in element.values():
        return _date(number)
    return number and number + str(element.get("unit", ""))


def _narrative(element: Any) -> str:
    def text(part: Any) -> str:
        if not isinstance(part.tag, str):
            return ""
        name = part.tag.rpartition("}")[2]
        inner = (part.text or "") + "".join(text(child) + (child.tail or "") for child in part)
        return symbols.raised(inner) if name == "sup" else inner + _NARRATIVE_ENDS.get(name, "")

    lines = [] if element is None else text(element).splitlines()
    return "\n".join(line.strip() for line in lines if line.strip())
