"""The stage that reads smoking, drinking and drug allergy."""

from collections.abc import Iterator
from dataclasses import replace

from bingli.annotation import doubts
from bingli.annotation.observations import Observation
from bingli.annotation.roles import Role
from bingli.core.extraction.note import Note
from bingli.core.extraction.stage import Stage
from bingli.core.extraction.stages.assertions import assertion_at
from bingli.core.terminology.dictionary import built_in_dictionary
from bingli.core.terminology.patterns import Patterns, end_before, start_after
from bingli.core.terminology.scanner import scanner

KIND = "habit"
SMOKING, DRINKING, DRUG_ALLERGY = "吸烟", "饮酒", "药物过敏"
_PATTERNS = Patterns("habits")
_REACH = 50
"""How many characters on either side of a habit are searched for its details."""


class Habits(Stage):
    """Says whether the patient smokes, drinks or is allergic to a drug.

    吸烟30年，每日20支，已戒2年 gives 吸烟 with the assertion `past`, the `years` 30 and the
    `amount` 每日20支. 无烟酒嗜好 denies both habits. Advice and other people's habits give nothing.
    """

    name = "habits"
    revision = 2
    data_files = ("rules/habits.toml", "rules/assertions.toml")

    def read(self, note: Note) -> None:
        mentions = scanner("habits", "habit").ranges(note.folded)
        habits = [
            each for number in range(len(mentions)) for each in _habits(note, mentions, number)
        ]
        # A clear statement of a habit overrules a remark such as 饮酒后腹痛.
        clear = {each.name for each in habits if each.doubt != "wording"}
        note.observations += [h for h in habits if h.doubt != "wording" or h.name not in clear]
        allergies = scanner("habits", "allergy").ranges(note.folded)
        note.observations += filter(None, (_allergy(note, *each) for each in allergies))


def _habits(note: Note, mentions: list[tuple[int, int]], number: int) -> Iterator[Observation]:
    """What one mention says. 烟酒 speaks of both habits."""
    text, (start, end) = note.folded, mentions[number]
    word = text[start:end]
    clause = text[start_after(_PATTERNS.clause_break, text, start, _REACH) : start]
    if _PATTERNS.not_own_habit.search(clause) or _PATTERNS.advice.search(clause):
        return
    assertion, _cue, doubt = assertion_at(note, start, end, Role.NONE)
    if assertion in ("family", "planned"):
        return
    details: dict[str, str] = {}
    if word.startswith("戒"):
        assertion, doubt = _giving_up(text, clause, end), ""
    elif _PATTERNS.denied_after.match(text, end):
        assertion = "absent"
    elif assertion in ("present", "past"):
        # The details run on to the next mention of the other habit.
        following = mentions[number + 1 : number + 4]
        other = (first for first, last in following if text[last - 1] != word[-1])
        limit = end_before(_PATTERNS.end_of_details, text, end, _REACH)
        after = text[end : min(limit, next(other, limit))]
        assertion, details = _course(clause, after)
        if not details and _PATTERNS.one_occasion.match(text, end):
            doubt = "wording"
    if word.endswith("嗜好"):
        # 无不良嗜好 names neither habit, and usually denies both.
        word, doubt = "烟酒", "wording"
    for name, character in ((SMOKING, "烟"), (DRINKING, "酒")):
        if assertion and character in word:
            yield Observation(
                KIND, name, start, end, assertion=assertion, doubt=doubt, attributes=details
            )


def _giving_up(text: str, clause: str, end: int) -> str:
    """已戒烟 is a past habit, 未戒烟 a present one, and a bare 戒烟 only advice."""
    if _PATTERNS.not_given_up.search(clause):
        return "present"
    if _PATTERNS.gave_up_before.search(clause) or _PATTERNS.gave_up_after.match(text, end):
        return "present" if _PATTERNS.resumed.search(text, end, end + _REACH) else "past"
    return ""


def _course(clause: str, after: str) -> tuple[str, dict[str, str]]:
    """Whether an affirmed habit goes on, with its years and its amount as they are written."""
    details = {}
    stopped = _PATTERNS.stopped.search(after)
    if years := _PATTERNS.years.search(after[: stopped.start()] if stopped else after):
        details["years"] = years["years"]
    if amount := _PATTERNS.amount.search(after) or _PATTERNS.seldom.search(clause):
        details["amount"] = amount[0]
    is_over = (stopped or _PATTERNS.formerly.search(clause)) and not _PATTERNS.resumed.search(after)
    return "past" if is_over else "present", details


def _allergy(note: Note, start: int, end: int) -> Observation | None:
    """An allergy to a drug, or its denial. One to food or pollen alone gives nothing."""
    text = note.folded
    excepted = _PATTERNS.excepted.search(text, max(0, start - _REACH), start)
    if excepted and _has_drug(excepted["allergen"]):
        found = Observation(KIND, DRUG_ALLERGY, excepted.start(), end)
        return _with_allergen(found, note.text[slice(*excepted.span("allergen"))])
    first = start_after(_PATTERNS.start_of_allergen, text, start, _REACH)
    subject = text[first:start].strip()
    if subject and not _has_drug(subject) and not _PATTERNS.no_subject.match(subject):
        return None
    assertion, _cue, doubt = assertion_at(note, start, end, Role.NONE)
    if assertion in ("family", "planned"):
        return None
    found = Observation(KIND, DRUG_ALLERGY, first, end, assertion=assertion, doubt=doubt)
    names_drug = not _PATTERNS.names_no_drug.search(subject)
    # In 否认高血压，青霉素过敏 a named drug is more likely a new statement.
    if assertion == "absent" and not (names_drug and doubt == doubts.ACROSS_COMMA):
        return None if _PATTERNS.other_allergy.search(subject) else found
    if assertion != "possible":
        found = replace(found, assertion="present")
    if text.startswith("皮试", start):
        found = replace(found, doubt="wording")
    if names_drug:
        return _with_allergen(found, note.text[first:start])
    return found if assertion == "possible" else _unnamed_allergy(note, found, subject)


def _unnamed_allergy(note: Note, found: Observation, subject: str) -> Observation | None:
    """过敏史 with no drug before it is a heading that an answer follows, or a bare statement."""
    text, is_of_drugs = note.folded, "药" in subject
    answer = _PATTERNS.answer.match(text, found.end)
    if answer and not _PATTERNS.no_allergen.match(answer["allergen"]):
        if text.startswith("过敏", answer.end()) or not (
            subject == "药物" or _has_drug(answer["allergen"])
        ):
            return None
        allergen = note.text[slice(*answer.span("allergen"))]
        return _with_allergen(replace(found, end=answer.end()), allergen)
    before = text[max(note.sentence(found.start)[0], found.start - _REACH) : found.start]
    if _PATTERNS.affirms.search(before) or _PATTERNS.answered_yes.match(text, found.end):
        # 有过敏史 may be about food.
        return found if is_of_drugs else replace(found, doubt="wording")
    if not is_of_drugs or _PATTERNS.heading_end.match(text, found.end):
        return None
    if _PATTERNS.denial.search(before):
        return replace(found, assertion="absent", doubt=doubts.ACROSS_COMMA)
    return replace(found, doubt="wording")


def _with_allergen(found: Observation, words: str) -> Observation:
    return replace(found, attributes={"allergen": _PATTERNS.around_allergen.sub("", words)})


def _has_drug(words: str) -> bool:
    known = built_in_dictionary().find(words)
    return bool(_PATTERNS.drug_word.search(words)) or any(t.role is Role.DRUG for t in known)
