import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from sklearn.isotonic import isotonic_regression

from reportgen.stats.arrays import sorted_with_order
from reportgen.stats.calibration import isotonic_starts
from reportgen.stats.design import Design
from reportgen.stats.intervals import bounded, critical, wilson
from reportgen.stats.patterns import compress
from reportgen.stats.resampling import plan, spread


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(1, 4)), min_size=1, max_size=40))
def test_isotonic_fit(points):
    rates, weights = np.array(points, float).T
    starts = isotonic_starts(rates * weights, weights)
    fitted = np.repeat(
        np.add.reduceat(rates * weights, starts) / np.add.reduceat(weights, starts), np.diff(starts, append=len(rates))
    )
    assert fitted == approx(isotonic_regression(rates, sample_weight=weights))


@given(st.integers(0, 50), st.integers(1, 50))
def test_the_general_interval_is_wilsons_for_a_proportion(hits, misses):
    count = hits + misses
    share = hits / count
    assert bounded(share, share * (1 - share) / count, 1 / count, np.inf)(0.95) == approx(
        wilson(share, count, critical(0.95))
    )


def test_patterns_and_pools_both_give_the_variance_of_a_proportion():
    rng = np.random.default_rng(0)
    marks = (rng.random(50_000) < 0.2).astype(np.int8)
    plain, weighted = Design(50_000), Design(50_000, np.full(50_000, 2.5))
    for design, (codes,) in (compress(marks, [], plain), compress(marks, [], weighted), (weighted, [marks])):
        sums = plan(design, 4000, rng).sums(codes, 2)
        assert np.linalg.norm(spread(sums[:, 1] / sums.sum(1), design)) == approx((0.2 * 0.8 / 50_000) ** 0.5, rel=0.07)


@given(
    st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=20), st.sampled_from([1, 7, 4000])
)
def test_the_packed_sort_orders_values_that_differ_only_in_their_last_digits(seeds, copies):
    rng = np.random.default_rng(0)
    values = rng.permutation(np.repeat(seeds, copies))
    values *= 1 - rng.integers(9, size=len(values)) * np.finfo(float).eps
    ascending, order = sorted_with_order(values)
    assert np.array_equal(ascending, np.sort(values))
    assert np.array_equal(values[order], ascending)
    assert np.array_equal(np.sort(order), np.arange(len(values)))
