"""The probabilities that follow from P(w|d) = Σ_z θ_dz φ_zw, for the models that have that form."""

from collections.abc import Sequence

import numpy as np
import scipy.sparse as sp

from plsakit.errors import InputError
from plsakit.models.base import TopicModel

Numbers = int | Sequence[int] | np.ndarray


class AspectModel(TopicModel):
    """A topic model under which a document's next word has probability Σ_z θ_dz φ_zw."""

    _least = 0.0

    @property
    def doc_shares_(self) -> np.ndarray:
        """P(d), shape (documents,)."""
        return self.doc_lengths_ / self.doc_lengths_.sum()

    @property
    def topic_doc_(self) -> np.ndarray:
        """P(d|z), shape (topics, documents)."""
        joint = self.doc_topic_.T * self.doc_shares_
        return joint / joint.sum(axis=1, keepdims=True)

    def decomposition(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """U = P(d|z), the diagonal of Σ = P(z), and Vᵀ = P(w|z), such that `U * Σ @ Vᵀ` is P(d,w)."""
        self._check_fitted()
        return self.topic_doc_.T, self.topic_shares_, self.components_

    def posterior(self, documents: Numbers, words: Numbers) -> np.ndarray:
        """P(z|d,w) for training documents' and words' numbers, which broadcast; topics are the last axis."""
        self._check_fitted()
        return self._posterior(self.doc_topic_[np.asarray(documents)], np.asarray(words))

    def text_posterior(self, mixture: np.ndarray, words: np.ndarray) -> np.ndarray:
        """P(z|d,w), shape (words, topics), for any one document, given its mixture and its tokens' columns."""
        return self._posterior(mixture, words)

    def _posterior(self, mixtures: np.ndarray, words: np.ndarray) -> np.ndarray:
        joint = mixtures.astype(np.float64) * self.components_.T[words]
        return joint / joint.sum(axis=-1, keepdims=True).clip(1e-300)

    def inverse_transform(self, X: np.ndarray) -> np.ndarray:
        """P(w|d) for mixtures such as `doc_topic_[:10]` or a result of `transform`; dense, shape (documents, words)."""
        self._check_fitted()
        return np.asarray(X) @ self.components_

    def sample(
        self, n_documents: int | None = None, length: Numbers | None = None, random_state: int | None = 0
    ) -> sp.csr_array:
        """Draw a corpus of counts, shape (documents, words).

        By default each training document is drawn again at its own length. With `n_documents`, that many are drawn.
        `length` is the tokens in every document, or in each.
        """
        self._check_fitted()
        rng = np.random.default_rng(random_state)
        rows = slice(None) if n_documents is None else rng.choice(np.flatnonzero(self.doc_lengths_), n_documents)
        wanted = np.broadcast_to(self.doc_lengths_[rows] if length is None else length, self.doc_lengths_[rows].shape)
        if not (wanted >= 0).all():
            raise InputError("length must be zero or more")
        by_topic = rng.multinomial(np.rint(wanted).astype(np.int64), _exact(self._draw_mixtures(rows, rng)))
        corpus = sp.csr_array((len(wanted), self.components_.shape[1]), dtype=np.int64)
        for topic, sizes in zip(self.components_, by_topic.T, strict=True):
            words = rng.choice(len(topic), sizes.sum(), p=_exact(topic))
            drawn = sp.csr_array((np.ones_like(words), words, np.r_[0, sizes.cumsum()]), shape=corpus.shape)
            drawn.sum_duplicates()
            corpus += drawn
        return corpus

    def _draw_mixtures(self, rows: slice | np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Mixtures for sampled documents, which stand in for these training documents."""
        return self.doc_topic_[rows]


def draw_classes(
    posteriors: np.ndarray, weights: np.ndarray, rows: slice | np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Each sampled document's class, as a row of zeros with a 1: by its posterior, or by `weights` if it is new."""
    chances = posteriors if isinstance(rows, slice) else np.tile(weights, (len(rows), 1))
    return rng.multinomial(1, _exact(chances))


def _exact(probabilities: np.ndarray) -> np.ndarray:
    """In float64 and summing to 1 as closely as NumPy's samplers ask."""
    return probabilities / probabilities.sum(axis=-1, keepdims=True, dtype=np.float64)
