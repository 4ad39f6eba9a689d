"""Arrays that live in files and not in memory.

The files have no name, so the system reclaims them however the process ends. Bytes are always written before they are
mapped, so that a full disk gives an error and not a crash.
"""

import itertools
import mmap
import os
import pickle
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, Generic, TypeVar

import numpy as np

from plsakit.storage import PathLike

Item = TypeVar("Item")

_FIRST_SEGMENT = 16 << 20  # each is twice the last, since every mapping holds a file descriptor
_SLAB = 32 << 20


def scratch_folder(folder: PathLike | None) -> str:
    """The folder given, or TMPDIR, or else /var/tmp, since /tmp is often memory."""
    if folder is None and "TMPDIR" not in os.environ and os.access("/var/tmp", os.W_OK):
        return "/var/tmp"
    return tempfile.gettempdir() if folder is None else str(Path(folder).expanduser())


class _Mapping(mmap.mmap):
    """A scratch file's mapping, as opposed to one of the user's."""

    folder: str


class ScratchFile:
    """A nameless file that is closed with this object. Mappings of it outlive both."""

    def __init__(self, folder: PathLike | None) -> None:
        self.folder = scratch_folder(folder)
        with self._named():
            self.file: IO[bytes] = tempfile.TemporaryFile(dir=self.folder, buffering=0)  # noqa: SIM115
        weakref.finalize(self, self.file.close)
        self.size = 0

    def append(self, data: Any, at: int | None = None) -> None:
        """Write bytes or a C-contiguous array at the end, or from a later place."""
        rest = memoryview(data.reshape(-1).view(np.uint8).data if isinstance(data, np.ndarray) else data)
        with self._named():
            self.file.seek(self.size if at is None else at)
            while rest:
                rest = rest[self.file.write(rest) :]
        self.size = self.file.tell()

    def mapped(self, dtype: Any, size: int | None = None) -> np.ndarray:
        """The file as a flat array. With `size`, it is first lengthened to that many bytes."""
        if not (size or self.size):
            return np.empty(0, dtype)
        with self._named():
            if size:
                self.file.truncate(size)
            mapping = _Mapping(self.file.fileno(), 0)
        mapping.folder = self.folder
        return np.frombuffer(mapping, dtype)

    @contextmanager
    def _named(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            message = f"{error.strerror}, for scratch files; free some space, or set TMPDIR to another folder"
            raise OSError(error.errno, message, self.folder) from None


class Spool(Generic[Item]):
    """Objects that wait on disk, to be gone through any number of times."""

    def __init__(self, folder: PathLike | None) -> None:
        self._file, self._ends = ScratchFile(folder), [0]

    def append(self, item: Item) -> None:
        self._file.append(pickle.dumps(item, protocol=5))
        self._ends.append(self._file.size)

    def __iter__(self) -> Iterator[Item]:
        data = self._file.mapped(np.uint8)
        for start, stop in itertools.pairwise(self._ends):
            yield pickle.loads(data[start:stop].data)  # from a nameless file that only we have written
            release(data[start:stop])


def stack_on_disk(parts: Iterable[np.ndarray], folder: PathLike | None) -> np.ndarray:
    """`np.concatenate`, into a file. There must be at least one part."""
    file = ScratchFile(folder)
    for part in parts:
        file.append(np.ascontiguousarray(part))
        release(part)
    return file.mapped(part.dtype).reshape(-1, *part.shape[1:])


def slabs(array: np.ndarray) -> list[slice]:
    """Runs of rows, each small enough for temporary copies."""
    step = max(1, _SLAB // max(1, array[:1].nbytes))
    return [slice(start, start + step) for start in range(0, len(array), step)]


def stack_like(model: np.ndarray, parts: Iterable[np.ndarray]) -> np.ndarray:
    """Parts with `len(model)` rows in all, stacked in memory or, if `model` is on disk, beside it."""
    if mapping := _mapping(model):
        return stack_on_disk(parts, mapping.folder)
    stacked, start = None, 0
    for part in parts:
        if len(part) == len(model):
            return part
        stacked = np.empty((len(model), *part.shape[1:]), part.dtype) if stacked is None else stacked
        stacked[start : start + len(part)] = part
        start += len(part)
    assert stacked is not None
    return stacked


class Arena:
    """Room on disk for arrays that come and go. That of one which is no longer used is given to a later one."""

    def __init__(self, folder: PathLike | None) -> None:
        self._folder = folder
        self._file: ScratchFile | None = None
        self._segment = np.empty(0, np.uint8)
        self._free: dict[int, list[np.ndarray]] = {}

    def keep(self, array: np.ndarray) -> np.ndarray:
        """A copy of `array` on disk, or `array` itself if it is there already."""
        if not array.size or _mapping(array):
            return array
        free = self._free.setdefault(array.nbytes, [])
        if free:
            room = free.pop()
            room.view(array.dtype).reshape(array.shape)[...] = array
        else:
            room = self._write(np.ascontiguousarray(array))
        owner = np.frombuffer(room.data, array.dtype)  # every view of the result keeps this one alive
        weakref.finalize(owner, free.append, room)
        return owner.reshape(array.shape)

    def _write(self, array: np.ndarray) -> np.ndarray:
        start = -(-self._file.size // mmap.PAGESIZE) * mmap.PAGESIZE if self._file else 0
        if self._file is None or start + array.nbytes > len(self._segment):
            file = ScratchFile(self._folder)
            self._segment = file.mapped(np.uint8, max(_FIRST_SEGMENT, 2 * len(self._segment), array.nbytes))
            self._file, start = file, 0
        self._file.append(array, start)
        return self._segment[start : start + array.nbytes]


def _mapping(array: Any) -> _Mapping | None:
    while isinstance(array, np.ndarray | memoryview):
        array = array.base if isinstance(array, np.ndarray) else array.obj
    return array if isinstance(array, _Mapping) else None


def prefetch(array: np.ndarray) -> None:
    """Have the system start reading an array that is on disk."""
    _advise(array, "MADV_WILLNEED")


def release(array: np.ndarray) -> None:
    """Stop an array that is on disk from counting as this process's memory, until it is next used."""
    _advise(array, "MADV_DONTNEED")


def _advise(array: np.ndarray, advice: str) -> None:
    if array.size and array.flags.c_contiguous and hasattr(mmap, advice) and (mapping := _mapping(array)):
        start = array.ctypes.data - np.frombuffer(mapping, np.uint8).ctypes.data
        mapping.madvise(getattr(mmap, advice), start - start % mmap.PAGESIZE, array.nbytes + start % mmap.PAGESIZE)
