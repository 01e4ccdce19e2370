"""The statistics of a comparison. The tests check them against SciPy."""

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

_Z_95 = 1.959963984540054


class PassCounts(NamedTuple):
    """In how many runs of each side one check, or one case, passed and failed."""

    passed_before: int
    failed_before: int
    passed_after: int
    failed_after: int

    @property
    def before(self) -> int:
        return self.passed_before + self.failed_before

    @property
    def after(self) -> int:
        return self.passed_after + self.failed_after

    @property
    def passed(self) -> int:
        return self.passed_before + self.passed_after

    @property
    def failed(self) -> int:
        return self.failed_before + self.failed_after

    @property
    def drop(self) -> int:
        """Above 0 if the pass rate fell, and below 0 if it rose."""
        return self.passed_before * self.after - self.passed_after * self.before


def mean(values: Sequence[float]) -> float:
    return sum(values) / len(values)


def wilson_interval(passed: int, total: int) -> tuple[float, float]:
    """Return the 95% interval of a pass rate, from 0 to 1."""
    rate, spread = passed / total, _Z_95**2 / total
    half_width = math.sqrt(spread * rate * (1 - rate) + spread**2 / 4)
    low, high = ((rate + spread / 2 + sign * half_width) / (1 + spread) for sign in (-1, 1))
    return max(low, 0.0), min(high, 1.0)


def sign_test(worse: int, better: int) -> float:
    """Return the exact two-sided p-value that a case is as likely to get worse as better.

    With one run a side, this is McNemar's test.
    """
    changed = worse + better
    ways = tail = 1
    for chosen in range(1, min(worse, better) + 1):
        ways = ways * (changed - chosen + 1) // chosen
        tail += ways
    return min(1.0, 2 * tail / (1 << changed))


@lru_cache(maxsize=4096)  # most checks of a suite have the same few tables
def fisher_test(table: PassCounts) -> float:
    """The exact one-sided p-value: the chance that at least so many of the failures fall in the candidate runs."""
    ways = 0
    for failed in range(table.failed_after, table.after + 1):
        ways += math.comb(table.failed, failed) * math.comb(table.passed, table.after - failed)
    return ways / math.comb(table.before + table.after, table.after)


def tarone_level(tables: Mapping[PassCounts, int], level: float) -> float:
    """Shares `level` among the tables that could reach their share. Each table comes with how often it occurs."""
    smallest = [(_smallest_p_value(table), times) for table, times in tables.items()]
    shares = 1
    while sum(times for p_value, times in smallest if p_value <= level / shares) > shares:
        shares += 1
    return level / shares


def _smallest_p_value(table: PassCounts) -> float:
    failed_after = min(table.failed, table.after)
    passed_after = table.after - failed_after
    return fisher_test(
        PassCounts(
            passed_before=table.passed - passed_after,
            failed_before=table.failed - failed_after,
            passed_after=passed_after,
            failed_after=failed_after,
        )
    )


def mantel_haenszel_test(tables: Mapping[PassCounts, int]) -> float:
    """Return the one-sided Cochran-Mantel-Haenszel p-value of a drop over all tables, with continuity correction."""
    extra_failures = variance = 0.0
    for table, times in tables.items():
        if table.before and table.after:
            runs = table.before + table.after
            extra_failures += times * table.drop / runs
            variance += times * table.before * table.after * table.passed * table.failed / (runs**2 * (runs - 1))
    if not variance:
        return 1.0
    return math.erfc((extra_failures - 0.5) / math.sqrt(2 * variance)) / 2
