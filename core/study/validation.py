"""Shares with their confidence intervals."""

import math

from bingli.annotation.language import _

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
