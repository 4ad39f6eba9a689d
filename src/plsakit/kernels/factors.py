"""The element-wise half of EM: from expected counts to the next factors, while each row is in cache."""

from plsakit.kernels.jit import DoublesOut, Floats, Table, TableOut, kernel
from plsakit.kernels.steps import LN2, TINY, leap, power, workspace
from plsakit.kernels.tables import LANES
from plsakit.kernels.vector import at_least, load, log2, splat, store, total

_RUN = 128  # rows summed in float32 before they join the float64 totals


@kernel
def next_factor(
    expected: Table,
    prior: Floats,
    momentum: float,
    beta: float,
    by_row: bool,
    weight: float,
    counts: TableOut,
    factor: TableOut,
    totals: DoublesOut,
) -> float:
    """The M step, extrapolation and tempering. `expected` may be `counts` or `factor` itself.

        new = expected + prior        ahead = new (new / counts)^momentum
        counts = new                  factor = ahead^β, each row of `ahead` first scaled to sum 1 if `by_row`

    Adds the column sums of `new` and then of `ahead` to `totals`, of twice the tables' width.
    Returns `weight` Σ log factor over the columns whose prior is not 0: a Dirichlet prior's part in the objective.
    """
    width, log_sum = counts.shape[1], 0.0
    sums = workspace(2, width)
    for first in range(0, len(counts), _RUN):
        last = min(first + _RUN, len(counts))
        for at in range(first * width, last * width, width):
            mass = splat(0.0)
            for k in range(0, width, LANES):
                new = load(expected, at + k) + load(prior, k)
                ahead = leap(new, load(counts, at + k), momentum) if momentum > 0 else new
                store(counts, at + k, new)
                store(factor, at + k, ahead)
                store(sums, k, load(sums, k) + new)
                store(sums, width + k, load(sums, width + k) + ahead)
                mass += ahead
            if by_row:
                shrink = splat(1 / max(total(mass), TINY))
                for k in range(0, width, LANES):
                    store(factor, at + k, load(factor, at + k) * shrink)
        if beta != 1:
            for at in range(first * width, last * width, LANES):
                store(factor, at, power(load(factor, at), beta))
        if weight:
            logs = splat(0.0)
            for at in range(first * width, last * width, width):
                for k in range(0, width, LANES):
                    logs += load(prior, k) / at_least(load(prior, k), TINY) * log2(at_least(load(factor, at + k), TINY))
            log_sum += total(logs)
        for k in range(width):
            totals[k] += sums[0, k]
            totals[width + k] += sums[1, k]
            sums[0, k] = sums[1, k] = 0
    return weight * LN2 * log_sum


@kernel
def even_out(table: TableOut, shares: Floats, even: Floats) -> None:
    """table[row] = (1 − s) table[row] + s Σ table[row] · even, where s = shares[row]."""
    width = table.shape[1]
    for row in range(len(table)):
        mass = splat(0.0)
        for k in range(0, width, LANES):
            mass += load(table, row * width + k)
        kept, moved = splat(1 - shares[row]), splat(shares[row] * total(mass))
        for k in range(0, width, LANES):
            store(table, row * width + k, kept * load(table, row * width + k) + moved * load(even, k))


@kernel
def raise_to(table: TableOut, exponent: float) -> None:
    """table = table^exponent, each element's bits depending on that element alone."""
    for at in range(0, table.size, LANES):
        store(table, at, power(load(table, at), exponent))
