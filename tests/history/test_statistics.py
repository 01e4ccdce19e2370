import pytest

from aieval_meta.history.statistics import sign_test, wilson_interval


@pytest.mark.parametrize(
    ("passed", "total", "low", "high"),
    [
        (81, 263, 0.2553, 0.3662),
        (15, 148, 0.0624, 0.1605),
        (0, 20, 0, 0.1611),
        (1, 29, 0.0061, 0.1718),
        (1, 1, 0.2065, 1),
    ],
)
def test_the_interval_of_a_pass_rate(passed, total, low, high):
    assert wilson_interval(passed, total) == pytest.approx((low, high), abs=0.00005)


def test_rounding_never_takes_the_interval_out_of_0_to_1():
    for total in range(1, 200):
        assert wilson_interval(0, total)[0] >= 0
        assert wilson_interval(total, total)[1] <= 1


@pytest.mark.parametrize(
    ("worse", "better", "p_value"),
    [
        (0, 0, 1),
        (1, 0, 1),
        (3, 3, 1),
        (2, 0, 2 / 4),
        (6, 0, 2 / 64),
        (5, 1, 14 / 64),
        (9, 2, 134 / 2048),
        (7, 3, 352 / 1024),
    ],
)
def test_the_sign_test_is_exact_and_two_sided(worse, better, p_value):
    assert sign_test(worse, better) == p_value
    assert sign_test(better, worse) == p_value


def test_the_sign_test_does_not_overflow_on_many_suites():
    assert sign_test(1100, 1000) == pytest.approx(0.0307, abs=0.0001)
