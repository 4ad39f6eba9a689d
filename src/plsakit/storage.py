"""The one file format, arrays plus JSON, and the one way in which any file is written.

docs/file-format.md gives the layout. Nothing here knows what the arrays mean.
"""

import glob
import json
import math
import mmap
import os
import secrets
import shutil
import struct
import sys
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from plsakit.errors import InputError

PathLike = str | os.PathLike[str]
Arrays = dict[str, np.ndarray]

VERSION = 1
_MAGIC = b"\x89PLSAKIT"
_PRELUDE = struct.Struct("<8sIIQQ")  # magic, version, the header's CRC-32, the header's length, the file's length
_ALIGNMENT = 64
_DTYPES = {np.dtype(code).newbyteorder("<").str for code in "?bhiqBHIQefd"}


def check_output(path: PathLike, inputs: Iterable[PathLike] = ()) -> Path:
    """The file that writing to `path` would replace. Call it before long work, so that a bad path fails at once."""
    given = Path(path).expanduser()
    if given.exists():
        if not given.is_file():
            raise InputError(f"{path} is a {'folder' if given.is_dir() else 'device'}; give a file name for the output")
        if any(given.samefile(source) for source in (Path(name).expanduser() for name in inputs) if source.exists()):
            raise InputError(f"{path} is an input and would be overwritten; choose another name for the output")
    target = given.resolve()
    if not target.parent.is_dir():
        raise InputError(f"cannot write {path}: there is no folder {given.parent}")
    if not os.access(target.parent, os.W_OK) or (target.exists() and not os.access(target, os.W_OK)):
        raise InputError(f"cannot write {path}: permission denied")
    return target


@contextmanager
def atomic_write(path: PathLike, inputs: Iterable[PathLike] = ()) -> Iterator[Path]:
    """Yield an empty scratch file to write, which replaces `path` only if the block ends without an error.

    Refuses to replace any of `inputs`. A scratch file left by a killed run is cleared by the next write to `path`.
    """
    target = check_output(path, inputs)
    prefix = f".{target.name[:50]}."  # shortened, to stay within the limit on a name's length
    for leftover in target.parent.glob(glob.escape(prefix) + "*.plsakit-part"):
        with suppress(OSError), _claimed(leftover):
            leftover.unlink()
    scratch = target.with_name(f"{prefix}{secrets.token_hex(6)}.plsakit-part")
    try:
        scratch.touch(exist_ok=False)
        if target.exists():
            shutil.copymode(target, scratch)
        with _claimed(scratch):
            yield scratch
            _flush(scratch, os.O_RDWR)
            scratch.replace(target)
        with suppress(OSError):  # not every system can flush a folder
            _flush(target.parent, os.O_RDONLY)
    except OSError as error:
        if error.errno is None or error.filename not in (None, str(scratch)):
            raise
        raise OSError(error.errno, error.strerror, os.fspath(path)) from error
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def _claimed(scratch: Path) -> Iterator[None]:
    """Hold a scratch file against other writers, or raise BlockingIOError if a living one holds it."""
    if sys.platform == "win32":  # Windows itself refuses to delete a file that is being written
        yield
        return
    import fcntl

    with scratch.open("rb+") as handle:
        try:
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise
        except OSError:  # some network file systems have no locks
            pass
        yield


def _flush(path: Path, flags: int) -> None:
    descriptor = os.open(path, flags)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def save(
    path: PathLike,
    kind: str,
    meta: Mapping[str, Any],
    arrays: Mapping[str, np.ndarray],
    inputs: Iterable[PathLike] = (),
) -> None:
    """Write JSON and numeric arrays as a file of one `kind` ("model", "index"). Equal contents give equal bytes."""
    entries, blocks, offset = {}, [], 0
    for name in sorted(arrays):
        array = np.asarray(arrays[name], dtype=arrays[name].dtype.newbyteorder("<"), order="C")
        if array.dtype.str not in _DTYPES:
            raise TypeError(f"array {name} holds {array.dtype}, and only numbers can be stored")
        block = array.reshape(-1).view(np.uint8).data
        entries[name] = {"dtype": array.dtype.str, "shape": array.shape, "offset": offset, "crc32": zlib.crc32(block)}
        blocks.append(block)
        offset += array.nbytes + -array.nbytes % _ALIGNMENT
    content = {"kind": kind, "meta": meta, "arrays": entries}
    header = json.dumps(content, sort_keys=True, separators=(",", ":"), default=_plain).encode("ascii")
    header += b" " * (-(_PRELUDE.size + len(header)) % _ALIGNMENT)
    length = _PRELUDE.size + len(header) + offset
    with atomic_write(path, inputs) as scratch, scratch.open("wb") as file:
        file.write(_PRELUDE.pack(_MAGIC, VERSION, zlib.crc32(header), len(header), length) + header)
        for block in blocks:
            file.write(block)
            file.write(bytes(-len(block) % _ALIGNMENT))


def _plain(value: object) -> object:
    if isinstance(value, np.generic):
        return value.item()
    raise TypeError(f"a {type(value).__name__} cannot be stored as JSON")


def is_saved(path: PathLike) -> bool:
    """Whether a file begins as those of `save` do."""
    with Path(path).expanduser().open("rb") as file:
        return file.read(len(_MAGIC)) == _MAGIC


def load(path: PathLike, kind: str, *, verify: bool = True) -> tuple[dict[str, Any], Arrays]:
    """The JSON and the arrays of a saved file. The arrays are read-only views of the file, mapped into memory.

    `verify=False` skips the arrays' checksums, so that only the pages in use are ever read. Either way, what the
    values mean is for the caller to check, inside `interpreting`.
    """
    data, header = _open(path, kind)
    with interpreting(path):
        content = json.loads(header)
        if content["kind"] != kind:
            raise _Refusal(f"{path} is a saved {content['kind']!s:.20}; give a saved {kind}")
        body = np.frombuffer(data, np.uint8, offset=_PRELUDE.size + len(header))
        return {**content["meta"]}, {name: _view(body, entry, verify) for name, entry in content["arrays"].items()}


def _open(path: PathLike, kind: str) -> tuple[mmap.mmap, bytes]:
    given = Path(path).expanduser()
    if not given.is_file():
        raise InputError(f"{path} {'is not a file' if given.exists() else 'does not exist'}; give a saved {kind}")
    with given.open("rb") as file:
        prelude, size = file.read(_PRELUDE.size), os.fstat(file.fileno()).st_size
        if not _MAGIC.startswith(prelude[: len(_MAGIC)]):
            raise InputError(f"{path} is not a plsakit {kind} file")
        if len(prelude) < _PRELUDE.size:
            raise InputError(f"{path} is truncated, with only {size} bytes; copy or make it again")
        _, version, checksum, header_length, length = _PRELUDE.unpack(prelude)
        if version != VERSION:
            raise InputError(f"{path} has format version {version}, and this plsakit reads {VERSION}; upgrade plsakit")
        if size < length:
            raise InputError(f"{path} is truncated, with {size:,} of its {length:,} bytes; copy or make it again")
        data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    with interpreting(path):
        header = data[_PRELUDE.size : _PRELUDE.size + min(header_length, size)]
        require(size == length and zlib.crc32(header) == checksum, "its header fails the checksum")
    return data, header


def _view(body: np.ndarray, entry: dict[str, Any], verify: bool) -> np.ndarray:
    dtype, shape, start = entry["dtype"], entry["shape"], entry["offset"]
    require(dtype in _DTYPES, "an array has an unknown type")
    require(len(shape) <= 8 and all(type(n) is int and n >= 0 for n in [start, *shape]), "an array has a bad shape")
    stop = start + math.prod(shape) * np.dtype(dtype).itemsize
    require(start % _ALIGNMENT == 0 and stop <= len(body), "an array lies outside the file")
    require(not verify or zlib.crc32(body[start:stop].data) == entry["crc32"], "an array fails its checksum")
    return body[start:stop].view(dtype).reshape(shape)


class _Refusal(InputError):
    """An error that already names its file."""


def require(condition: object, cause: str) -> None:
    """Check one fact about what was loaded. Inside `interpreting`, a failure names the file and the `cause`."""
    if not condition:
        raise InputError(cause)


@contextmanager
def interpreting(path: PathLike) -> Iterator[None]:
    """Wrap the code that turns a loaded file into objects, so that missing or misshapen parts give one clear error."""
    try:
        yield
    except _Refusal:
        raise
    except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError) as error:
        cause = " ".join((f"it lacks {error}" if isinstance(error, KeyError) else str(error)).split())
        raise _Refusal(f"{path} is damaged ({cause:.120}); copy or make it again") from error


def nest(prefix: str, arrays: Mapping[str, np.ndarray]) -> Arrays:
    """One part's arrays, named so that they can share a file with others."""
    return {f"{prefix}/{name}": array for name, array in arrays.items()}


def unnest(prefix: str, arrays: Mapping[str, np.ndarray]) -> Arrays:
    """The arrays that `nest` put under `prefix`."""
    return {name[len(prefix) + 1 :]: array for name, array in arrays.items() if name.startswith(f"{prefix}/")}
