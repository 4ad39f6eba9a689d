"""Folders: either a document in each file, or a data set in one or more files."""

import io
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from operator import attrgetter
from pathlib import Path
from typing import Any

import polars as pl

from plsakit.corpus.frames import strings
from plsakit.corpus.readers import stream
from plsakit.corpus.readers.columns import bare, listing
from plsakit.corpus.readers.formats import SUFFIXES, check_text, find_format, read_file
from plsakit.corpus.readers.options import COUNT_FORMATS, Findings, ReadOptions
from plsakit.corpus.readers.stream import File, NotText, content_suffix, with_newlines
from plsakit.errors import InputError

_SAMPLE_FILES = 25
_SHORT_FILE = 100_000
_CONTROLS = bytes([*range(9), *range(14, 26)])
# What stands beside a data set without being its documents.
_COMPANION = re.compile(
    r"readme|licen[cs]e|qrel|quer(y|ies)|\.qry$|\.rel$|(^|[/._-])(topics|vocab|vocabulary|words|terms|stopwords)\b"
    r"|(^|/)_success$|\.index$",
    re.IGNORECASE,
)


def read_folder(folder: Path, options: ReadOptions, found: Findings) -> Iterator[Any]:
    names = list(_walk(folder))
    if not names:
        raise InputError(f"{folder} holds no files")
    sample = [_format_of(folder / name, options) for name in _main(names[:: max(1, len(names) // _SAMPLE_FILES)])]
    tables = sum(name not in ("lines", None) for name in sample)
    if options.format is None and (not tables or tables < sample.count("lines")):
        yield from _documents(folder, names, options, found)
        return
    formats = {folder / name: options.format or _format_of(folder / name, options) for name in _main(names)}
    chosen = [path for path, name in formats.items() if options.format or name not in ("lines", None)]
    chosen = [path for path in chosen if formats[path] not in COUNT_FORMATS] or chosen  # text says more than counts
    found.guesses["files"] = listing((path.name for path in chosen), most=3)
    yield from read_shards(chosen, options, found)
    used = set(found.paths)
    _note_unread([name for name in names if folder / name not in used], found)


def read_shards(paths: Sequence[Path], options: ReadOptions, found: Findings) -> Iterator[Any]:
    """Files of one data set, one after another."""
    # Standard input may be redirected from a file, which /dev/stdin then stands for.
    found.paths.extend(Path("/dev/stdin") if path == stream.STANDARD_INPUT else path for path in paths)
    first: tuple[Path, dict[str, str]] | None = None
    for path in paths:
        for part in read_file(File(path, options.encoding, found), options):
            if not part.shape[0]:
                continue
            columns = {bare(name): name for name in part.columns} if isinstance(part, pl.DataFrame) else {}
            first = first or (path, columns)
            if path != first[0]:
                shared = len(columns.keys() & first[1].keys())
                if bool(columns) != bool(first[1]) or (columns and shared * 2 <= min(len(columns), len(first[1]))):
                    raise InputError(
                        f"{first[0]} and {path} have different columns, so they are not one data set;"
                        " give the file that you want"
                    )
                if columns and len(columns) == part.width:
                    part = part.rename({name: first[1].get(key, name) for key, name in columns.items()})
            yield part


def _walk(folder: Path, prefix: str = "") -> Iterator[str]:
    """The relative name of every file that is not hidden, in an order that is the same on every system."""
    try:
        entries = sorted(os.scandir(folder / prefix), key=attrgetter("name"))
    except OSError as error:
        raise InputError(f"cannot read {folder / prefix}: {error.strerror}") from None
    for entry in entries:
        if entry.name.startswith((".", "~$", "__MACOSX")):
            continue
        if entry.is_file():
            yield prefix + entry.name
        elif entry.is_dir(follow_symlinks=False):
            yield from _walk(folder, f"{prefix}{entry.name}/")


def _main(names: list[str]) -> list[str]:
    return [name for name in names if not _COMPANION.search(name)] or names


def _format_of(path: Path, options: ReadOptions) -> str | None:
    with suppress(NotText):
        return SUFFIXES.get(content_suffix(path.name)) or find_format(File(path, options.encoding), options)
    return None


def _documents(folder: Path, names: list[str], options: ReadOptions, found: Findings) -> Iterator[pl.DataFrame]:
    found.id, found.text = "file", ("text",)
    nested, unread = any("/" in name for name in names), []
    texts: dict[str, str] = {}
    size = 0
    found.guesses |= {} if options.encoding else {"encoding": "utf-8"}
    for position, name in enumerate(names, 1):
        if content_suffix(name) not in SUFFIXES:
            with suppress(NotText):
                texts[name] = _text(path := folder / name, options, found)
                size += len(texts[name])
                found.paths.append(path)
        if name not in texts:
            unread.append(name)
            _note_unread(unread, found)
        if size > stream.BLOCK_BYTES or position == len(names):
            files = strings([*texts])
            folders = {"folder": files.str.extract("(?s)^(.*)/")} if nested else {}
            yield pl.DataFrame({"file": files, **folders, "text": strings([*texts.values()])})
            texts, size = {}, 0
    if len(unread) == len(names):
        raise InputError(f"{found.name} holds no text files, only {listing(unread, most=3)}; convert them to text")


def _text(path: Path, options: ReadOptions, found: Findings) -> str:
    """Most files are short and plain, and opening those as a `File` would cost several times their reading."""
    with suppress(OSError, UnicodeError), io.FileIO(path) as file:
        data = file.read(_SHORT_FILE)
        is_whole = len(data) < _SHORT_FILE and not file.read(1)
        if is_whole and not options.encoding and data[:1] not in b"%{" and data.translate(None, _CONTROLS) == data:
            return with_newlines(data).decode().removeprefix("\ufeff")
    return check_text(File(path, options.encoding, found).text(), path.name)


def _note_unread(names: list[str], found: Findings) -> None:
    if names:
        found.notes["unread"] = f"files that are not documents, left out: {listing(names, most=5)}"
