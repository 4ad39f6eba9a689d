"""A file's content, unpacked and decoded, a block at a time."""

import bz2
import codecs
import functools
import gzip
import lzma
import operator
import os
import shutil
import sys
import tempfile
import weakref
import zipfile
import zlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any, TypeVar

import numpy as np

from plsakit.corpus.readers import limits
from plsakit.corpus.readers.options import Findings
from plsakit.errors import InputError

Item = TypeVar("Item")

BLOCK_BYTES = 4 * limits.MB
STANDARD_INPUT = Path("-")

_CACHED_BYTES = 1 << 18  # a slice that stays in the processor's cache between passes
_PACKED_SUFFIXES = (".gz", ".bz2", ".xz", ".zip")
_UNPACKERS: dict[tuple[bytes, ...], Any] = {
    (b"\x1f\x8b",): gzip.open,
    tuple(b"BZh%d1AY&SY" % level for level in range(1, 10)): bz2.open,
    (b"\xfd7zXZ\0",): lzma.open,
}
_UNPACKING_ERRORS = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, RuntimeError, UnicodeError)
_WORKBOOK_PART, _MATRIX_PART = "xl/workbook.xml", "format.npy"
# The encodings that programs still save in. Offered every historical code page, chardet misreads short files.
_ENCODINGS = (
    *(f"cp{page}" for page in (874, 932, 949, *range(1250, 1259))),
    *("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"),
    *("mac-roman", "iso-8859-2", "koi8-r", "gb18030", "big5", "euc-jp"),
)


class NotText(InputError):
    """A file holds something other than text."""


class File:
    """An input file, or standard input. Its content can be read any number of times."""

    def __init__(self, path: Path, encoding: str | None = None, found: Findings | None = None) -> None:
        self.path, self.encoding, self.found = path, encoding, found or Findings()
        self.name = "standard input" if path == STANDARD_INPUT else str(path)
        self.binary_format: str | None = None
        self._spool: IO[bytes] | None = None
        self._inner_name = path.name
        try:
            if path == STANDARD_INPUT:
                self._keep(sys.stdin.buffer)
            elif path.is_fifo():
                with path.open("rb") as pipe:
                    self._keep(pipe)
            with self.open() as raw:
                self._magic, self.size = raw.read(10), raw.seek(0, os.SEEK_END)
        except OSError as error:
            raise InputError(f"cannot read {self.name}: {error.strerror or error}") from None
        if self._magic.startswith(b"PAR1\x15"):
            self.binary_format = "parquet"
        elif self._magic.startswith(b"PK\x03\x04"):
            self._look_in_archive()
        elif self._magic.startswith(b"\xd0\xcf\x11\xe0") and self.suffix in (".xls", ".xlsx"):
            self.binary_format = "xlsx"

    @property
    def suffix(self) -> str:
        return content_suffix(self._inner_name)

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """The bytes as stored."""
        with self.path.open("rb") if self._spool is None else os.fdopen(os.dup(self._spool.fileno()), "rb") as raw:
            raw.seek(0)
            yield raw

    def head(self) -> str:
        """The start of the text, by which to tell its format."""
        return next(self._decoded(limits.MB // 8), b"").decode(errors="ignore")  # it may end within a character

    def text(self) -> str:
        return with_newlines(b"".join(self._decoded(BLOCK_BYTES))).decode()

    def blocks(self) -> Iterator[tuple[int, bytes]]:
        """The text as UTF-8 in runs of whole lines, each with the number of its first line."""
        return ahead(self._blocks())

    def _blocks(self) -> Iterator[tuple[int, bytes]]:
        line, rest = 1, b""
        for data in self._decoded(BLOCK_BYTES):
            # A final "\r" may be half of "\r\n", so it ends no block.
            end = data.rfind(b"\n") + 1 or data.rfind(b"\r", 0, -1) + 1
            if end:
                block, rest = rest + memoryview(data)[:end], data[end:]
                yield line, block
                line += newlines(block) or block.count(b"\r")
            else:
                rest += data
                limits.check_row(self.name, line, len(rest))
        if rest:
            yield line, rest

    def _keep(self, pipe: IO[bytes]) -> None:
        """A pipe can be read only once, so it is copied to a nameless file."""
        self._spool = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._spool.close)
        shutil.copyfileobj(pipe, self._spool)
        self._spool.flush()

    def _look_in_archive(self) -> None:
        with self._unpacking(), self.open() as raw, zipfile.ZipFile(raw) as archive:
            members = [member for member in archive.infolist() if not member.is_dir()]
        limits.check_expansion(self.name, self.size, sum(member.file_size for member in members))
        names = [member.filename for member in members if not member.filename.startswith("__MACOSX/")]
        if _WORKBOOK_PART in names or _MATRIX_PART in names:
            self.binary_format = "xlsx" if _WORKBOOK_PART in names else "npz"
        elif len(names) == 1:
            self._inner_name = names[0]
        else:
            raise NotText(
                f"{self.name} is an archive of {len(names)} files, and neither a workbook nor a SciPy sparse matrix;"
                " unpack it, or save it as text"
            )

    @contextmanager
    def _unpacking(self) -> Iterator[None]:
        try:
            yield
        except _UNPACKING_ERRORS as error:
            raise InputError(f"{self.name} is damaged or cut short ({first_line(error)}); get a fresh copy") from None

    def _unpacked(self, size: int) -> Iterator[bytes]:
        with self._unpacking(), self.open() as raw, ExitStack() as stack:
            stream = raw
            for magic, unpacker in _UNPACKERS.items():
                if self._magic.startswith(magic):
                    stream = stack.enter_context(unpacker(raw))
            if self._magic.startswith(b"PK\x03\x04") and not self.binary_format:
                stream = stack.enter_context(zipfile.ZipFile(raw).open(self._inner_name))
            held, total = [], 0
            while data := stream.read(size):
                held.append(data)
                total += len(data)
                limits.check_expansion(self.name, raw.tell(), total)
                # What may yet prove to be a bomb is held back, so that refusing it costs no parsing.
                if total <= limits.EXPANSION * raw.tell():
                    yield from held
                    held.clear()
            yield from held

    def _decoded(self, size: int) -> Iterator[bytes]:
        """ASCII reads alike in most encodings, so the first block that holds anything else settles the encoding."""
        decoder = codecs.getincrementaldecoder(self.encoding)() if self.encoding else None
        if decoder is None:
            self.found.guesses.setdefault("encoding", "utf-8")
        encoding, done = self.encoding, 0
        chunks = self._unpacked(size)
        while True:
            data = next(chunks, b"")
            last = not data
            if decoder is None and not (data.isascii() and b"\0" not in data):
                data += next(chunks, b"")  # the evidence must not end halfway through its first character
                encoding = self._guess_encoding(data, complete=len(data) < size)
                decoder = codecs.getincrementaldecoder(encoding)()
            taken = len(data)
            if decoder:
                try:
                    text = decoder.decode(data, last)
                    data = data if encoding == "utf-8" else text.encode()
                except UnicodeError as error:
                    line = self._line_at(done + getattr(error, "start", 0))
                    raise InputError(
                        f"{self.name}, line {line}: the text is not valid {encoding}; name its encoding with"
                        " --encoding, or mend the line if the file mixes encodings"
                    ) from None
            if data:
                yield data if done else data.removeprefix(codecs.BOM_UTF8)
            if last:
                return
            done += taken

    def _line_at(self, position: int) -> int:
        line = 1
        for data in self._unpacked(BLOCK_BYTES):
            line, position = line + data.count(b"\n", 0, position), position - len(data)
            if position <= 0:
                break
        return line

    def _guess_encoding(self, data: bytes, complete: bool) -> str:
        text, _ = codecs.utf_8_decode(data, "replace", complete)
        broken = text.count("\ufffd") - data.count("\ufffd".encode()) if "\ufffd" in text else 0
        has_nuls = data.count(b"\0") * 200 > len(data) if b"\0" in data else False
        # A few bad bytes in what is otherwise UTF-8 are damage. chardet would pick a code page, and garble the rest.
        if not has_nuls and (not broken or len(text) - len(text.encode("ascii", "ignore")) >= 3 * broken):
            return "utf-8"
        import chardet

        name = chardet.detect(
            data, max_bytes=len(data), include_encodings=_ENCODINGS, compat_names=False, no_match_encoding=None
        )
        if name["encoding"] is None:
            raise NotText(f"{self.name} is binary, not text; save it as CSV, xlsx, Parquet, JSON or plain text")
        self.found.guesses["encoding"] = encoding = codecs.lookup(name["encoding"]).name
        return encoding


def read_text(path: str | os.PathLike[str], encoding: str | None = None) -> str:
    """A whole file's text, unpacked and decoded, with "\\n" ending its lines."""
    return File(Path(path).expanduser(), encoding).text()


def ahead(items: Iterator[Item]) -> Iterator[Item]:
    """Make each item on another core while the last is being used. None may be None."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = pool.submit(next, items, None)
            yield item


def places_of(data: bytes, *wanted: int) -> np.ndarray:
    """Where `data` has any of these bytes."""
    array, present = np.frombuffer(data, np.uint8), [byte for byte in wanted if byte in data]
    places = [np.empty(0, np.int64)]
    for start in range(0, len(array) if present else 0, _CACHED_BYTES):
        part = array[start : start + _CACHED_BYTES]
        places.append(np.flatnonzero(functools.reduce(operator.ior, (part == byte for byte in present))) + start)
    return np.concatenate(places)


def newlines(data: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))  # ten times as fast as bytes.count


def with_newlines(data: bytes) -> bytes:
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data


def content_suffix(name: str) -> str:
    """The suffix that tells a file's content: ".csv" for "Reviews.CSV.gz"."""
    stem, dot, suffix = name.lower().rpartition(".")
    return content_suffix(stem) if dot + suffix in _PACKED_SUFFIXES else dot and dot + suffix


def first_line(error: BaseException) -> str:
    """A library's complaint, short enough to quote in ours."""
    return " ".join(str(error).strip().partition("\n")[0].split())[:150] or type(error).__name__
