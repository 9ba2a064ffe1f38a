import ast
from string import Formatter

from babel.messages.pofile import read_po

from bingli.annotation.language import Language, _, translate, use_language
from bingli.assets import ASSETS


def messages():
    for folder in ("annotation", "core", "gui"):
        for path in (ASSETS.parent / folder).rglob("*.py"):
            for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
                marks = isinstance(node, ast.Call) and getattr(node.func, "id", "") in ("_", "N_")
                if marks and isinstance(node.args[0], ast.Constant):
                    yield node.args[0].value


def placeholders(message):
    return {part[1:3] for part in Formatter().parse(message) if part[1]}


def test_every_message_is_translated_with_the_same_placeholders():
    chinese = {message: translate(message, Language.ZH) for message in messages()}
    assert len(chinese) > 300
    assert [message for message in chinese if chinese[message] == message] == ["F1"]
    assert [m for m in chinese if placeholders(m) != placeholders(chinese[m])] == []


def test_the_catalogue_has_no_unused_message():
    with (ASSETS / "locale" / "zh.po").open("rb") as file:
        listed = {message.id for message in read_po(file) if message.id}
    assert listed - set(messages()) == set()


def test_braces_in_a_value_stay_as_typed():
    use_language(Language.ZH)
    assert _("Wrote {path}", path="{x}.xlsx") == "已写入 {x}.xlsx"
