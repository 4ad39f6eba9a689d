"""What a model of pairs remembers, so that it can recommend: its rows, and the items that each has had."""

import dataclasses
import functools
from collections.abc import Container, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Self

import numpy as np

from plsakit.errors import InputError
from plsakit.evaluation.ranks import largest
from plsakit.storage import Arrays, require

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from plsakit.corpus.encoder import Encoder
    from plsakit.corpus.readers import Source

_BLOCK = 1 << 22  # scores held at once
_SAMPLE = 2000  # pairs, by which to tell the order of two columns
_CLEAR_LEAD = 0.1  # of the pairs; users and items that are both numbered share some names by chance


@dataclasses.dataclass(frozen=True)
class Pairs:
    """Row `ids[r]` has had the items in the columns `items[starts[r] : starts[r + 1]]`."""

    ids: list[str]
    starts: np.ndarray
    items: np.ndarray

    @classmethod
    def of(cls, ids: list[str], counts: "csr_array") -> Self:
        return cls(ids, counts.indptr.astype(np.int64), counts.indices.astype(np.int32))

    @functools.cached_property
    def _positions(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.ids)}

    def find(self, ids: Sequence[object]) -> np.ndarray:
        """The position of each row."""
        try:
            return np.array([self._positions[str(name).strip()] for name in ids], np.int64)
        except KeyError as error:
            examples = ", ".join(self.ids[:3])
            raise InputError(f'the model has no row "{error.args[0]}"; its rows are {examples} and so on') from None

    def check_order(self, source: "Source", encoder: "Encoder", mixtures: np.ndarray, components: np.ndarray) -> None:
        """Refuse further pairs whose two columns suit the fitted rows and items better the other way round."""
        from plsakit.corpus.readers.columns import bare, is_unnamed

        if not source.pairs or source.counts is None or not source.counts.nnz:
            return
        keys = source.pairs[:2]
        per_row, per_item = np.diff(source.counts.indptr), np.bincount(source.counts.indices)

        def share(names: Iterable[str], sizes: np.ndarray, known: Container[str]) -> float:
            return float(sum(n for name, n in zip(names, sizes, strict=False) if name in known) / sizes.sum())

        def fit(rows: Container[str], items: Container[str]) -> float:
            return (share(source.ids, per_row, rows) + share(source.words or (), per_item, items)) / 2

        rows, items = self._positions, encoder.vocabulary.columns
        given, swapped = fit(rows, items), fit(items, rows)
        # Names that the user gave, or that the fit had, are trusted unless nothing at all is known under them.
        is_guess = "pairs" in source.guesses and any(
            is_unnamed(name) or bare(name) != bare(usual) for name, usual in zip(keys, encoder.pairs, strict=False)
        )
        if is_guess and abs(swapped - given) <= _CLEAR_LEAD:
            is_swapped = self._fits_better_swapped(source, items, mixtures, components)
        else:
            is_swapped = swapped > given + _CLEAR_LEAD and (is_guess or not given)
        if is_swapped:
            count = "".join(f' --count "{name}"' for name in source.pairs[2:])
            raise InputError(
                f'{source.name} seems to have its items in "{keys[0]}" and its rows in "{keys[1]}"; name the rows'
                f' first, as in --pairs "{keys[1]}" "{keys[0]}"{count}'
            )

    def _fits_better_swapped(
        self, source: "Source", columns: dict[str, int], mixtures: np.ndarray, components: np.ndarray
    ) -> bool:
        """Where rows and items share their names: whether the pairs are fitted ones, or likelier, when turned round."""
        assert source.counts is not None and source.words is not None
        first, second = (keys[:: 1 + len(keys) // _SAMPLE] for keys in source.counts.nonzero())
        names = list(zip(source.ids.gather(first), map(source.words.__getitem__, second), strict=True))

        def judge(row: str, item: str) -> tuple[float, float]:
            if row not in self._positions or item not in columns:
                return 0, np.nan
            had = self.seen(position := self._positions[row])
            return columns[item] in had, len(had) * mixtures[position] @ components[:, columns[item]]

        (was_given, given), (was_swapped, swapped) = (
            np.array([judge(*pair[::step]) for pair in names]).T for step in (1, -1)
        )
        if was_swapped.mean() > max(1 - _CLEAR_LEAD, was_given.mean() + _CLEAR_LEAD):
            return True
        # Each row casts one vote, since its pairs are not independent, and only with pairs that the model never saw.
        leads = np.nan_to_num(np.sign(swapped - given)) * (was_given + was_swapped == 0)
        votes = np.sign(np.bincount(first, leads))
        return bool(votes.sum() > 3 * np.sqrt(np.count_nonzero(votes)))

    def seen(self, position: int) -> np.ndarray:
        return self.items[self.starts[position] : self.starts[position + 1]]

    def arrays(self) -> Arrays:
        return {"starts": self.starts, "items": self.items}

    @classmethod
    def from_state(cls, ids: list[str], arrays: Arrays, n_rows: int, n_items: int) -> Self:
        starts, items = arrays["starts"], arrays["items"]
        require(len(ids) == n_rows and starts.shape == (n_rows + 1,) and items.ndim == 1, "its pairs are misshapen")
        require(starts.dtype == np.int64 and items.dtype == np.int32, "its pairs have the wrong type")
        is_ordered = starts[0] == 0 and starts[-1] == len(items) and (starts[:-1] <= starts[1:]).all()
        require(is_ordered, "its pairs are out of order")
        require(((items >= 0) & (items < n_items)).all(), "its pairs name items that it lacks")
        return cls([str(name) for name in ids], starts, items)


def top_unseen(
    mixtures: np.ndarray, components: np.ndarray, seen: Sequence[np.ndarray], top: int
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each mixture, the `top` columns not in its `seen` by P(w|d) = Σ_z P(z|d) P(w|z), and those probabilities."""
    step = max(1, _BLOCK // components.shape[1])
    for start in range(0, len(mixtures), step):
        for scores, had in zip(mixtures[start : start + step] @ components, seen[start : start + step], strict=True):
            scores[had] = -np.inf
            best = largest(scores, top)
            best = best[scores[best] > -np.inf]
            yield best, scores[best]
