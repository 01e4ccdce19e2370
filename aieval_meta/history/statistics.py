"""The statistics of a comparison. The tests check them against SciPy."""

import math
from collections.abc import Sequence

_Z_95 = 1.959963984540054


def mean(values: Sequence[float]) -> float:
    return sum(values) / len(values)


def wilson_interval(passed: int, total: int) -> tuple[float, float]:
    """The 95% interval of a pass rate, from 0 to 1."""
    rate, spread = passed / total, _Z_95**2 / total
    half_width = math.sqrt(spread * rate * (1 - rate) + spread**2 / 4)
    low, high = ((rate + spread / 2 + sign * half_width) / (1 + spread) for sign in (-1, 1))
    return max(low, 0.0), min(high, 1.0)


def sign_test(worse: int, better: int) -> float:
    """The exact two-sided p-value that a case is as likely to get worse as better: McNemar's, for one run a side."""
    changed = worse + better
    ways = tail = 1
    for chosen in range(1, min(worse, better) + 1):
        ways = ways * (changed - chosen + 1) // chosen
        tail += ways
    return min(1.0, 2 * tail / (1 << changed))
