"""Topics' mean shares in groups of rows, with intervals."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

_EDGE = 1e-9


class Prevalence(NamedTuple):
    share: np.ndarray  # (groups, topics)
    low: np.ndarray  # the 95% interval, NaN for a group of one unit
    high: np.ndarray
    n_units: np.ndarray  # (groups,)


def prevalence(mixtures: np.ndarray, groups: np.ndarray, units: np.ndarray) -> Prevalence:
    """The mean of the rows' `mixtures` in each group. `groups` numbers them from 0, leaving none empty.

    Rows of one unit are not independent, so the standard error is the cluster-robust one. The interval is Student's,
    taken on the logit scale, which keeps it between 0 and 1 and lets it lean as rare topics' shares do.
    """
    from scipy.special import expit, logit, stdtrit

    cells, cell_of_row = np.unique(groups.astype(np.int64) * (units.max() + 1) + units, return_inverse=True)
    group_of_cell = cells // (units.max() + 1)
    by_group, sizes = _summing(group_of_cell), np.bincount(cell_of_row)[:, None]
    sums = _summing(cell_of_row) @ mixtures
    n_rows, n_units = by_group @ sizes, np.bincount(group_of_cell)[:, None]
    share = by_group @ sums / n_rows
    freedom = np.where(n_units > 1, n_units - 1, np.nan)
    error = np.sqrt(by_group @ (sums - sizes * share[group_of_cell]) ** 2 * n_units / freedom) / n_rows
    centre = share.clip(_EDGE, 1 - _EDGE)
    reach = stdtrit(freedom, 0.975) * error / (centre * (1 - centre))
    low, high = expit(logit(centre) - reach), expit(logit(centre) + reach)
    return Prevalence(share, np.minimum(low, share), np.maximum(high, share), n_units[:, 0])


def _summing(targets: np.ndarray) -> csr_array:
    """The matrix that adds row i into row `targets[i]`."""
    return csr_array((np.ones(len(targets)), (targets, np.arange(len(targets)))))
