"""Learning from a hospital's confirmed codings which candidates are right."""

from collections.abc import Sequence

import numpy as np

from bingli.annotation.language import _
from bingli.core.runtime.progress import Progress
from bingli.core.terminology.coding.code_list import CodeList
from bingli.core.terminology.coding.experience import Example, Experience
from bingli.core.terminology.coding.network import (
    Candidates,
    Loss,
    Network,
    calibration_loss,
    ranking_loss,
    sigmoid,
)
from bingli.core.terminology.coding.shortlist import Shortlist
from bingli.core.terminology.coding.units import Flags, Floats, Integers
from bingli.core.terminology.coding.wording import Wording

LEAST_EXAMPLES = 100
"""With fewer confirmed codings than this, the hand-set weights do as well as the networks."""
MOST_EXAMPLES = 5000
"""The networks train on no more than this. The counts of `Experience` use every coding."""
FOLDS = 5
NETWORKS = 3
EPOCHS = 6
SURE_PRECISION = 0.96
LEAST_SURE_CHANCE = 0.9


class Ranker:
    """Gives each candidate its chance of being right, in two steps.

    The first networks rank a shortlist. The second see how the best candidates compare with one
    another, and give probabilities. Each step is trained on scores from counts and networks that
    had not seen the coding, so it learns what will happen with new wordings. The same held-out
    probabilities give `sure_chance`, above which answers were right at least 96% of the time.
    """

    def __init__(self, codes: CodeList, examples: Sequence[Example], progress: Progress) -> None:
        self.examples = len(examples)
        shortlists = _held_out_shortlists(codes, examples, progress)
        self._first, scores = _train(
            [(each.candidates, right) for each, right in shortlists], ranking_loss, progress
        )
        finals = []
        for (shortlist, right), score in zip(shortlists, scores, strict=True):
            lines, candidates = shortlist.finalists(score)
            finals.append((candidates, right[lines]))
        self._second, scores = _train(finals, calibration_loss, progress)
        self.sure_chance = _sure_chance(
            sigmoid(np.concatenate(scores)), np.concatenate([right for _each, right in finals])
        )

    def chances(self, shortlist: Shortlist) -> tuple[Integers, Floats]:
        """The lines of the best candidates, and the chance that each is right."""
        lines, finalists = shortlist.finalists(_mean(self._first, shortlist.candidates))
        return lines, sigmoid(_mean(self._second, finalists))


def _held_out_shortlists(
    codes: CodeList, examples: Sequence[Example], progress: Progress
) -> list[tuple[Shortlist, Flags]]:
    order = np.random.default_rng(0).permutation(len(examples))[:MOST_EXAMPLES]
    shortlists: list[tuple[Shortlist, Flags]] = []
    for fold in range(FOLDS):
        held_out = order[fold::FOLDS]
        others = np.setdiff1d(np.arange(len(examples)), held_out)
        experience = Experience(codes, [examples[at] for at in others])
        for at in held_out:
            progress.step(_("Learning from codings"), len(shortlists), len(order))
            comparison = experience.compare(Wording(examples[at].text, codes))
            shortlist = Shortlist.of(comparison, experience)
            shortlists.append((shortlist, np.isin(shortlist.rows, examples[at].rows)))
    return shortlists


def _train(
    wordings: Sequence[tuple[Candidates, Flags]], loss: Loss, progress: Progress
) -> tuple[list[Network], list[Floats]]:
    """Several networks, and each wording's scores from the one that did not train on it."""
    networks = [
        Network(
            [each for at, each in enumerate(wordings) if at % NETWORKS != fold],
            loss,
            EPOCHS,
            progress.check,
            seed=fold,
        )
        for fold in range(NETWORKS)
    ]
    scores = [networks[at % NETWORKS].scores(each[0]) for at, each in enumerate(wordings)]
    return networks, scores


def _mean(networks: Sequence[Network], candidates: Candidates) -> Floats:
    total: Floats = np.sum([network.scores(candidates) for network in networks], 0)
    return total / np.float32(len(networks))


def _sure_chance(chances: Floats, right: Flags) -> float:
    """The lowest chance above which enough answers were right, allowing for a small sample."""
    order = np.argsort(-chances)
    counts = np.arange(1, len(order) + 1)
    precision = (np.cumsum(right[order]) + 1) / (counts + 2)
    lower_bound = precision - np.sqrt(precision * (1 - precision) / counts)
    enough = chances[order][lower_bound >= SURE_PRECISION]
    return max(float(enough.min(initial=np.inf)), LEAST_SURE_CHANCE)
