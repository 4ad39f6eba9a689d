"""How alike topics are, within one fit and across seeds."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from plsakit.errors import InputError

_FAINT = 0.002  # a departure that all topics are given in common, so that those with none of their own count as alike


def similarity(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """How alike each of the `first` topics is to each of the `second`: 1 if the same, about 0 or less if unrelated.

    It is the cosine of the topics' departures from the average topic, in √P(w|z). Words that every topic uses would
    make any two topics look alike by the cosine of their probabilities.
    """
    first, second = (np.copysign(np.sqrt(np.abs(side)), side) for side in (first, second))  # LSA's have signs
    average = (first.mean(axis=0) + second.mean(axis=0)) / 2
    first, second = first - average, second - average
    lengths = [np.sqrt(np.einsum("zw,zw->z", side, side, dtype=np.float64) + _FAINT) for side in (first, second)]
    return np.clip((first @ second.T + _FAINT) / np.outer(*lengths), -1, 1)


def stability(topics: np.ndarray, others: Sequence[np.ndarray]) -> np.ndarray:
    """For each topic, its mean similarity to its partner in `others`, the topics of fits from other seeds.

    Partners are assigned one to one, so a topic that another fit has merged or split cannot score twice.
    """
    from scipy.optimize import linear_sum_assignment

    if len(others) == 0 or any(other.shape != topics.shape for other in others):
        raise InputError("stability needs at least one other fit, with the same numbers of topics and words")
    tables = [similarity(topics, other) for other in others]
    return np.mean([table[linear_sum_assignment(table, maximize=True)] for table in tables], axis=0)


def refit(estimator: Any, counts: Any, n_topics: int, run: int) -> Any:
    """A new fit with the settings of `estimator`, but for the number of topics and a seed `run` further on."""
    seed = int(estimator.random_state) if isinstance(estimator.random_state, int | np.integer) else 0
    settings = estimator.get_params(deep=False) | {"n_components": n_topics, "random_state": (seed + run) % 2**32}
    return type(estimator)(**settings).fit(counts)
