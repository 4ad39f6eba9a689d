"""The models, one in each file, and the scikit-learn estimators that `estimators.py` makes of them.

`plsakit.models.PLSA` is the estimator. The rest of the package uses the plain `plsakit.models.plsa.PLSA`.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from plsakit.models.estimators import BTMM as BTMM
    from plsakit.models.estimators import LDA as LDA
    from plsakit.models.estimators import LSA as LSA
    from plsakit.models.estimators import PLSA as PLSA
    from plsakit.models.estimators import TTMM as TTMM
    from plsakit.models.estimators import MixtureOfUnigrams as MixtureOfUnigrams
    from plsakit.models.estimators import Unigram as Unigram

# Each module's name, which is also the name for `--model`, and its class.
MODELS = {
    "plsa": "PLSA",
    "lda": "LDA",
    "btmm": "BTMM",
    "ttmm": "TTMM",
    "mixture": "MixtureOfUnigrams",
    "unigram": "Unigram",
    "lsa": "LSA",
}


def plain(name: str) -> Any:
    """The class in the module `name`, without scikit-learn."""
    return getattr(importlib.import_module(f"{__name__}.{name}"), MODELS[name])


def __getattr__(name: str) -> Any:
    if name not in MODELS.values():
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.estimators"), name)
