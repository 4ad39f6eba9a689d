"""The probability of tokens under topics and mixtures."""

import numpy as np

from plsakit.backends.rows import Rows
from plsakit.backends.threads import Threads
from plsakit.inference.folding import word_table
from plsakit.kernels import tables
from plsakit.kernels.products import log_likelihoods


def score_documents(rows: Rows, mixtures: np.ndarray, components: np.ndarray, threads: Threads) -> np.ndarray:
    """Σ_w n(d,w) log Σ_z mixtures[d,z] components[z,w] for each row d, in float64."""
    rows, words = word_table(rows, components)
    documents, scores = tables.as_table(mixtures), np.empty(rows.n_rows)
    threads.map(
        lambda run: log_likelihoods(*rows.part(run), documents[run], words, scores[run]), rows.runs(words.shape[1])
    )
    return scores
