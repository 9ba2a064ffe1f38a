"""Coding a wording against the user's list."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from bingli.core.runtime.progress import SILENT, Progress
from bingli.core.terminology.coding import plain_rules
from bingli.core.terminology.coding.code_list import CodeList
from bingli.core.terminology.coding.comparison import Comparison
from bingli.core.terminology.coding.experience import Example, Experience
from bingli.core.terminology.coding.ranker import LEAST_EXAMPLES, Ranker
from bingli.core.terminology.coding.shortlist import Shortlist
from bingli.core.terminology.coding.units import Flags, Floats, Integers, folded, pattern
from bingli.core.terminology.coding.values import Coding, Confirmed, ListKind, Match, wording_key
from bingli.core.terminology.coding.wording import Wording, cell_items, pieces
from bingli.core.terminology.names import Term, usual_term

CANDIDATES = 9
"""One for each digit key. A wording with many answers gets more."""
RETRAIN_SHARE = 0.2
"""The networks are trained again once the number of codings has changed by this share."""
LEAST_OTHERS = 5
ANSWER_CHANCE = 0.35
LEAST_CHANCE = 0.05
"""Below this probability, not even the best candidate is given as an answer."""


@dataclass(frozen=True)
class _Verdict:
    """For each of some rows of the list: its score, and whether it is an answer and a sure one."""

    rows: Integers
    scores: Floats
    answers: Flags
    sure: Flags


def _best_first(matches: list[Match]) -> list[Match]:
    return sorted(matches, key=lambda match: -match.score)


def _key(match: Match) -> tuple[str, str]:
    return match.term.code, match.term.name


class Coder:
    """Matches wordings to a code list, and learns from the codings that people have confirmed.

    `Coder(codes).code("卵巢Ca；高血压")` answers 卵巢恶性肿瘤 as a proposal and 高血压 as sure.
    A wording that was confirmed gets exactly its confirmed answer. docs/coding.md has the method.
    """

    def __init__(
        self,
        codes: CodeList,
        confirmed: Sequence[Confirmed] = (),
        progress: Progress = SILENT,
        earlier: "Coder | None" = None,
    ) -> None:
        """Training is slow, so an `earlier` coder's networks are reused if little has changed."""
        self.codes, self.confirmed = codes, confirmed
        self._confirmed = {wording_key(each.text): each for each in confirmed}
        # If several codes share a name, give the one that the hospital chose.
        self._terms: dict[int, Term] = {}
        examples = []
        for each in self._confirmed.values():
            terms = {codes.row_of[t.name]: t for t in each.terms if t.name in codes.row_of}
            self._terms |= terms
            if len(texts := list(pieces(each.text))) == 1:
                examples.append(Example(texts[0], np.array(list(terms), np.int64)))
        self._experience = Experience(codes, examples) if examples else None
        coded = sum(1 for example in examples if len(example.rows))
        self._ranker: Ranker | None = None
        if coded >= LEAST_EXAMPLES:
            kept = earlier._ranker if earlier and earlier.codes is codes else None
            if kept and abs(len(examples) - kept.examples) <= RETRAIN_SHARE * kept.examples:
                self._ranker = kept
            else:
                self._ranker = Ranker(codes, examples, progress)
        self._code_wording = lru_cache(20_000)(self._match_wording)

    def code(self, text: str) -> Coding:
        # Operations are matched together, since an approach is written once for all of them.
        if self.codes.kind is ListKind.DIAGNOSES and wording_key(text) not in self._confirmed:
            items = cell_items(text)
            if len(items) > 1:
                return self._code_items(items)
            if items and wording_key(items[0]) in self._confirmed:
                return self._code_wording(items[0])
        return self._code_wording(text)

    def _code_items(self, items: Sequence[str]) -> Coding:
        """The answers keep the written order, since the first diagnosis is the principal one."""
        answers: dict[tuple[str, str], Match] = {}
        others: list[Match] = []
        follows_doubt = False
        for item in items:
            coding = self._code_wording(item)
            others += coding.candidates
            for match in coding.answers:
                if _key(match) not in answers or not answers[_key(match)].sure:
                    answers[_key(match)] = replace(match, sure=match.sure and not follows_doubt)
            # A doubt may cover the items after it: 考虑：肺炎；肺结核.
            follows_doubt = follows_doubt or bool(pattern("doubt").search(item))
        candidates = dict(answers)
        for match in _best_first(others):
            candidates.setdefault(_key(match), replace(match, sure=False))
        count = max(CANDIDATES, len(answers) + LEAST_OTHERS)
        return Coding(list(answers.values()), _best_first(list(candidates.values())[:count]))

    def _match_wording(self, text: str) -> Coding:
        found: dict[int, tuple[bool, Match]] = {}
        for piece in pieces(self._listed_synonym(text)):
            verdict = self._judge(Wording(piece, self.codes), text)
            order = np.lexsort((-verdict.scores, ~verdict.answers))
            for line in order[: 2 * CANDIDATES + verdict.answers.sum()]:
                row = int(self.codes.name_rows[verdict.rows[line]])
                answer = bool(verdict.answers[line])
                if row not in found or (answer and not found[row][1].sure):
                    term = self._terms.get(row, self.codes.row_terms[row])
                    score = round(float(verdict.scores[line]), 3)
                    found[row] = answer, Match(term, score, bool(verdict.sure[line]))
        answers = [match for answer, match in found.values() if answer]
        others = [match for answer, match in found.values() if not answer]
        if pattern("nothing").fullmatch(wording_key(text)):
            answers, others = [], answers + others
        if confirmed := self._confirmed.get(wording_key(text)):
            given = {(term.code, term.name) for term in confirmed.terms}
            others = [m for m in answers + others if _key(m) not in given]
            answers = confirmed.matches
        answers, others = _best_first(answers), _best_first(others)
        count = max(CANDIDATES - len(answers), LEAST_OTHERS)
        return Coding(answers, _best_first([*answers, *others[:count]]))

    def _listed_synonym(self, text: str) -> str:
        """The list's name that means exactly the same, as 心肌梗死 does for 心梗, or the text."""
        usual = usual_term(wording_key(text), self.codes.kind.role)
        spellings = (text, usual.name, *usual.synonyms)
        return next((each for each in spellings if each in self.codes.row_of), text)

    def _judge(self, wording: Wording, text: str) -> _Verdict:
        if self._experience:
            comparison = self._experience.compare(wording)
        else:
            comparison = Comparison(wording, self.codes)
        features = comparison.features
        scores = plain_rules.scores(comparison)
        answers = plain_rules.answers(comparison, scores)
        sure = answers & plain_rules.sure(comparison, scores)
        whole = features["is_whole"] > 0
        is_a_name = (sure & whole & (features["exact"] > 0)).any()
        if pattern("brackets").search(folded(text)):
            sure &= whole
        shares = (scores / plain_rules.FULL_SCORE).clip(0, 1)
        verdict = _Verdict(comparison.rows, shares, answers, sure)
        # A name may have a word of doubt, as 发热待查 does, but never a question mark.
        if is_a_name and "?" not in folded(text):
            return verdict
        if self._experience and self._ranker:
            shortlist = Shortlist.of(comparison, self._experience)
            verdict = self._learned(shortlist, self._ranker, verdict.rows[sure])
        if pattern("doubt").search(folded(text)):
            return replace(verdict, sure=np.zeros_like(verdict.sure))
        return verdict

    def _learned(self, shortlist: Shortlist, ranker: Ranker, plainly_sure: Integers) -> _Verdict:
        lines, chances = ranker.chances(shortlist)
        rows = shortlist.rows[lines]
        possible = shortlist.possible[lines]
        best = chances[possible].max(initial=0)
        answers = possible & (chances >= np.clip(best, LEAST_CHANCE, ANSWER_CHANCE))
        sure = (chances >= ranker.sure_chance) | (np.isin(rows, plainly_sure) & (chances > 0.5))
        return _Verdict(rows, chances, answers, answers & sure & ~self.codes.ambiguous[rows])
