import multiprocessing
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV

from plsakit import PLSA
from plsakit.backends.threads import Threads
from tests.reference.plsa import planted

COUNTS = planted(3000, 400)[0]  # enough work to be shared among threads


def fit(seed):
    return PLSA(16, max_iter=12, random_state=seed, n_jobs=2).fit(COUNTS).components_


@pytest.mark.parametrize("error", [KeyboardInterrupt, ValueError])
def test_an_error_stops_every_thread_soon(error):
    done = []

    def task(item):
        if item == 3:
            raise error
        time.sleep(0.002)
        done.append(item)

    with Threads(3) as threads, pytest.raises(error):
        threads.map(task, range(1000))
    assert len(done) < 100


def test_fits_run_from_several_threads_at_once():
    with ThreadPoolExecutor(4) as pool:
        assert all(map(np.array_equal, pool.map(fit, range(4)), map(fit, range(4))))


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_fit_runs_after_a_fork():
    before = fit(0)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert np.array_equal(pool.apply_async(fit, (0,)).get(timeout=120), before)


def test_grid_search_on_two_processes_finds_the_planted_number():
    search = GridSearchCV(PLSA(), {"n_components": [1, 2, 5]}, cv=2, n_jobs=2, error_score="raise").fit(COUNTS[:600])
    assert search.best_params_ == {"n_components": 5}
