"""Search by words and by meaning. Opening an index and searching it import neither scikit-learn nor Polars."""

from plsakit.retrieval.hits import Hit
from plsakit.retrieval.index import Index
from plsakit.retrieval.rankers import RANKERS

__all__ = ["RANKERS", "Hit", "Index"]
