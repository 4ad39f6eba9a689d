"""What every model shares: its settings, checking input, transforming, perplexity and saving."""

import inspect
from abc import ABCMeta, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np

from plsakit import models
from plsakit.backends.checking import checked_rows
from plsakit.backends.disk import DiskCounts
from plsakit.backends.rows import Rows
from plsakit.backends.scratch import release, slabs, stack_like
from plsakit.backends.threads import Threads
from plsakit.errors import InputError
from plsakit.inference.loop import Progress, Step
from plsakit.inference.scoring import score_documents
from plsakit.models.settings import FITTED, RULES, Rule, check_settings
from plsakit.storage import require

Counts = Any  # (documents, words): a sparse matrix, an array, DiskCounts or, for an estimator, a data frame
_UNSAVED_SETTINGS = ("n_jobs", "backend")  # they say where a fit ran, not what it is
_LARGEST = 1e30


class TopicModel(metaclass=ABCMeta):
    """A map from counts to topic mixtures.

    Attributes
    ----------
    components_ : (topics, words) float32, P(w|z), the largest topic first.
    doc_topic_ : (documents, topics) float32, P(z|d) of the training documents.
    topic_shares_ : (topics,), P(z).
    word_counts_, doc_lengths_ : (words,) and (documents,), the totals of the training counts.
    history_ : a `Step` for each iteration; `n_iter_` is their number.
    converged_ : whether the fit stopped before it ran out of iterations.
    """

    # The fitted state that is saved: arrays with their shapes (K topics, N documents, V words), and JSON values.
    _arrays: ClassVar[dict[str, str]] = {
        "components_": "KV", "doc_topic_": "NK", "topic_shares_": "K", "word_counts_": "V", "doc_lengths_": "N",
    }  # fmt: skip
    _values: ClassVar[tuple[str, ...]] = ("converged_",)
    _rules: ClassVar[dict[str, Rule]] = RULES
    _least: ClassVar[float] = -_LARGEST  # that an array may hold

    n_components: int
    n_jobs: int | None
    random_state: int | np.random.RandomState | None
    n_features_in_: int
    components_: np.ndarray
    doc_topic_: np.ndarray
    topic_shares_: np.ndarray
    word_counts_: np.ndarray
    doc_lengths_: np.ndarray
    history_: list[Step]
    converged_: bool

    @abstractmethod
    def _fit(self, rows: Rows, seed: int, threads: Threads, progress: Progress | None) -> None:
        """Set the fitted attributes from checked counts."""

    @abstractmethod
    def _fold_in(self, rows: Rows, threads: Threads) -> np.ndarray:
        """The mixtures of checked counts that hold known words only."""

    def _score(self, rows: Rows, mixtures: np.ndarray, threads: Threads) -> np.ndarray:
        """The log probability of each row's tokens, given its mixture."""
        return score_documents(rows, mixtures, self.components_, threads)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The constructor's arguments."""
        return {name: getattr(self, name) for name in sorted(inspect.signature(type(self)).parameters)}

    def set_params(self, **settings: Any) -> Self:
        check_settings(settings, self._rules)  # now, since the fit may come after a long read
        vars(self).update(settings)
        return self

    def as_estimator(self) -> Any:
        """This model as a scikit-learn estimator. The two share their attributes."""
        estimator = getattr(models, type(self).__name__)()
        estimator.__dict__ = self.__dict__
        return estimator

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Pickles may name a model's own class, and what they hold is an estimator."""
        vars(self).update(state)
        self.__class__ = getattr(models, type(self).__name__)

    def fit(self, X: Counts, y: object = None, *, progress: Progress | None = None) -> Self:
        """Fit to counts of shape (documents, words). `progress` is called with each iteration's `Step`."""
        with self._fitting() as threads:
            self._fit(self._training(X), self._seed(), threads, progress)
        return self

    @contextmanager
    def _fitting(self) -> Iterator[Threads]:
        """Check the settings and start the threads. A failed or interrupted fit leaves the model as it was."""
        settings, before = self.get_params(deep=False), dict(vars(self))
        check_settings(settings, self._rules)
        # Arithmetic in a narrow NumPy type would overflow, and scikit-learn wants the very same objects back.
        vars(self).update({name: value.item() for name, value in settings.items() if isinstance(value, np.generic)})
        try:
            with Threads(self.n_jobs) as threads:
                yield threads
            vars(self).update(settings)
        except BaseException:
            self.__dict__ = before
            raise

    def _training(self, X: Counts) -> Rows:
        rows = self._checked(X, reset=True)
        if not len(rows.counts):
            raise InputError("there is nothing to fit: every count is zero")
        return rows

    def _seed(self) -> int:
        state = self.random_state
        generator: Any = np.random.RandomState(state) if isinstance(state, int) else state or np.random
        return int(generator.randint(2**31))

    def transform(self, X: Counts) -> np.ndarray:
        """P(z|d) by folding in, shape (documents, topics). A row with no known word gets `topic_shares_`."""
        with Threads(self.n_jobs) as threads:
            return self._fold_in(self._known(X), threads)

    def perplexity(self, X: Counts) -> float:
        """Perplexity on unseen documents: fold in on a random half of each one's tokens, and score the other half.

        The halves are the same for every model. Words that training never saw are left out.
        """
        shown, hidden = self._known(X).split(0.5, seed=0)
        with Threads(self.n_jobs) as threads:
            return self._perplexity(hidden, self._fold_in(shown.where(shown.counts > 0), threads), threads)

    def token_perplexity(self, X: Counts) -> float:
        """Perplexity on further tokens of the training documents: row d of `X` is scored under `doc_topic_[d]`."""
        with Threads(self.n_jobs) as threads:
            return self._perplexity(self._of_training_documents(X), self.doc_topic_, threads)

    def log_likelihood(self, X: Counts) -> float:
        """Σ n(d,w) log P(w|d) for counts of the training documents, under `doc_topic_`."""
        with Threads(self.n_jobs) as threads:
            return float(self._score(self._of_training_documents(X), self.doc_topic_, threads).sum())

    def score(self, X: Counts, y: object = None) -> float:
        """Minus the log of `perplexity`: higher is better, as grid search expects."""
        return -float(np.log(self.perplexity(X)))

    @property
    def n_iter_(self) -> int:
        return len(self.history_)

    def document_arrays(self) -> dict[str, np.ndarray]:
        """The fitted attributes that have a row for each document."""
        return {name: getattr(self, name) for name, axes in self._arrays.items() if axes.startswith("N")}

    def _perplexity(self, rows: Rows, mixtures: np.ndarray, threads: Threads) -> float:
        if not len(rows.counts):
            raise InputError("there are no tokens of known words to score; give more documents")
        return float(np.exp(-self._score(rows, mixtures, threads).sum() / rows.counts.sum(dtype=np.float64)))

    def _check_fitted(self) -> None:
        if not hasattr(self, "components_"):
            raise InputError("the model is not fitted yet; call fit first")

    def _checked(self, X: Counts, reset: bool) -> Rows:
        rows, n_words = X.rows if isinstance(X, DiskCounts) else checked_rows(X), X.shape[1]
        if reset:
            self.n_features_in_ = n_words
        elif n_words != self.n_features_in_:
            raise InputError(f"the counts have {n_words} columns, but the model has {self.n_features_in_} words")
        return rows

    def _known(self, X: Counts) -> Rows:
        self._check_fitted()
        rows = self._checked(X, reset=False)
        known = (
            self.word_counts_[rows.indices] > 0
            if len(rows.indices) < len(self.word_counts_)
            else (self.word_counts_ > 0)[rows.indices]
        )
        return rows if known.all() else rows.where(known)

    def _of_training_documents(self, X: Counts) -> Rows:
        rows = self._known(X)
        if rows.n_rows != len(self.doc_topic_):
            raise InputError(
                f"the counts have {rows.n_rows} rows but the model was fitted to {len(self.doc_topic_)} documents; "
                "for other documents use perplexity or transform"
            )
        return rows

    def _set_topics(self, word_counts: np.ndarray, doc_counts: np.ndarray) -> np.ndarray:
        """Set the topics, mixtures and shares from expected counts, (words, ≥ topics) and (documents, ≥ topics).

        Needs `doc_lengths_`. Returns the order that the topics were put in, largest first.
        """
        word_counts, doc_counts = word_counts[:, : self.n_components], doc_counts[:, : self.n_components]

        def mixtures(run: slice) -> np.ndarray:  # a slab at a time, since the counts may be on disk
            shares = doc_counts[run] / doc_counts[run].sum(axis=1, keepdims=True, dtype=np.float64).astype(np.float32)
            release(doc_counts[run])
            return shares

        def ordered(run: slice) -> np.ndarray:
            shares = mixtures(run).take(order, axis=1).astype(np.float32, copy=False)
            shares[self.doc_lengths_[run] == 0] = self.topic_shares_
            return shares

        sizes = np.sum([np.einsum("d,dz->z", self.doc_lengths_[run], mixtures(run)) for run in slabs(doc_counts)], 0)
        order = np.argsort(-sizes, kind="stable")
        self.topic_shares_ = sizes[order] / sizes.sum()
        self.doc_topic_ = stack_like(doc_counts, map(ordered, slabs(doc_counts)))
        topics = word_counts.take(order, axis=1).astype(np.float32, copy=False)
        topics /= topics.sum(axis=0, dtype=np.float64).astype(np.float32)
        self.components_ = topics.T
        return order

    def _settings(self) -> dict[str, Any]:
        """The settings that say what the fit is."""
        settings = {name: value for name, value in self.get_params(deep=False).items() if name not in _UNSAVED_SETTINGS}
        if not isinstance(settings.get("random_state", 0), Integral):
            settings["random_state"] = None
        return settings

    def state(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """The fitted model as JSON values and plain arrays."""
        self._check_fitted()
        meta = {"settings": self._settings(), "history": [step._asdict() for step in self.history_]}
        return meta | {name: getattr(self, name) for name in self._values}, {
            name: getattr(self, name) for name in self._arrays
        }

    @classmethod
    def from_state(cls, meta: dict[str, Any], arrays: dict[str, np.ndarray]) -> Self:
        """The model that `state` describes. Shapes are checked, since kernels trust them."""
        require(not set(meta["settings"]) & set(_UNSAVED_SETTINGS), "it has settings that are never saved")
        model = cls(**meta["settings"])
        check_settings(meta["settings"], cls._rules)
        sizes: dict[str, int] = {}
        for name, axes in cls._arrays.items():
            shape = arrays[name].shape
            agrees = len(shape) == len(axes) and all(
                sizes.setdefault(a, n) == n for a, n in zip(axes, shape, strict=True)
            )
            require(agrees and arrays[name].dtype.kind == "f", f"{name} has the wrong shape or type")
            least, most = float(arrays[name].min(initial=0)), float(arrays[name].max(initial=0))
            require(cls._least <= least and most < _LARGEST, f"{name} holds impossible values")
            setattr(model, name, arrays[name])
        require(all(n for axis, n in sizes.items() if axis != "N"), "it has no topics, words or themes")
        model.__dict__.update({name: meta[name] for name in cls._values}, n_features_in_=sizes["V"])
        require(model.word_counts_.any(), "it has counted no word")
        model.history_ = [Step(**step) for step in meta["history"]]
        check_settings({name: meta[name] for name in cls._values}, FITTED)
        return model
