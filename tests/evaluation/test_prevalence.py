import numpy as np
import pytest
from scipy import stats
from scipy.special import logit

from plsakit.evaluation.prevalence import prevalence


def test_is_students_interval_on_the_logit_scale():
    shares = np.array([0.2, 0.3, 0.7, 0.4, 0.9])
    found = prevalence(np.column_stack([shares, 1 - shares]), np.array([0, 0, 0, 0, 1]), np.arange(5))
    assert found.share[:, 0] == pytest.approx([0.4, 0.9]) and found.n_units.tolist() == [4, 1]
    reach = stats.t.ppf(0.975, 3) * stats.sem(shares[:4]) / (0.4 * 0.6)
    assert logit([found.low[0, 0], found.high[0, 0]]) == pytest.approx([logit(0.4) - reach, logit(0.4) + reach])
    assert np.isnan(found.low[1]).all() and np.isnan(found.high[1]).all()


def test_intervals_cover_the_truth_though_rows_of_a_unit_are_alike():
    rng, n_groups, n_units, size = np.random.default_rng(0), 1000, 25, 8
    shares = np.repeat(rng.beta(2, 6, n_groups * n_units), size)[:, None]
    groups, units = np.divmod(np.arange(len(shares)), n_units * size)[0], np.arange(len(shares)) // size

    def coverage(units):
        found = prevalence(shares, groups, units)
        return ((found.low < 0.25) & (found.high > 0.25)).mean()

    assert 0.93 < coverage(units) < 0.97 and coverage(np.arange(len(shares))) < 0.6
