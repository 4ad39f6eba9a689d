"""Lists of lists as two arrays, and the checks that make a saved index's arrays safe to hand to kernels."""

from collections.abc import Collection, Mapping, Sequence
from itertools import accumulate, chain
from typing import NamedTuple, Self

import numpy as np

from plsakit.storage import require

_LARGEST = np.float32(1e20).view(np.uint32)


class Ragged(NamedTuple):
    """List i is `values[starts[i] : starts[i + 1]]`."""

    starts: np.ndarray  # int64
    values: np.ndarray

    @classmethod
    def of(cls, lists: Sequence[Collection[int]]) -> Self:
        starts = np.array([0, *accumulate(map(len, lists))], np.int64)
        return cls(starts, np.fromiter(chain.from_iterable(lists), np.int32, starts[-1]))

    def row(self, number: int) -> np.ndarray:
        return self.values[self.starts[number] : self.starts[number + 1]]

    def joined(self, other: "Ragged") -> "Ragged":
        starts = np.concatenate([self.starts, other.starts[1:] + self.starts[-1]])
        return Ragged(starts, np.concatenate([self.values, other.values]))

    def where(self, keep: np.ndarray) -> "Ragged":
        """The lists that `keep` marks."""
        lengths = np.diff(self.starts)
        return Ragged(np.append(0, lengths[keep].cumsum()), self.values[np.repeat(keep, lengths)])


class Saved:
    """A loaded file's arrays, each given out only if it has the type, the shape and the range asked for."""

    def __init__(self, arrays: Mapping[str, np.ndarray]) -> None:
        self.arrays = arrays

    def shaped(self, name: str, dtype: type, *shape: int | None) -> np.ndarray:
        """None in `shape` stands for any length."""
        array = self.arrays[name]
        fits = array.ndim == len(shape) and all(n in (None, m) for n, m in zip(shape, array.shape, strict=True))
        require(fits and array.dtype == dtype, f"{name} has the wrong shape or type")
        return array

    def weights(self, name: str, *shape: int | None) -> np.ndarray:
        """Floats from 0 up. Read as whole numbers, negative ones, infinity and NaN are all too large."""
        array = self.shaped(name, np.float32, *shape)
        require(array.view(np.uint32).max(initial=0) <= _LARGEST, f"{name} holds impossible values")
        return array

    def signed(self, name: str, *shape: int | None) -> np.ndarray:
        """Floats from -2 to 2."""
        array = self.shaped(name, np.float32, *shape)
        require(array.min(initial=0) >= -2 and array.max(initial=0) <= 2, f"{name} holds impossible values")
        return array

    def lists(self, name: str, n_lists: int, dtype: type = np.int32, below: int | None = None) -> Ragged:
        starts, values = (
            self.shaped(f"{name}/starts", np.int64, n_lists + 1),
            self.shaped(f"{name}/values", dtype, None),
        )
        ordered = starts[0] == 0 and starts[-1] == len(values) and (starts[1:] >= starts[:-1]).all()
        require(ordered, f"the lists of {name} overlap")
        if below is not None and len(values):
            require(values.view(np.uint32).max() < below, f"{name} holds numbers out of range")
        return Ragged(starts, values)
