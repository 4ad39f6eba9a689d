"""The models as scikit-learn transformers. They stand apart since importing scikit-learn outlasts most fits."""

import copy
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from plsakit.backends.choice import is_client
from plsakit.backends.disk import DiskCounts
from plsakit.backends.rows import Rows
from plsakit.models import btmm, lda, lsa, mixture, plsa, ttmm, unigram
from plsakit.models.base import Counts, TopicModel


class Transformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator, TopicModel):
    """What scikit-learn adds to a model: data frames and their names, `set_output`, cloning and its own errors."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls.__doc__ = cls.__doc__ or cls.__bases__[-1].__doc__

    def transform(self, X: Counts) -> np.ndarray:  # `set_output` wraps it only where a mixin's subclass defines it
        """P(z|d) by folding in, shape (documents, topics). A row with no known word gets `topic_shares_`."""
        return super().transform(X)

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)

    def _check_fitted(self) -> None:
        check_is_fitted(self)

    def _checked(self, X: Counts, reset: bool) -> Rows:
        if isinstance(X, DiskCounts):
            validate_data(self, X, reset=reset, skip_check_array=True)
        else:  # an empty batch is fine once the model is fitted
            X = validate_data(
                self, X, reset=reset, accept_sparse=True, ensure_all_finite=False, ensure_min_samples=int(reset)
            )
        return super()._checked(X, reset)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags

    def __sklearn_clone__(self) -> Self:
        """A clone shares this model's Dask client, which cannot be copied."""
        clone = BaseEstimator.__sklearn_clone__(copy.copy(self))
        return clone.set_params(backend=self.backend) if is_client(getattr(self, "backend", None)) else clone

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)  # it is an estimator already


class PLSA(Transformer, plsa.PLSA):
    pass


class LDA(Transformer, lda.LDA):
    pass


class BTMM(Transformer, btmm.BTMM):
    pass


class TTMM(Transformer, ttmm.TTMM):
    pass


class MixtureOfUnigrams(Transformer, mixture.MixtureOfUnigrams):
    pass


class Unigram(Transformer, unigram.Unigram):
    pass


class LSA(Transformer, lsa.LSA):
    pass
