"""The small numbers that notes write in digits or in Chinese."""

from functools import lru_cache


@lru_cache(maxsize=1024)
def number_of(numeral: str) -> float | None:
    """The value of 12, 1.5, 十二, 两 or 半. It is None for a guess such as 两三."""
    if numeral[0].isdecimal():
        return float(numeral)
    if numeral == "半":
        return 0.5
    # cn2an is slow to import, and many notes do not need it.
    from cn2an import cn2an

    try:
        return float(cn2an(numeral.replace("两", "二").replace("双", "二"), "strict"))
    except (ValueError, KeyError):
        return None
