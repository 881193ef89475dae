"""The one rule that compares a number of ours with a published one."""

import math

SCALE = ("replicated", "close", "not replicated")
REDRAWN, NOT_COMPARABLE = "redrawn", "not comparable"

# How test labels got into a number. The phrase is part of its verdict.
TUNED = "tuned on test labels"
WEIGHTED = "weighted by test labels"

# Why a printed value is shown but not judged.
MISPRINT = "impossible as printed"
SPREAD = "spread is not judged"
UNDEFINED = "the paper does not define its loss"
SPREAD_STATISTICS = ("sd", "min", "max", "q1", "q3")

# The largest gap for "replicated" and for "close". They are a convention, set before any run.
ABSOLUTE_LIMITS = {"percent": (1, 3), "fraction": (0.01, 0.03), "count": (2, 6)}
RELATIVE_LIMITS = (0.05, 0.15)  # for any other value, as a share of the published one
ROUNDING = 0.0005  # such values are printed to three decimals
FLOAT_ERROR = 1e-9  # so that a gap of exactly a limit is within it
SIGNIFICANCE = 0.05


def kind_of(quantity: str, statistic: str) -> str:
    """Which limits apply: "percent", "fraction", "count", "value", "p" or "spread"."""
    if statistic in SPREAD_STATISTICS:
        return "spread"
    if statistic in ("centre", "best"):
        return "value"
    if statistic in ("count", "p"):
        return statistic
    return "fraction" if quantity in ("f_measure", "kappa") else "percent"


def verdict(published: str, ours: float, kind: str, leak: str = "") -> str:
    """Judge `ours` against a value as it was printed.

    >>> verdict("95.89", 96.5, "percent"), verdict("95.89", 93.5, "percent", TUNED)
    ('replicated', 'close (tuned on test labels)')
    """
    return with_leak(_judge(float(published), ours, kind), leak)


def with_leak(word: str, leak: str) -> str:
    return f"{word} ({leak})" if leak else word


def _judge(theirs: float, ours: float, kind: str) -> str:
    if math.isnan(ours) or kind == "spread":
        return NOT_COMPARABLE
    if kind == "p":
        if (ours < SIGNIFICANCE) != (theirs < SIGNIFICANCE):
            return SCALE[2]
        return SCALE[0] if theirs / 10 <= ours <= theirs * 10 else SCALE[1]
    if kind == "value":
        limits = [share * abs(theirs) + ROUNDING for share in RELATIVE_LIMITS]
    else:
        limits = list(ABSOLUTE_LIMITS[kind])
    return SCALE[sum(abs(ours - theirs) > limit + FLOAT_ERROR for limit in limits)]
