"""The dense tables that kernels work on: float32, aligned to cache lines, a multiple of eight columns wide."""

import numpy as np

LANES = 8
_CACHE_LINE = 64
_HUGE_PAGE = 2 << 20


def padded(n_columns: int) -> int:
    """The width of a table that holds `n_columns`."""
    return -(-n_columns // LANES) * LANES


def zeros(n_rows: int, n_columns: int, gathered: bool = False) -> np.ndarray:
    """A table of zeros with room for `n_columns`.

    A large one that will be `gathered`, which is read at random, lies on whole huge pages where NumPy asks for them.
    """
    size = 4 * n_rows * padded(n_columns)
    unit = _HUGE_PAGE if gathered and size > _HUGE_PAGE // 2 else _CACHE_LINE
    buffer = np.zeros(size + -size % unit + unit, np.uint8)
    start = -buffer.ctypes.data % unit
    return buffer[start : start + size].view(np.float32).reshape(n_rows, padded(n_columns))


def as_table(values: np.ndarray) -> np.ndarray:
    """A copy of a matrix as a table, with zeros in the spare columns."""
    table = zeros(*values.shape)
    table[:, : values.shape[1]] = values
    return table


def as_row(values: float | np.ndarray, n_columns: int) -> np.ndarray:
    """One value for each column, or the same for all, as a row of a table."""
    row = np.zeros(padded(n_columns), np.float32)
    row[:n_columns] = values
    return row
