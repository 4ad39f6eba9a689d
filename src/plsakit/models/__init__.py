"""The estimators. Each is imported when first used, since scikit-learn takes over a second to import."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from plsakit.models.btmm import BTMM as BTMM
    from plsakit.models.lda import LDA as LDA
    from plsakit.models.lsa import LSA as LSA
    from plsakit.models.mixture import MixtureOfUnigrams as MixtureOfUnigrams
    from plsakit.models.plsa import PLSA as PLSA
    from plsakit.models.ttmm import TTMM as TTMM
    from plsakit.models.unigram import Unigram as Unigram

# Each module's name, which is also the name for `--model`, and its estimator.
MODELS = {
    "plsa": "PLSA",
    "lda": "LDA",
    "btmm": "BTMM",
    "ttmm": "TTMM",
    "mixture": "MixtureOfUnigrams",
    "unigram": "Unigram",
    "lsa": "LSA",
}


def __getattr__(name: str) -> Any:
    for module, estimator in MODELS.items():
        if estimator == name:
            return getattr(importlib.import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
