"""Checkpoints: going on with an interrupted fit, to the same result.

A schedule is a deterministic function of what the equations return. So a checkpoint holds the equations' arrays, the
blocks' tables and a journal of those returns. To resume, the schedule is run from its beginning and answered from the
journal; where that ends, the arrays are put back and the equations take over.
"""

import time
import zlib
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import partial
from numbers import Integral, Real
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from plsakit import __version__, storage
from plsakit.backends.blocks import Backend, Block, Tally, aligned, map_documents
from plsakit.backends.rows import Rows
from plsakit.errors import InputError
from plsakit.inference.loop import Check
from plsakit.storage import Arrays, PathLike, require

_KIND, _FILES = "checkpoint", "run-*.checkpoint"
_INTERVAL, _WORK_PER_SAVE = 60.0, 10
_MISSHAPEN = "its tables do not have this fit's shapes"


class Snapshot(NamedTuple):
    journal: list[Any]  # each call's name and result
    numbers: dict[str, Any]
    arrays: Arrays


class Checkpoint:
    """A folder in which a fit saves its progress, and from which the same fit goes on.

    It is saved `every` so many seconds: by default each minute, or less often if that would take a tenth of the time.
    Its files are removed when the fit has finished, or, inside a `with` block, when that ends without an error.
    """

    def __init__(self, folder: PathLike | None, every: float | None = None) -> None:
        self.folder, self.every = None if folder is None else Path(folder).expanduser(), every
        self._held: dict[int, Snapshot] = {}  # with no folder, snapshots outlive a worker but not this process
        self._identity: dict[str, Any] = {}
        self._owns_folder = False
        self._depth, self._saved_at, self._cost = 0, time.monotonic(), 0.0

    def __enter__(self) -> Self:
        if self.folder:
            if not self.folder.parent.is_dir() or self.folder.is_file():
                raise InputError(f"cannot keep checkpoints in {self.folder}; name a new folder in one that exists")
            self._owns_folder |= not self.folder.exists() or any(self.folder.glob(_FILES))
            self.folder.mkdir(exist_ok=True)
            storage.check_output(self._path(0))
        self._depth += 1
        return self

    def __exit__(self, error: object, *_: object) -> None:
        self._depth -= 1
        if self.folder and not self._depth:
            if error is None:
                for path in [*self.folder.glob(_FILES), *self.folder.glob(f".{_FILES}.*.plsakit-part")]:
                    path.unlink(missing_ok=True)
            if self._owns_folder:
                with suppress(OSError):  # it holds checkpoints, or files that are not ours
                    self.folder.rmdir()

    def fingerprint(self, backend: Backend) -> int:
        """A checksum of the counts, which does not depend on where they are or how they are cut into blocks."""
        return zlib.crc32(map_documents(backend, partial(_sign, backend.n_words)).data) if self.folder else 0

    def claim(self, fit: Mapping[str, str], seed: int) -> int:
        """Refuse a checkpoint of another `fit`. Returns the seed to go on with, since `random_state` may be None."""
        fit = {"version of plsakit": __version__, **fit}  # another may follow another schedule
        for path in sorted(self.folder.glob(_FILES) if self.folder else ()):
            meta, _ = storage.load(path, _KIND, verify=False)
            with storage.interpreting(path):
                seed, other = int(meta["seed"]), [name for name in fit if meta["fit"].get(name) != fit[name]]
                require(0 <= seed < 2**32, "its seed is out of range")
            if other:
                raise InputError(
                    f"{self.folder} holds an unfinished fit that differs from this one in its {other[0]}; "
                    "repeat that fit as it was, or delete the folder, or name another"
                )
        self._identity = {"fit": fit, "seed": seed}
        return seed

    @property
    def is_due(self) -> bool:
        interval = max(_INTERVAL, _WORK_PER_SAVE * self._cost) if self.every is None else self.every
        return time.monotonic() - self._saved_at >= interval

    def load(self, run: int) -> Snapshot | None:
        if not self.folder:
            return self._held.get(run)
        if not self._path(run).exists():
            return None
        meta, arrays = storage.load(self._path(run), _KIND)
        with self.interpreting(run):
            return Snapshot([(name, _result(name, value)) for name, value in meta["journal"]], meta["numbers"], arrays)

    def interpreting(self, run: int) -> AbstractContextManager[None]:
        return storage.interpreting(self._path(run)) if self.folder else nullcontext()

    def save(self, run: int, journal: list[Any], equations: Any, backend: Backend) -> None:
        started, state = time.monotonic(), _state(equations)
        arrays = {name: np.array(value) for name, value in state.items() if isinstance(value, np.ndarray | np.generic)}
        numbers = {name: value for name, value in state.items() if name not in arrays}
        tables = {name: backend.gather(name) for name in _table_forms(backend)}
        arrays = storage.nest("equations", arrays) | storage.nest("tables", tables)
        if self.folder:
            storage.save(self._path(run), _KIND, self._identity | {"journal": journal, "numbers": numbers}, arrays)
        else:
            self._held[run] = Snapshot(list(journal), numbers, arrays)
        self._saved_at = time.monotonic()
        self._cost = self._saved_at - started

    def _path(self, run: int) -> Path:
        assert self.folder is not None
        return self.folder / _FILES.replace("*", str(run))


class Journalled:
    """Stands in for the equations of one run, noting what they return, or answering from an earlier note."""

    def __init__(self, equations: Any, backend: Backend, checkpoint: Checkpoint, run: int) -> None:
        self._equations, self._backend, self._checkpoint, self._run = equations, backend, checkpoint, run
        self._earlier = checkpoint.load(run)
        self._journal: list[Any] = []

    def __getattr__(self, name: str) -> Any:
        return lambda *arguments: self._call(name, arguments)

    def _call(self, name: str, arguments: tuple[Any, ...]) -> Any:
        method = getattr(self._equations, name)
        if self._earlier and len(self._journal) < len(self._earlier.journal):
            noted, result = self._earlier.journal[len(self._journal)]
            with self._checkpoint.interpreting(self._run):
                require(noted == name, "it does not follow this fit's schedule")
            if name in ("hold_out", "keep"):  # the tokens are drawn again, and room is made for the kept state
                method(*arguments)
        else:
            if self._earlier:
                self._restore()
            elif name == "iterate" and self._checkpoint.is_due:
                self._save()
            result = method(*arguments)
        self._journal.append((name, result))
        return result

    def finish(self) -> None:
        """Leave the equations in the run's final state, and keep that, so that the run is never repeated."""
        if self._earlier:
            self._restore()
        elif self._checkpoint.folder or self._checkpoint.is_due:
            self._save()

    def _save(self) -> None:
        self._checkpoint.save(self._run, self._journal, self._equations, self._backend)

    def _restore(self) -> None:
        assert self._earlier is not None
        (_, numbers, arrays), self._earlier = self._earlier, None
        # Kernels trust sizes, so the file may only replace what the equations have made by now, like with like.
        with self._checkpoint.interpreting(self._run):
            saved, tables = numbers | storage.unnest("equations", arrays), storage.unnest("tables", arrays)
            for name, present in _state(self._equations).items():
                value = _like(saved[name], np.shape(present), np.asarray(present).dtype)
                require(not isinstance(present, Integral) or value == present, _MISSHAPEN)
                if isinstance(value, np.ndarray):
                    value = aligned(value) if value.ndim else value[()]
                setattr(self._equations, name, value)
            for name, (row, dtype) in _table_forms(self._backend).items():
                self._backend.deal(name, _like(tables[name], (self._backend.n_documents, *row), dtype))


def _sign(n_words: int, rows: Rows, _: object) -> np.ndarray:
    """Each row's sum under fixed random weights. They are whole numbers, so that every product is exact."""
    return rows.matrix(n_words) @ np.random.RandomState(0).randint(1, 2**29, n_words).astype(np.float64)


def _result(name: str, value: Any) -> Any:
    """What a call returned, from its JSON."""
    if name == "check":
        return Check(*map(float, value))
    return float(value) if name == "iterate" else None


def _like(value: Any, shape: tuple[int, ...], dtype: np.dtype) -> Any:
    """`value`, if it is finite and of this shape and type. A lone number may have any precision."""
    array = np.asarray(value)
    require(array.shape == shape and (array.dtype == dtype if shape else array.dtype.kind == dtype.kind), _MISSHAPEN)
    require(np.isfinite([array.min(initial=0), array.max(initial=0)]).all(), "it holds numbers that are not finite")
    return value


def _state(equations: Any) -> dict[str, Any]:
    """The arrays and numbers of equations."""
    return {name: value for name, value in vars(equations).items() if isinstance(value, np.ndarray | Real)}


def _table_forms(backend: Backend) -> dict[str, tuple[tuple[int, ...], np.dtype]]:
    """The shape of a row, and the type, of each table that the blocks have."""
    return dict(backend.sweep(_name_tables)["forms"])


def _name_tables(block: Block, tally: Tally, _: object) -> None:
    tally.add("forms", [(name, (table.shape[1:], table.dtype)) for name, table in block.tables.items()])
