import numpy as np
import pytest

from plsakit.kernels.ranking import keep_best


@pytest.mark.parametrize(("n", "top"), [(1, 1), (5, 9), (64, 1), (65, 2), (1000, 10), (1000, 1000)])
def test_the_best_are_those_of_a_stable_sort(n, top):
    scores = (np.random.default_rng(n).integers(-10, 30, n) / 7).astype(np.float32)
    places, best = np.empty(top, np.int32), np.empty(top, np.float32)
    keep_best(scores, places, best)
    expected = np.argsort(-scores, kind="stable")[: min(top, (scores > 0).sum())]
    np.testing.assert_array_equal(places[: len(expected)], expected)
    np.testing.assert_array_equal(best, np.pad(scores[expected], (0, top - len(expected))))
