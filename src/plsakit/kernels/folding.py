"""Folding in: EM on one document's mixture at a time, with the topics held fixed."""

from plsakit.kernels.jit import Floats, Indices, Offsets, Table, TableOut, kernel
from plsakit.kernels.steps import TINY, gather, leap, power, workspace
from plsakit.kernels.tables import LANES
from plsakit.kernels.vector import at_least, load, splat, store, total

_FLOOR = 1e-10  # a share that no topic falls below, so that any topic can return


@kernel
def fold_documents(
    indptr: Offsets,
    indices: Indices,
    counts: Floats,
    words: Table,
    start: Floats,
    prior: Floats,
    beta: float,
    tol: float,
    max_iter: int,
    out: TableOut,
) -> None:
    """out[d] = the fixed point of θ ∝ θ^β ∘ Σ_w n(d,w) B_w / (θ^β · B_w) + prior, from `start`; B is `words`.

    Each document is extrapolated, and stopped when its EM step moves no further than `tol`, on its own.
    """
    width = words.shape[1]
    work = workspace(3, width)  # the third row is the point that the step is taken from
    for row in range(len(indptr) - 1):
        here, run = row * width, 0
        for k in range(0, width, LANES):
            store(out, here + k, load(start, k))
            store(work, 2 * width + k, load(start, k))
        for _ in range(max_iter if indptr[row] < indptr[row + 1] else 0):
            for k in range(0, width, LANES):
                store(work, k, power(load(work, 2 * width + k), beta))
                store(work, width + k, splat(0.0))
            gather(work, indices, counts, indptr[row], indptr[row + 1], words)

            mass = splat(0.0)
            for k in range(0, width, LANES):
                new = load(work, k) * load(work, width + k) + load(prior, k)
                store(work, k, new)
                mass += new
            shrink = splat(1 / max(total(mass), TINY))
            squares = agreement = splat(0.0)
            for k in range(0, width, LANES):
                new = at_least(load(work, k) * shrink, _FLOOR)
                store(work, k, new)
                step = new - load(work, 2 * width + k)
                squares += step * step / new
                agreement += step * (new - load(out, here + k)) / new

            run = run + 1 if total(agreement) > 0 else 0  # a step against the direction of travel ends the run-up
            momentum, mass = run / (run + 4), splat(0.0)
            for k in range(0, width, LANES):
                ahead = leap(load(work, k), load(out, here + k), momentum)
                store(out, here + k, load(work, k))
                store(work, 2 * width + k, ahead)
                mass += ahead
            if total(squares) <= tol * tol:
                break
            shrink = splat(1 / total(mass))
            for k in range(2 * width, 3 * width, LANES):
                store(work, k, load(work, k) * shrink)
