"""The latent spaces of an index, as plain arrays, so that searching them needs no estimator.

Topics are fitted to the first columns of the counts only: the words that are in enough documents to have a context.
"""

import dataclasses
import functools
import itertools
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from plsakit import models
from plsakit.backends.rows import Rows
from plsakit.backends.threads import Threads
from plsakit.inference.folding import fold_in
from plsakit.inference.loop import Betas
from plsakit.kernels import tables
from plsakit.retrieval.arrays import Saved
from plsakit.storage import Arrays, interpreting, require


def unit_rows(table: np.ndarray) -> np.ndarray:
    """Each row scaled to length 1, or left at 0."""
    return table * inverse_norms(table)[:, None]


def inverse_norms(table: np.ndarray) -> np.ndarray:
    norms = np.sqrt(np.einsum("dz,dz->d", table, table, dtype=np.float64))
    return np.divide(1, norms, out=np.zeros_like(norms), where=norms > 1e-30).astype(np.float32)


def _modelled(rows: Rows, n_words: int) -> Rows:
    return rows.where(rows.indices < n_words)


@dataclasses.dataclass(frozen=True)
class Aspect:
    """One aspect model. A document or query with none of its words has a mixture of zeros."""

    doc_topic: np.ndarray  # (documents, topics), P(z|d)
    word_topic: np.ndarray  # (words, topics), P(w|z)
    shares: np.ndarray  # (topics,), P(z)
    betas: Betas

    def place(self, rows: Rows, threads: Threads) -> np.ndarray:
        """Mixtures by folding in."""
        rows = _modelled(rows, len(self.word_topic))
        mixtures = fold_in(rows, self.word_topic.T, self.shares, self.betas, threads)
        mixtures[np.diff(rows.indptr) == 0] = 0
        return mixtures

    @functools.cached_property
    def _inverse_norms(self) -> np.ndarray:
        return inverse_norms(self.doc_topic)

    def cosines(self, mixture: np.ndarray) -> np.ndarray:
        """Between each document and a mixture of length 1."""
        return self.doc_topic @ mixture * self._inverse_norms


@dataclasses.dataclass(frozen=True)
class Ensemble:
    """Aspect models of several sizes, side by side in one pair of tables."""

    sizes: tuple[int, ...]
    betas: tuple[Betas, ...]
    doc_topic: np.ndarray  # (documents, all topics)
    word_topic: np.ndarray  # (words, all topics)
    shares: np.ndarray  # (all topics,)
    centre: np.ndarray  # (all topics,), the mean of √P(z|d) over the documents of the fit
    specificity: np.ndarray  # (words,), the divergence of P(z|w) from P(z), as a mean over the models

    @classmethod
    def of(cls, fits: Sequence[Any], fitted: np.ndarray) -> Self:
        """From PLSA estimators that were fitted to the documents which `fitted` marks."""
        sizes = tuple(len(model.components_) for model in fits)
        doc_topic = tables.zeros(len(fitted), sum(sizes))
        word_topic = tables.zeros(fits[0].n_features_in_, sum(sizes))
        specificity = np.zeros(len(word_topic), np.float32)
        for model, span in zip(fits, _spans(sizes), strict=True):
            doc_topic[fitted, span], word_topic[:, span] = model.doc_topic_, model.components_.T
            shares = model.topic_shares_.astype(np.float32)
            lifts = word_topic[:, span] / np.maximum(word_topic[:, span] @ shares, 1e-30)[:, None]
            specificity += np.maximum((lifts * np.log(np.maximum(lifts, 1e-30))) @ shares, 0) / len(fits)
        shares = tables.as_row(np.concatenate([model.topic_shares_ for model in fits]), sum(sizes))
        centre = (np.sqrt(doc_topic).sum(axis=0, dtype=np.float64) / fitted.sum()).astype(np.float32)
        betas = tuple(Betas(*model.betas_) for model in fits)
        return cls(sizes, betas, doc_topic, word_topic, shares, centre, specificity)

    @functools.cached_property
    def models(self) -> list[Aspect]:
        return [
            Aspect(self.doc_topic[:, span], self.word_topic[:, span], self.shares[span], betas)
            for span, betas in zip(_spans(self.sizes), self.betas, strict=True)
        ]

    @property
    def main(self) -> Aspect:
        """The model of middle size, which stands for all where one is wanted."""
        return self.models[len(self.models) // 2]

    def place(self, rows: Rows, threads: Threads) -> np.ndarray:
        return tables.as_table(np.hstack([model.place(rows, threads) for model in self.models]))

    def state(self) -> tuple[dict[str, Any], Arrays]:
        names = ("doc_topic", "word_topic", "shares", "centre", "specificity")
        return {"sizes": self.sizes, "betas": self.betas}, {name: getattr(self, name) for name in names}

    @classmethod
    def from_state(cls, meta: dict[str, Any], saved: Saved, n_documents: int) -> Self:
        sizes, betas = tuple(meta["sizes"]), tuple(Betas(*map(float, pair)) for pair in meta["betas"])
        require(len(sizes) == len(betas) > 0 and all(type(n) is int and n > 0 for n in sizes), "it has no topics")
        require(all(0 < beta <= 1 for pair in betas for beta in pair), "its β is impossible")
        width = tables.padded(sum(sizes))
        word_topic = saved.weights("word_topic", None, width)
        require(len(word_topic), "its topics have no words")
        shares, centre = saved.weights("shares", width), saved.weights("centre", width)
        doc_topic = saved.weights("doc_topic", n_documents, width)
        return cls(sizes, betas, doc_topic, word_topic, shares, centre, saved.weights("specificity", len(word_topic)))


def _spans(sizes: Sequence[int]) -> list[slice]:
    return [slice(*ends) for ends in itertools.pairwise([0, *itertools.accumulate(sizes)])]


@dataclasses.dataclass(frozen=True)
class Projection:
    """The space of latent semantic analysis."""

    doc_topic: np.ndarray  # (documents, dimensions), each row of length 1 or 0
    word_topic: np.ndarray  # (words, dimensions)

    def place(self, rows: Rows, threads: Threads) -> np.ndarray:
        n_words = len(self.word_topic)
        return unit_rows(_modelled(rows, n_words).matrix(n_words) @ self.word_topic)

    def cosines(self, coordinates: np.ndarray) -> np.ndarray:
        return self.doc_topic @ coordinates

    def state(self) -> tuple[dict[str, Any], Arrays]:
        return {}, {"doc_topic": self.doc_topic, "word_topic": self.word_topic}

    @classmethod
    def from_state(cls, meta: dict[str, Any], saved: Saved, n_documents: int) -> Self:
        word_topic = saved.signed("word_topic", None, None)
        return cls(saved.signed("doc_topic", n_documents, word_topic.shape[1]), word_topic)


@dataclasses.dataclass(frozen=True)
class OtherModel:
    """Any topic model, kept for the likelihood ranker. Only placing new documents brings its estimator back."""

    doc_topic: np.ndarray
    name: str
    meta: dict[str, Any]
    arrays: Arrays

    @property
    def word_topic(self) -> np.ndarray:
        return self.arrays["components_"].T

    def place(self, rows: Rows, threads: Threads) -> np.ndarray:
        n_words = len(self.word_topic)
        with interpreting("the index"):
            estimator = models.plain(self.name).from_state(self.meta, self.arrays)
            return estimator.transform(_modelled(rows, n_words).matrix(n_words)).astype(np.float32)

    def state(self) -> tuple[dict[str, Any], Arrays]:
        return {"name": self.name, "meta": self.meta}, self.arrays | {"doc_topic": self.doc_topic}

    @classmethod
    def from_state(cls, meta: dict[str, Any], saved: Saved, n_documents: int) -> Self:
        require(meta["name"] in models.MODELS, "it names an unknown model")
        doc_topic = saved.weights("doc_topic", n_documents, len(saved.weights("components_", None, None)))
        return cls(doc_topic, meta["name"], meta["meta"], dict(saved.arrays))


Space = Ensemble | Projection | OtherModel
SPACES: dict[str, type[Space]] = {"plsa": Ensemble, "lsa": Projection, "other": OtherModel}
