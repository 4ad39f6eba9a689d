"""The estimators. Each is imported when first used, since scikit-learn takes over a second to import."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from plsakit.models.plsa import PLSA as PLSA

MODELS = {"plsa": "PLSA"}  # each module's name, which is also the name for `--model`, and its estimator


def __getattr__(name: str) -> Any:
    for module, estimator in MODELS.items():
        if estimator == name:
            return getattr(importlib.import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
