"""Latent semantic analysis: the truncated singular value decomposition of the counts."""

import numpy as np

from plsakit.backends.rows import Rows
from plsakit.backends.threads import Threads
from plsakit.inference.folding import word_table
from plsakit.inference.loop import Progress, Step
from plsakit.kernels import tables
from plsakit.kernels.clusters import weighted_sums
from plsakit.models.base import TopicModel

_EXPONENTS = (0.5, 0.75, 1.0, 1.25)
_SMOOTHINGS = 1 / (1 + np.exp(-np.linspace(-6, 6, 25)))
_SPARE = 10  # dimensions that the decomposition follows beyond those wanted
_FAINTEST = 1e-5  # of the largest singular value; the rest is float32's rounding
_GRAM_ROWS = 4096  # that are in float64 at a time
_SLAB = 1 << 20  # cells of the reconstruction that exist at a time


class LSA(TopicModel):
    """X ≈ U Σ Vᵀ. A document's coordinates are its counts times V, so they have signs and are no probabilities.

    The reconstruction r = x V Vᵀ can be negative. Perplexity therefore scores

        P(w|d) = (1 − ε) max(r_w, 0)^γ / Σ_v max(r_v, 0)^γ + ε P(w)

    where the even rows get the γ and ε that suit the odd rows' scored tokens best, and the reverse.

    Parameters
    ----------
    n_components : the number of dimensions. Those past the rank of the counts are zero.
    max_iter : power iterations of the randomised decomposition.
    random_state : the seed.
    n_jobs : threads for the sparse products; the linear algebra library runs threads of its own.

    Attributes
    ----------
    components_ : (dimensions, words), Vᵀ, each row signed to have a positive sum.
    doc_topic_ : (documents, dimensions), U Σ. An empty document is at the origin.
    singular_values_ : (dimensions,), the diagonal of Σ, the largest first.
    topic_shares_ : (dimensions,), each dimension's share of Σ².
    """

    _arrays = TopicModel._arrays | {"singular_values_": "K"}

    def __init__(
        self,
        n_components: int = 20,
        *,
        max_iter: int = 7,
        random_state: int | np.random.RandomState | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_components = n_components
        self.max_iter = max_iter
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _fit(self, rows: Rows, seed: int, threads: Threads, progress: Progress | None) -> None:
        self.doc_lengths_, self.word_counts_ = rows.margins(self.n_features_in_)
        peak = rows.counts.max()
        values, axes = self._decompose(rows._replace(counts=rows.counts / peak), seed, threads)
        rank = len(values)
        self.singular_values_ = np.zeros(self.n_components)
        self.singular_values_[:rank] = values * np.float64(peak)
        table = np.zeros((self.n_features_in_, self.n_components), np.float32)
        table[:, :rank] = axes * np.where(axes.sum(axis=0) < 0, np.float32(-1), np.float32(1))
        self.components_ = table.T
        self.doc_topic_ = self._fold_in(rows, threads)
        squares = self.singular_values_**2
        self.topic_shares_ = squares / squares.sum()
        explained = float(squares.sum() / np.square(rows.counts, dtype=np.float64).sum())
        self.history_, self.converged_ = [Step(1, 1.0, explained)], True
        if progress:
            progress(self.history_[0])

    def _decompose(self, rows: Rows, seed: int, threads: Threads) -> tuple[np.ndarray, np.ndarray]:
        """Σ and V by randomised subspace iteration (Halko, Martinsson and Tropp, 2011), up to the counts' rank."""
        columns = rows.transposed(self.n_features_in_)
        width = min(self.n_components + _SPARE, rows.n_rows, columns.n_rows)
        right = tables.as_table(np.random.default_rng(seed).standard_normal((columns.n_rows, width), np.float32))
        for _ in range(self.max_iter + 1):
            left = _axes(_times(rows, right, threads))[1]
            values, right = _axes(_times(columns, left, threads))
        return values[: self.n_components], right[:, : min(self.n_components, len(values))]

    def _fold_in(self, rows: Rows, threads: Threads) -> np.ndarray:
        return np.ascontiguousarray(_times(*word_table(rows, self.components_), threads)[:, : len(self.components_)])

    def _score(self, rows: Rows, mixtures: np.ndarray, threads: Threads) -> np.ndarray:
        owners = np.repeat(np.arange(rows.n_rows), np.diff(rows.indptr))
        unigram = (self.word_counts_ / self.word_counts_.sum())[rows.indices]
        choices = [
            (clipped, smoothing)
            for clipped in self._clipped_reconstruction(rows, mixtures, owners, unigram)
            for smoothing in _SMOOTHINGS
        ]

        def log_probabilities(clipped: np.ndarray, smoothing: float) -> np.ndarray:
            return np.bincount(owners, rows.counts * np.log(clipped + smoothing * (unigram - clipped)), rows.n_rows)

        scores = np.array([log_probabilities(*choice) for choice in choices])
        chosen = np.empty(rows.n_rows)
        for half in (0, 1):
            merits = scores[:, 1 - half :: 2].sum(axis=1)
            untuned = _EXPONENTS.index(1.0) * len(_SMOOTHINGS) + len(_SMOOTHINGS) // 2  # γ = 1 and ε = ½
            chosen[half::2] = scores[merits.argmax() if merits.any() else untuned, half::2]
        return chosen

    def _clipped_reconstruction(
        self, rows: Rows, coordinates: np.ndarray, owners: np.ndarray, unigram: np.ndarray
    ) -> np.ndarray:
        """max(r, 0)^γ, normalised, at each non-zero and for each γ. A row with nothing positive gets P(w)."""
        found = np.tile(unigram, (len(_EXPONENTS), 1))
        step = max(1, _SLAB // self.n_features_in_)
        for first in range(0, rows.n_rows, step):
            slab = np.maximum(coordinates[first : first + step] @ self.components_, 0)
            span = slice(rows.indptr[first], rows.indptr[first + len(slab)])
            lines, root = owners[span] - first, np.sqrt(np.sqrt(slab))
            powered = root.copy()
            for probabilities in found:  # each γ is a quarter more than the last
                powered *= root
                totals = powered.sum(axis=1, dtype=np.float64)[lines]
                np.divide(powered[lines, rows.indices[span]], totals, out=probabilities[span], where=totals > 0)
        return found


def _times(rows: Rows, table: np.ndarray, threads: Threads) -> np.ndarray:
    """The product with a table of the kernels' form."""
    product = tables.zeros(rows.n_rows, table.shape[1])
    threads.map(lambda run: weighted_sums(*rows.part(run), table, product[run], True), rows.runs(table.shape[1]))
    return product


def _axes(table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A tall table's singular values and left singular vectors, from its Gram matrix, which is far quicker than QR."""
    slabs = (table[first : first + _GRAM_ROWS].astype(np.float64) for first in range(0, len(table), _GRAM_ROWS))
    squares, turn = np.linalg.eigh(sum(slab.T @ slab for slab in slabs))
    kept = np.flatnonzero(squares > _FAINTEST**2 * squares[-1])[::-1]
    values = np.sqrt(squares[kept])
    return values, table @ tables.as_table(turn[:, kept] / values)
