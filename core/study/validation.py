"""How far the table can be trusted, from cells that a person read at random."""

import math
from collections import Counter
from dataclasses import dataclass
from random import Random

from bingli.annotation.language import _
from bingli.core.study.table import Code, FindingsTable

Z = 1.959964


def wilson(hits: int, trials: int) -> tuple[float, float]:
    """The 95% interval of a share (Wilson, 1927), which holds for few trials too."""
    middle = hits + Z**2 / 2
    reach = Z * math.sqrt(hits * (trials - hits) / trials + Z**2 / 4)
    return max(0, (middle - reach) / (trials + Z**2)), min(1, (middle + reach) / (trials + Z**2))


def share(hits: int, trials: int) -> str:
    if not trials:
        return _("not known yet")
    low, high = wilson(hits, trials)
    return _(
        "{share:.1%} ({hits}/{trials}; 95% CI {low:.1%}–{high:.1%})",
        share=hits / trials,
        hits=hits,
        trials=trials,
        low=low,
        high=high,
    )


@dataclass
class Sample:
    table: FindingsTable
    read: dict[tuple[int, int], Code]
    """What the person found in each cell, by row and column."""

    @classmethod
    def of(cls, table: FindingsTable) -> "Sample":
        """A cell that was corrected on purpose is no random one, and is left out."""
        drawn = {(each.finding, each.notes) for each in table.verdicts_given() if each.sampled}
        sets = {notes for _name, notes in drawn}
        rows = {table.keys(row): row for row in range(len(table.rows) if drawn else 0)}
        return cls(
            table,
            {
                (rows[notes], column): table.cell(rows[notes], column).code
                for notes in sets & set(rows)
                for column, finding in enumerate(table.findings)
                if (finding.name, notes) in drawn
            },
        )

    def draw(self, random: Random) -> tuple[int, int] | None:
        """Any cell that has not been read yet, each with the same chance."""
        width = len(self.table.findings)
        size = len(self.table.rows) * width
        numbers = random.sample(range(size), min(size, len(self.read) + 1))
        cells = (divmod(number, width) for number in numbers)
        return next((cell for cell in cells if cell not in self.read), None)

    def report(self) -> str:
        """Of the automatic codes, as they were before any correction."""
        pairs = Counter(
            (code is Code.YES, self.table.automatic(*cell).code is Code.YES)
            for cell, code in self.read.items()
        )
        right, missed, wrong = pairs[True, True], pairs[True, False], pairs[False, True]
        return _(
            "Of {total} cells, {count} were drawn at random and read without sight of the "
            "automatic code. For “yes”, sensitivity was {sensitivity}, positive predictive value "
            "{value} and specificity {specificity}. Intervals are Wilson's.",
            total=len(self.table.rows) * len(self.table.findings),
            count=len(self.read),
            sensitivity=share(right, right + missed),
            value=share(right, right + wrong),
            specificity=share(pairs[False, False], pairs[False, False] + wrong),
        )
