"""Fast, repeatable topic models and search by meaning.

Each name is imported when first used, so that a short command does not wait for scikit-learn.
"""

import importlib
from typing import TYPE_CHECKING, Any

from plsakit.corpus import forks as _forks  # noqa: F401 (it must be there to see a fork)

if TYPE_CHECKING:
    from plsakit.backends.budget import Disk as Disk
    from plsakit.backends.disk import DiskCounts as DiskCounts
    from plsakit.errors import InputError as InputError
    from plsakit.evaluation.coherence import coherence as coherence
    from plsakit.inference.checkpoints import Checkpoint as Checkpoint
    from plsakit.models import BTMM as BTMM
    from plsakit.models import LDA as LDA
    from plsakit.models import LSA as LSA
    from plsakit.models import PLSA as PLSA
    from plsakit.models import TTMM as TTMM
    from plsakit.models import MixtureOfUnigrams as MixtureOfUnigrams
    from plsakit.models import Unigram as Unigram
    from plsakit.pipeline.fitting import fit as fit
    from plsakit.pipeline.fitting import select as select
    from plsakit.pipeline.topics import Topics as Topics
    from plsakit.pipeline.topics import load as load
    from plsakit.report.page import Report as Report
    from plsakit.retrieval import Index as Index

__version__ = "0.2.0"

_HOMES = {
    **dict.fromkeys(["PLSA", "LDA", "BTMM", "TTMM", "MixtureOfUnigrams", "Unigram", "LSA"], "models"),
    "Checkpoint": "inference.checkpoints",
    "Disk": "backends.budget",
    "DiskCounts": "backends.disk",
    "Index": "retrieval",
    "InputError": "errors",
    "Topics": "pipeline.topics",
    "Report": "report.page",
    "coherence": "evaluation.coherence",
    "fit": "pipeline.fitting",
    "select": "pipeline.fitting",
    "load": "pipeline.topics",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'plsakit' has no attribute {name!r}")
    return getattr(importlib.import_module(f"plsakit.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
