"""A team's whole round, through the window."""

import pytest
from PySide6.QtCore import Qt

from bingli.annotation.markup import marked
from bingli.core.models.folders import library
from bingli.core.runtime.scratch import home
from bingli.core.store import backups
from bingli.core.store.values import Status
from bingli.gui.models.train_dialog import QUICK
from tests.support import mentions, read, set_status, sheet, write_csv

ROWS = [
    ["住院号", "姓名", "科室", "现病史"],
    *(
        [
            f"ZY{number:06}",
            "王建国",
            "内科",
            f"患者王建国，发热1天，有高血压。电话13812345678。{number}",
        ]
        for number in range(1, 25)
    ),
]


def tab(person, page, view):
    page.tabs.setCurrentWidget(view)
    person.wait()


def test_from_an_export_to_a_split_gold_corpus(person, project, tmp_path):
    # Pseudonyms decide the dev set, and one random key in twelve would leave it empty.
    (home() / "pseudonyms.key").write_text("5" * 64)
    page = person.open(project)
    person.choose(write_csv(tmp_path / "王建国等.csv", ROWS))
    page.hidden_import.act()
    person.wait()
    assert page.view.text == "患者***，发热1天，有高血压。电话***********。1"
    assert page.entry.record.meta["科室"] == "内科"
    assert not any(
        s.encode() in project.path.read_bytes() for s in ("王建国", "ZY0000", "13812345678")
    )

    def hand_out(dialog):
        dialog.names.setText("甲，乙，丙")
        dialog.overlap.setValue(100)
        person.wait()
        for field in dialog.password.fields:
            field.setText("口令'1")
        dialog.go.click()

    def give_password(dialog):
        dialog.entry.setText("口令'1")
        dialog.go.click()

    review = person.go_to("review")
    person.in_dialog = hand_out
    person.choose(tmp_path)
    person.click(review.hand_out)
    person.wait()
    files = {path.stem[-1]: path for path in tmp_path.glob("*.bingli-task")}
    person.in_dialog = give_password
    for name, path in files.items():
        person.window.open_project(path)
        page = person.go_to("annotate")
        assert page.entry.record.meta == {}
        person.click(page.browser.useful)
        for number in range(24):
            person.wait()
            page.view.accept_all()
            if number == 0 and name == "丙":
                page.view.pick(page.view.spans[0])
                page.view.label("Dis")
            person.click(page.finish)

    person.window.open_project(project.path)
    review = person.go_to("review")
    person.choose(*files.values(), files["甲"])
    person.click(review.merge)
    person.wait()
    assert "甲: records taken in: 0. Already there: 24." in review.notice.text
    assert [row[2].value for row in review.progress.sheet.rows] == [24] * 3
    tab(person, review, review.agreement)
    assert sorted(row[6].value for row in review.agreement.sheet.sheet.rows[:3]) == [0, 1, 1]

    judge = review.adjudication
    tab(person, review, judge)
    assert {version.people for version in judge.versions.versions} == {"甲、乙", "丙"}
    person.qtbot.waitUntil(judge.versions.hasFocus)
    person.press("B", "Ctrl+Return")
    person.click(judge.unanimous)
    person.wait()
    lead = review.project
    assert lead.count(lead.gold, Status.DONE) == 24
    assert mentions(lead.entry(lead.gold, 1).record) == [("发热", "Dis"), ("高血压", "Dis")]

    def quick(dialog):
        dialog.preset.setCurrentIndex(dialog.preset.findData(QUICK))
        dialog.go.click()

    person.in_dialog = quick
    person.click((models := person.go_to("models")).train_button)
    person.wait()
    assert [card.kind for card in library.installed().values()] == ["quick"]
    assert not models.curves.isVisible()
    person.click(models.use)
    person.window.workspace.extract.whole_project.act()
    person.wait()

    errors = person.go_to("errors")
    person.wait()
    assert len(errors.report.analysis.pairs) < 24
    person.click(errors.learned)
    person.wait()
    kinds = errors.sheets[2]
    tab(person, errors, kinds)
    kinds.table.setCurrentIndex(kinds.table.model().index(len(kinds.sheet.rows) - 2, 5))
    assert [span.type for span in errors.cases.view.spans] == ["Dis", "Sym"]
    assert errors.sheets[0].sheet.rows[-1][5].value < 100
    person.click(errors.cases.correct)
    person.wait()
    assert errors.sheets[0].sheet.rows[-1][5].value == 100
    assert (
        errors.cases.undo_bar.words.text() == "Corrected the gold: 发热 Disease is now 发热 Symptom"
    )
    for key, is_right in (("Ctrl+Z", False), ("Ctrl+Y", True)):
        person.press(key)
        person.wait()
        assert (errors.sheets[0].sheet.rows[-1][5].value == 100) == is_right
    person.save_as(errors.export_button, tmp_path / "错误.xlsx")
    assert sheet(tmp_path / "错误.xlsx", "Errors") == []

    person.in_dialog = lambda dialog: dialog.go.click()
    (folder := tmp_path / "语料").mkdir()
    person.choose(folder)
    person.click(person.go_to("review").split)
    person.wait()
    parts = [read(folder / f"{name}.jsonl") for name in ("train", "dev", "test")]
    assert list(map(len, parts)) == [14, 5, 5]
    assert {key for part in parts for record in part for key in record.meta} == {"patient"}
    assert sheet(folder / "statistics.xlsx", "Statistics")[3]["All"] == 48


def test_the_user_can_keep_a_word_and_mask_another(person, project, tmp_path):
    def review(dialog):
        if hasattr(dialog, "strings"):
            dialog.strings.item(dialog.strings.values.index("13812345678")).setCheckState(
                Qt.CheckState.Unchecked
            )
            dialog.also.setText("1天")
        dialog.go.click()

    page = person.open(project)
    person.in_dialog = review
    person.choose(write_csv(tmp_path / "a.csv", ROWS[:2]))
    page.hidden_import.act()
    person.wait()
    assert page.view.text == "患者***，发热**，有高血压。电话13812345678。1"


def test_spot_checks_and_the_learning_curve(person):
    person.window.open_sample()
    review = person.go_to("review")
    tab(person, review, checks := review.checks)
    person.click(checks.draw)
    back = checks.drawn[0]
    checks.comment.setText("漏标")
    for button in (checks.fails, checks.passes):
        person.click(button)
    assert "50.0% (1/2" in checks.rate.text()
    entry = review.project.entry(review.project.gold, back)
    assert (entry.status, entry.remarks.comment) == (Status.STARTED, "漏标")

    errors = person.go_to("errors")
    errors.curve.draw.click()
    person.wait()
    assert "F1 changed by" in errors.curve.verdict.text()


@pytest.fixture
def sample(person):
    person.window.open_sample()
    person.wait()
    return person.window.workspace.project


def test_a_password_covers_the_backups_and_a_wrong_one_changes_nothing(person, sample):
    def choose(dialog):
        for field in dialog.entry.fields:
            field.setText("secret")
        dialog.go.click()

    def try_twice(dialog):
        dialog.entry.setText(tries.pop(0))
        assert sample.path.read_bytes() == locked
        dialog.go.click()

    person.in_dialog = choose
    person.window.set_password()
    person.window.close_project()
    locked, tries = sample.path.read_bytes(), ["wrong", "secret"]
    copies = [path.read_bytes() for path in backups.listed(sample.path)]
    assert copies
    assert not any("患者".encode() in content for content in (locked, *copies))
    person.in_dialog = try_twice
    person.window.open_project(sample.path)
    assert (tries, person.window.workspace.project.password) == ([], "secret")


def test_a_backup_is_restored_on_request_and_offered_for_a_damaged_project(person, sample):
    page = person.go_to("annotate")
    before = page.entry.record.spans
    page.view.pick(before[0])
    page.view.remove()
    person.window.restore()
    assert person.go_to("annotate").entry.record.spans == before

    person.window.close_project()
    sample.path.write_bytes(sample.path.read_bytes()[:5000])
    person.window.open_project(sample.path)
    assert person.go_to("annotate").entry.record.spans == before
    assert sum(path.stem.endswith("replaced") for path in backups.listed(sample.path)) == 2


def test_agreed_spans_are_kept_on_a_record_that_the_lead_had_skipped(person, project):
    for name, markup in (("甲", "[热|Sym][咳|Sym]"), ("乙", "[热|Sym]咳")):
        project.import_records([marked(markup)], "a", name)
    set_status(project, 1, Status.SKIPPED)
    review = person.open(project, "review")
    tab(person, review, judge := review.adjudication)
    person.press("B")
    person.click(judge.finish)
    assert [mentions(record) for record in review.project.finished(project.gold)] == [
        [("热", "Sym")]
    ]
