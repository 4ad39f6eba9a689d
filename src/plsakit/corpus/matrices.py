"""The check that makes a user's sparse matrix safe to index with."""

import copy
from typing import Any

import numpy as np
import scipy.sparse as sp

from plsakit.errors import InputError


def checked_csr(matrix: Any, name: str = "the sparse matrix") -> sp.csr_array:
    """A dense or sparse matrix as CSR, which may share its arrays.

    One whose arrays disagree is refused before compiled code, SciPy's included, indexes with them.
    """
    if not sp.issparse(matrix):
        return sp.csr_array(matrix.astype(np.float32) if matrix.dtype == np.float16 else matrix)  # SciPy lacks float16
    try:
        if matrix.format == "coo":  # building it checks it, and repeated entries must not add up in a narrow type
            values = matrix.data.astype(np.promote_types(matrix.dtype, np.float32), copy=False)
            return sp.csr_array((values, matrix.coords), shape=matrix.shape)
        _check_structure(matrix)
        rows = sp.csr_array(matrix)
        if matrix.format != "csr":
            _check_structure(rows)
    except ValueError as error:
        raise InputError(f"{name} is malformed: {error}") from None
    return rows


def _check_structure(matrix: Any) -> None:
    if matrix.format in ("csr", "csc", "bsr"):
        copy.copy(matrix).check_format(full_check=True)
        if (np.diff(matrix.indptr) < 0).any():  # SciPy skips this when the last offset is 0
            raise ValueError("indptr decreases")
    elif matrix.format == "dia":
        sp.dia_array((matrix.data, matrix.offsets), shape=matrix.shape)
    elif matrix.format == "lil":
        lengths = [len(row) for row in matrix.rows]
        if len(lengths) != matrix.shape[0] or lengths != [len(row) for row in matrix.data]:
            raise ValueError("its rows and data differ in length")
