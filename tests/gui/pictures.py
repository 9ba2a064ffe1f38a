"""Takes the guides' pictures, in both languages. The test suite does not run it.

python run.py test tests/gui/pictures.py
"""

import pytest
from PySide6.QtCore import QPoint
from PySide6.QtGui import QColor, QPainter

from bingli.annotation.language import Language, language
from bingli.annotation.markup import marked
from bingli.annotation.schema import built_in
from bingli.core.operations.guides import DOCS
from bingli.core.store.project import Project
from tests.code_lists import extracted, write_list
from tests.gui.worked_study import Reader

DISPUTED = (
    "患者3月前出现{pain}，呈阵发性隐痛，进食后加重，伴{nausea}，未予重视。1月前于当地医院行"
    "[胃镜|Test]检查，活检病理示[胃腺癌|Dis]，为进一步诊治来我院。既往有[高血压|Dis|past]病史{years}年，"
    "长期口服[氨氯地平|Med]。否认[糖尿病|Dis|absent]、[冠心病|Dis|absent]史。"
)
VERSIONS = {
    "甲": {"pain": "[上腹部疼痛|Sym]", "nausea": "[恶心|Sym|present]"},
    "乙": {"pain": "上腹部[疼痛|Sym]", "nausea": "[恶心|Sym|possible]"},
}
DIAGNOSES = {
    "1.卵巢Ca；2.高血压病": 6,
    "急性前壁心肌梗死；2型糖尿病": 4,
    "右肺Ca；肺部感染": 3,
    "阵发性房颤；陈旧性脑梗": 3,
    "左乳腺癌术后；胆囊多发结石": 2,
    "慢性浅表性胃炎；右肾结石": 1,
}


@pytest.fixture
def take(person):
    """A function that saves the window as it is now, with a dialog in its middle."""
    window = person.window
    window.showNormal()
    window.resize(1366, 768)

    def save(name, dialog=None):
        if not dialog:
            person.wait()
        person.qtbot.wait(200)
        picture = window.grab()
        assert (picture.width(), picture.height()) == (1366, 768)
        if dialog:
            with QPainter(picture) as painter:
                painter.fillRect(picture.rect(), QColor(0, 0, 0, 90))
                corner = picture.rect().center() - QPoint(dialog.width(), dialog.height()) / 2
                painter.drawPixmap(corner, dialog.grab())
        assert picture.save(str(DOCS / "images" / f"{name}-{language()}.png"))

    return save


def pages(person, name):
    """The page with this name, in one language after the other."""
    for each in Language:
        person.wait()
        person.window.switch_language(each)
        page = person.go_to(name)
        person.wait()
        yield page


@pytest.mark.parametrize("chosen", list(Language))
def test_the_worked_study(person, take, chosen, tmp_path):
    person.window.switch_language(chosen)
    Reader(person, take).follow(tmp_path / "study.xlsx")


def test_the_sample_project(person, take):
    person.window.open_sample()
    for page in pages(person, "annotate"):
        page.show_record(1)
        person.press("Tab", "Tab")
        take("annotate")
    for page in pages(person, "models"):
        person.in_dialog = lambda dialog: take("models", dialog)
        person.click(page.train_button)
        person.wait()
    person.go_to("extract").extract_project()
    for page in pages(person, "errors"):
        page.tabs.setCurrentIndex(2)
        table = page.sheets[2].table
        table.setCurrentIndex(table.model().index(6, 4))
        take("errors")


@pytest.mark.parametrize("chosen", list(Language))
def test_adjudication(person, take, chosen, tmp_path):
    # A new project's guideline is in the window's language.
    person.window.switch_language(chosen)
    project = Project.create(tmp_path / "a.bingli", built_in("cemr"))
    for name, version in VERSIONS.items():
        notes = [marked(DISPUTED.format(years=10 + number, **version)) for number in range(8)]
        project.import_records(notes, "notes", name)
    page = person.open(project, "review")
    page.tabs.setCurrentWidget(page.adjudication)
    take("review")


def test_coding(person, take, project, tmp_path):
    cells = [cell for cell, count in DIAGNOSES.items() for _time in range(count)]
    extracted(project, tmp_path, *cells)
    page = person.open(project, "coding")
    person.wait()
    person.drop(page, write_list(tmp_path / "ICD-10.csv"))
    for _page in pages(person, "coding"):
        take("coding")
