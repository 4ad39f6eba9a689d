"""The digamma function over tables: variational LDA's factors, and the sums from which priors are learnt."""

import math

import numpy as np

from plsakit.kernels.jit import DoublesOut, Floats, Indices, Offsets, Table, TableOut, inline, kernel
from plsakit.kernels.steps import LN2, TINY, gather, leap, workspace
from plsakit.kernels.tables import LANES
from plsakit.kernels.vector import Vector, at_least, at_most, exp2, load, log2, splat, store, total

_RUN = 128  # rows summed in float32 before they join the float64 totals
_SMALLEST = 1e-12  # spare columns hold 0, where ψ has a pole
_LOWEST_POWER = -40.0  # of 2, for a factor; its product with any φ is then clear of denormals
_STIRLING = 0.5 * math.log(2 * math.pi)


@inline
def _shifted(x: Vector) -> tuple[Vector, Vector, Vector, Vector]:
    """With y = x + 4, where the asymptotic series hold: log y, 1 / y, log y − ψ(x), and x(x+1)(x+2)(x+3) / y⁴."""
    y = x + 4.0
    r = 1.0 / y
    outer, inner = (x * r) * ((x + 3.0) * r), ((x + 1.0) * r) * ((x + 2.0) * r)
    steps = (x + x + 3.0) * r * r * (outer + inner) / (outer * inner)  # 1/x + 1/(x+1) + 1/(x+2) + 1/(x+3)
    series = r * (0.5 + r * (1 / 12 - r * r * (1 / 120 - r * r * (1 / 252))))
    return LN2 * log2(y), r, series + steps, outer * inner


@inline
def _digamma(x: Vector) -> Vector:
    log_y, _, gap, _ = _shifted(at_least(x, _SMALLEST))
    return log_y - gap


@inline
def _digamma_and_entropy(x: Vector) -> tuple[Vector, Vector]:
    """ψ(x), and h(x) = log Γ(x) − x ψ(x) + x, whose terms of size x log x cancel here before they are rounded."""
    x = at_least(x, _SMALLEST)
    log_y, r, gap, rising = _shifted(x)
    series = r * (1 / 12 - r * r * (1 / 360 - r * r * (1 / 1260)))
    return log_y - gap, x * gap + series + (_STIRLING - 4) - 0.5 * log_y - LN2 * log2(rising)


@kernel
def digamma_rises(counts: Table, prior: Floats, out: DoublesOut) -> None:
    """out[z] += Σ_i ψ(counts[i, z] + prior[z]) − ψ(prior[z]). A count below 1 is taken as the chance of a 1."""
    width = counts.shape[1]
    work = workspace(2, width)
    for k in range(0, width, LANES):
        store(work, width + k, _digamma(load(prior, k)))
    for first in range(0, len(counts), _RUN):
        for at in range(first * width, min(first + _RUN, len(counts)) * width, width):
            for k in range(0, width, LANES):
                n = load(counts, at + k)
                rise = _digamma(at_least(n, 1.0) + load(prior, k)) - load(work, width + k)
                store(work, k, load(work, k) + at_most(n, 1.0) * rise)
        for k in range(width):
            out[k] += work[0, k]
            work[0, k] = 0


@inline
def _dirichlet_factor(gammas: TableOut, at: int, prior: Floats, logs: TableOut) -> float:
    """Turn the γ from `gammas.flat[at]` on into exp E[log θ], and add E[log θ] = ψ(γ) − ψ(Σγ) to `logs[0]`.

    Returns Σ h(γ) − h(Σγ). Columns where `prior` is 0 are spare, and get 0.
    """
    mass = entropy = splat(0.0)
    for k in range(0, len(prior), LANES):
        mass += load(gammas, at + k)
    whole, whole_entropy = _digamma_and_entropy(splat(total(mass)))
    for k in range(0, len(prior), LANES):
        used = at_most(load(prior, k) * (1 / TINY), 1.0)
        part, part_entropy = _digamma_and_entropy(load(gammas, at + k))
        entropy += used * part_entropy
        store(logs, k, load(logs, k) + used * (part - whole))
        store(gammas, at + k, used * exp2(at_least((part - whole) * (1 / LN2), _LOWEST_POWER)))
    return total(entropy - whole_entropy * (1 / LANES))


@kernel
def next_dirichlet(
    expected: Table,
    indptr: Offsets,
    prior: Floats,
    momentum: float,
    gammas: TableOut,
    factor: TableOut,
    logs: DoublesOut,
) -> float:
    """The documents' step of variational EM, with extrapolation. `expected` may be `gammas` or `factor` itself.

        new = expected + prior        ahead = new (new / gammas)^momentum
        gammas = new                  factor = exp E[log θ] under Dirichlet(ahead)

    Over the documents that have a word by `indptr`, adds Σ E[log θ] to `logs` and returns
    Σ (Σ_z h(ahead_z) − h(Σ_z ahead_z)), which is −Σ KL(Dirichlet(ahead) ‖ Dirichlet(α)) less its terms in α.
    """
    width, entropy = gammas.shape[1], 0.0
    sums = workspace(1, width)
    for first in range(0, len(gammas), _RUN):
        for row in range(first, min(first + _RUN, len(gammas))):
            at = row * width
            for k in range(0, width, LANES):
                new = load(expected, at + k) + load(prior, k)
                store(factor, at + k, leap(new, load(gammas, at + k), momentum) if momentum > 0 else new)
                store(gammas, at + k, new)
            if indptr[row] < indptr[row + 1]:
                entropy += np.float64(_dirichlet_factor(factor, at, prior, sums))
        for k in range(width):
            logs[k] += sums[0, k]
            sums[0, k] = 0
    return entropy


@kernel
def fold_dirichlets(
    indptr: Offsets,
    indices: Indices,
    counts: Floats,
    words: Table,
    prior: Floats,
    tol: float,
    max_iter: int,
    out: TableOut,
) -> None:
    """out[d] = the fixed point of γ = prior + A ∘ Σ_w n(d,w) B_w / (A · B_w), with A = exp ψ(γ) and B = `words`.

    Each document starts from an even A, and stops when its mixture's step is no longer than `tol`.
    """
    width = words.shape[1]
    work = workspace(2, width)
    for row in range(len(indptr) - 1):
        here = row * width
        for k in range(0, width, LANES):
            store(work, k, splat(1.0))
            store(work, width + k, splat(0.0))
            store(out, here + k, load(prior, k))
        for _ in range(max_iter):
            gather(work, indices, counts, indptr[row], indptr[row + 1], words)
            mass = squares = splat(0.0)
            for k in range(0, width, LANES):
                new = load(work, k) * load(work, width + k) + load(prior, k)
                step = new - load(out, here + k)
                mass, squares = mass + new, squares + step * (step / at_least(new, _SMALLEST))
                store(out, here + k, new)
            if total(squares) <= tol * tol * total(mass):
                break
            whole = _digamma(splat(total(mass)))
            for k in range(0, width, LANES):
                store(work, k, exp2(at_least((_digamma(load(out, here + k)) - whole) * (1 / LN2), _LOWEST_POWER)))
                store(work, width + k, splat(0.0))
