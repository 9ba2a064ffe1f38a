import re
from pathlib import Path

import pytest
from babel.messages.pofile import read_po
from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices, QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog

from bingli.annotation.language import Language
from bingli.assets import ASSETS
from bingli.core.models.loading import Shipped
from bingli.core.operations import guides
from bingli.core.operations.guides import DOCS, GUIDES, Topic, read_page
from bingli.gui import preferences
from bingli.gui.widgets import dialogs
from tests.gui.conftest import LEFT
from tests.gui.worked_study import Reader

both_languages = pytest.mark.parametrize("language", list(Language))


@both_languages
def test_the_worked_study_goes_as_the_guide_says(person, language, tmp_path):
    person.window.switch_language(language)
    Reader(person).follow(tmp_path / "study.xlsx")


def test_the_sample_study_reopens_as_it_was_left_and_apart_from_real_notes(person):
    preferences.remember("model", Shipped.DICTIONARY.value)
    for _time in range(2):
        person.window.open_sample_study()
        person.wait()
        assert person.window.workspace.extract.studies.count() == 1
        person.window.close_project()
    person.window.just_extract()
    page = person.window.workspace.extract
    assert (page.studies.count(), page.add_export.menu()) == (0, None)


def is_there(address):
    url = QUrl(address)
    path = Path(url.toLocalFile())
    if not (path.is_file() and url.hasFragment()):
        return path.is_file()
    return f'id="{url.fragment()}"' in read_page(path).html


def test_every_link_and_picture_in_the_docs_is_there():
    found = {
        (page.name, address)
        for page in DOCS.rglob("*.md")
        for address in re.findall(r'(?:href|src)="([^"]*)"', read_page(page).html)
    }
    assert len(found) > 50
    assert [each for each in found if not is_there(each[1])] == []
    shown = {Path(QUrl(address).toLocalFile()) for _page, address in found}
    assert set((DOCS / "images").iterdir()) <= shown


def test_the_readme_links_to_every_english_page():
    # An installed Bingli has the guides, but only the source has the README.
    source = Path(__file__).parents[2]
    readme = (source / "README.md").read_text(encoding="utf-8")
    linked = {source / link for link in re.findall(r"\]\((docs/[^)#]*)", readme)}
    assert [path for path in linked if not path.is_file()] == []
    assert set(source.glob("docs/*.md")) <= linked


@both_languages
def test_every_name_in_bold_is_one_that_the_window_uses(language):
    with (ASSETS / "locale" / "zh.po").open("rb") as file:
        texts = [each.id if language is Language.EN else each.string for each in read_po(file)]
    names = {re.sub(r"…|:? \{count\}.*", "", text) for text in texts}
    names |= {"9 does not mean absent.", "9 不等于没有"}
    folder = DOCS if language is Language.EN else DOCS / "zh"
    # The page on installing names Windows' own buttons.
    for guide in set(GUIDES) - {"install.md"}:
        html = read_page(folder / guide).html
        assert "**" not in html
        bold = " › ".join(re.findall("<strong>(.*?)</strong>", html, flags=re.DOTALL))
        assert (guide, set(" ".join(bold.split()).split(" › ")) - names) == (guide, set())


def top_line(text):
    return text.cursorForPosition(text.viewport().rect().topLeft()).block().text()


@both_languages
def test_f1_opens_the_guide_to_the_page_in_front(person, project, language):
    window = person.window
    window.switch_language(language)
    person.qtbot.waitUntil(window.menuBar().isVisible)
    assert all(is_there(topic.address) for topic in Topic)
    person.press("F1")
    assert window.guides.text.source() == QUrl(Topic.START.address)
    person.open(project, "models")
    with person.qtbot.waitActive(window):
        window.activateWindow()
    person.press("F1")
    assert top_line(window.guides.text) == {"en": "Training", "zh": "训练"}[language]


def click_on(person, text, words):
    cursor = text.document().find(words)
    cursor.setPosition(cursor.selectionStart() + 2)
    text.setTextCursor(cursor)
    person.qtbot.mouseClick(text.viewport(), LEFT, pos=text.cursorRect().center())


def test_a_reader_follows_a_link_goes_back_and_finds_a_word(person):
    person.window.show_guide()
    shown = person.window.guides
    picture = QUrl.fromLocalFile(DOCS / "images" / "extract-en.png")
    assert not QImage(shown.text.loadResource(2, picture)).isNull()
    click_on(person, shown.text, "Studies in detail")
    assert shown.contents.currentItem().text(0) == "Studies in detail"
    assert shown.contents.currentItem().child(2).text(0) == "Variables"
    person.click(shown.back)
    assert shown.text.toPlainText().startswith("Your first study")
    shown.text.verticalScrollBar().setValue(500)
    person.window.show_guide()
    assert shown.text.verticalScrollBar().value() == 500
    shown.search.setText("15 minutes")
    for _time in range(2):
        shown.search.returnPressed.emit()
        assert shown.text.textCursor().selectedText() == "15 minutes"
    person.window.close()
    assert not shown.isVisible()


def test_a_link_that_leaves_the_docs_is_only_text(person, tmp_path, monkeypatch):
    page = tmp_path.resolve() / "page.md"
    page.write_text(
        "# A page\n\n[a site](https://example.invalid/a) [a share](//server.invalid/b.md) "
        "[a file](../c.md) ![a picture](http://example.invalid/d.png) <https://example.invalid/e> "
        '<img src="http://example.invalid/f.png">',
        encoding="utf-8",
    )
    opened = []
    monkeypatch.setattr(QDesktopServices, "openUrl", opened.append)
    person.window.show_guide()
    monkeypatch.setattr(guides, "DOCS", page.parent)
    assert not re.search("<a |<img ", read_page(page).html)
    text = person.window.guides.text
    text.setSource(QUrl.fromLocalFile(page))
    click_on(person, text, "a site")
    assert "a site (https://example.invalid/a)" in text.toPlainText()
    assert opened == []


def test_the_guide_can_be_used_while_a_dialog_is_open(person):
    def go_back(dialog):
        dialog.activateWindow()
        person.qtbot.waitUntil(lambda: QApplication.activeWindow() is dialog)
        QTest.keyClick(dialog.windowHandle(), Qt.Key.Key_F1)
        shown = person.window.guides
        shown.open(Topic.CODING.address)
        # A click that is sent to a window, unlike one sent to a widget, is stopped by a dialog.
        place = shown.back.mapTo(shown, shown.back.rect().center())
        QTest.mouseClick(shown.windowHandle(), LEFT, pos=place)

    person.in_dialog = go_back
    dialogs.ask(QDialog(person.window, modal=True))
    assert person.window.guides.text.source() == QUrl(Topic.START.address)
