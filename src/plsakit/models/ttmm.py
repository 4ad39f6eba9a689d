"""The theme topic mixture model (Keller and Bengio, 2004)."""

from functools import partial
from typing import Any

import numpy as np

from plsakit.backends.blocks import map_documents
from plsakit.backends.rows import Rows
from plsakit.backends.threads import Threads
from plsakit.inference.clusters import Themes, classify, product
from plsakit.inference.job import Job
from plsakit.inference.loop import Betas
from plsakit.inference.online import Batch
from plsakit.inference.schedules import Fixed
from plsakit.models.base import Counts
from plsakit.models.em import EMModel, Run
from plsakit.models.plsa import aspects_start
from plsakit.models.probabilities import AspectModel, Numbers, draw_classes
from plsakit.models.settings import RULES, Prior, learnt_or

_SAMPLE, _ROUNDS = 5_000, 10  # documents that are clustered for the first themes, and k-means' iterations


class TTMM(EMModel, AspectModel):
    """One theme for each document, and a theme is a mixture of topics: P(d) = Σ_j π_j Π_w (Σ_z τ_jz φ_zw)^n(d,w).

    Parameters
    ----------
    n_components : the number of topics.
    n_themes : the number of themes; None is as many as there are topics.
    topic_word_prior : η, the pseudo-count of each word in each topic. "auto" learns it.
    init : "tempered" starts from a default `PLSA` fit, whose mixtures are clustered into themes; "random" without one.
    max_iter, tol, n_init, random_state, n_jobs, backend : as in `PLSA`.

    Attributes
    ----------
    themes_ : (themes, topics), τ, the commonest theme first.
    weights_ : (themes,), π, each theme's share of the documents.
    doc_theme_ : (documents, themes), the training documents' posteriors. `doc_topic_` is `doc_theme_ @ themes_`.
    labels_ : (documents,), each training document's likeliest theme.
    topic_word_prior_ : η.

    The others are those of `TopicModel` and `AspectModel`.
    """

    _arrays = AspectModel._arrays | {"themes_": "JK", "weights_": "J", "doc_theme_": "NJ"}
    _values = (*AspectModel._values, "topic_word_prior_")
    _rules = RULES | {"topic_word_prior": learnt_or(0)}

    def __init__(
        self,
        n_components: int = 20,
        *,
        n_themes: int | None = None,
        topic_word_prior: Prior = "auto",
        init: str = "tempered",
        max_iter: int = 200,
        tol: float = 1e-4,
        n_init: int = 1,
        random_state: int | np.random.RandomState | None = 0,
        n_jobs: int | None = None,
        backend: Any = None,
    ) -> None:
        self.n_components = n_components
        self.n_themes = n_themes
        self.topic_word_prior = topic_word_prior
        self.init = init
        self.max_iter = max_iter
        self.tol = tol
        self.n_init = n_init
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.backend = backend

    @property
    def labels_(self) -> np.ndarray:
        return self.doc_theme_.argmax(axis=1)

    def theme_posteriors(self, X: Counts) -> np.ndarray:
        """P(j|d), shape (documents, themes). A row with no known word gets `weights_`."""
        rows = self._known(X)
        with Threads(self.n_jobs) as threads:
            return classify(self.components_, self.weights_, self.themes_, rows, threads)

    def predict(self, X: Counts) -> np.ndarray:
        """Each document's likeliest theme."""
        return self.theme_posteriors(X).argmax(axis=1)

    def posterior(self, documents: Numbers, words: Numbers) -> np.ndarray:
        """P(z|d,w) = Σ_j P(j|d) P(z|j,w) for training documents' and words' numbers, which broadcast."""
        self._check_fitted()
        return self._through_themes(self.doc_theme_[np.asarray(documents)], np.asarray(words))

    def text_posterior(self, mixture: np.ndarray, words: np.ndarray) -> np.ndarray:
        counts = np.bincount(words, minlength=self.n_features_in_)[None]
        return self._through_themes(self.theme_posteriors(counts), words)  # the mixture does not tell the themes

    def _through_themes(self, posteriors: np.ndarray, words: np.ndarray) -> np.ndarray:
        topics = self.components_.T[words].astype(np.float64)
        return topics * (posteriors / (topics @ self.themes_.T).clip(1e-300) @ self.themes_)

    @property
    def _width(self) -> int:
        return max(self.n_components, self.n_themes or 0)

    def _run(self, job: Job, attempt: int) -> Run:
        backend, n_topics, n_themes = job.backend, self.n_components, self.n_themes or self.n_components
        start = aspects_start(job, n_topics, self.init, attempt)
        equations = Themes(backend, job.census, n_topics, n_themes, job.word_prior)

        def begin() -> None:
            equations.themes = _first_themes(start.doc_counts[:, :n_topics], job.lengths, n_themes, job.seed + attempt)
            equations.start(start.word_counts, np.full(n_themes, 1 / n_themes))

        loop = job.run(equations, Fixed(Betas()), begin, self.max_iter, self.tol, False)
        order = np.argsort(-equations.weights, kind="stable")
        themes, weights = equations.themes[order], equations.weights[order]
        topics = equations.topics()
        posteriors = map_documents(backend, partial(classify, topics, weights, themes))
        mixtures = map_documents(backend, partial(_mixtures, topics, weights, themes))
        more = {"themes": themes, "weights": weights, "posteriors": posteriors, "word_prior": equations.word_prior}
        return Run(loop.history[-1].objective, equations.counts, mixtures, loop.history, loop.converged, more)

    def _finish(self, run: Run) -> np.ndarray:
        order = super()._finish(run)
        self.themes_, self.weights_ = run.more["themes"][:, order], run.more["weights"]
        self.doc_theme_, self.topic_word_prior_ = run.more["posteriors"], float(run.more["word_prior"])
        return order

    def _learn(self, batch: Batch) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        posteriors = classify(batch.topics, self.weights_, self.themes_, batch.rows, batch.threads)
        topics, themes = batch.topics.T, self.themes_
        ratios = batch.class_words(posteriors) / product(topics, themes.T)
        expected, by_theme = topics * product(ratios, themes), themes * product(ratios.T, topics)
        # A theme's old mixture weighs as much as its share of the tokens would, were all documents of one length.
        by_theme = batch.blend(self.weights_[:, None] * themes, by_theme / (batch.n_added or 1))
        self.themes_ = by_theme / by_theme.sum(axis=1, keepdims=True)
        self.weights_ = batch.blend(self.weights_, batch.mean(posteriors))
        return expected, {"doc_topic_": product(posteriors, themes), "doc_theme_": posteriors}

    def _fold_in(self, rows: Rows, threads: Threads) -> np.ndarray:
        mixtures = _mixtures(self.components_, self.weights_, self.themes_, rows, threads)
        mixtures[np.diff(rows.indptr) == 0] = self.topic_shares_
        return mixtures

    def _draw_mixtures(self, rows: slice | np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return draw_classes(self.doc_theme_, self.weights_, rows, rng) @ self.themes_


def _mixtures(topics: np.ndarray, weights: np.ndarray, themes: np.ndarray, rows: Rows, threads: Threads) -> np.ndarray:
    return np.ascontiguousarray(product(classify(topics, weights, themes, rows, threads), themes))


def _first_themes(doc_counts: np.ndarray, lengths: np.ndarray, n_themes: int, seed: int) -> np.ndarray:
    """The centres of k-means over some documents' mixtures, by Hellinger distance."""
    filled = np.flatnonzero(lengths)
    rng = np.random.default_rng(seed)
    drawn = rng.permutation(filled)[:_SAMPLE]
    counts = doc_counts[np.sort(np.resize(drawn, max(len(drawn), n_themes)))].astype(np.float64)
    roots = np.sqrt(counts / counts.sum(axis=1, keepdims=True)).astype(np.float32)
    centres = _spread(roots, n_themes, rng).astype(np.float64)
    for _ in range(_ROUNDS):  # not by BLAS, whose threads would spin through the first iterations
        nearest = (product(roots, centres.T) - (centres**2).sum(axis=1) / 2).argmax(axis=1)
        order = np.argsort(nearest, kind="stable")
        chosen, firsts, sizes = np.unique(nearest[order], return_index=True, return_counts=True)
        centres[chosen] = np.add.reduceat(roots[order], firsts) / sizes[:, None]
    themes = centres**2 + 0.01 / centres.shape[1]  # EM is slow to revive a share near 0
    return themes / themes.sum(axis=1, keepdims=True)


def _spread(points: np.ndarray, n_wanted: int, rng: np.random.Generator) -> np.ndarray:
    """Greedy k-means++ on points of length 1: each next one is the best of a few, drawn far from those chosen."""
    chosen, gaps = [], np.full(len(points), 1.0)  # half the squared distance to the nearest chosen point
    for _ in range(n_wanted):
        tried = rng.choice(len(points), 2 + int(np.log(n_wanted)), p=gaps / gaps.sum())
        left = np.clip(1 - product(points, points[tried].T).T, 1e-12, gaps)
        best = left.sum(axis=1).argmin()
        chosen.append(tried[best])
        gaps = left[best]
    return points[chosen]
