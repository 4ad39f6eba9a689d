"""Topic mixtures for documents that the topics were not fitted to."""

import numpy as np

from plsakit.backends.rows import Rows
from plsakit.backends.threads import Threads
from plsakit.inference.loop import Betas
from plsakit.kernels import tables
from plsakit.kernels.factors import raise_to
from plsakit.kernels.folding import fold_documents

_TOLERANCE, _MOST_STEPS = 3e-4, 300
_TYPICAL_STEPS = 16


def word_table(rows: Rows, components: np.ndarray) -> tuple[Rows, np.ndarray]:
    """Topics (topics, words) as a table (words, topics), and rows that index it.

    For a small batch the table has only the batch's words, so that its cost does not grow with the vocabulary.
    """
    if len(rows.indices) < components.shape[1]:
        words, indices = np.unique(rows.indices, return_inverse=True)
        rows, components = rows._replace(indices=indices.astype(np.int32)), components[:, words]
    return rows, tables.as_table(components.T)


def fold_in(
    rows: Rows,
    components: np.ndarray,
    shares: np.ndarray,
    betas: Betas,
    threads: Threads,
    prior: float | np.ndarray = 0.0,
) -> np.ndarray:
    """P(z|d) for each row, by tempered EM with the topics held fixed. A row's result does not depend on the others.

    `components` is P(w|z), shape (topics, words); `shares` is P(z), which an empty row gets.
    """
    return fold_table(*word_table(rows, components), shares, betas, threads, prior)


def fold_table(
    rows: Rows,
    words: np.ndarray,
    shares: np.ndarray,
    betas: Betas,
    threads: Threads,
    prior: float | np.ndarray,
    limits: tuple[float, int] = (_TOLERANCE, _MOST_STEPS),
) -> np.ndarray:
    """`fold_in` for topics as a table, which is left tempered. `limits` are the tolerance and the most steps."""
    n_topics = len(shares)
    raise_to(words, betas.words)
    words *= tables.as_row(shares**betas.sizes, n_topics)
    start, priors = tables.as_row(shares, n_topics), tables.as_row(prior, n_topics)
    mixtures = tables.zeros(rows.n_rows, n_topics)

    def task(run: slice) -> None:
        fold_documents(*rows.part(run), words, start, priors, betas.documents, *limits, mixtures[run])

    threads.map(task, rows.runs(len(start) * _TYPICAL_STEPS))
    return np.ascontiguousarray(mixtures[:, :n_topics])
