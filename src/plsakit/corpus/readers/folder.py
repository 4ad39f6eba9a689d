"""Folders: either a document in each file, or a data set in one or more files."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import polars as pl

from plsakit.corpus.frames import series_of
from plsakit.corpus.readers import stream
from plsakit.corpus.readers.columns import bare, listing
from plsakit.corpus.readers.formats import SUFFIXES, check_text, find_format, read_file
from plsakit.corpus.readers.options import COUNT_FORMATS, Findings, ReadOptions
from plsakit.corpus.readers.stream import File, NotText, content_suffix
from plsakit.errors import InputError

_SAMPLE_FILES = 15
# What stands beside a data set without being its documents.
_COMPANION = re.compile(
    r"readme|licen[cs]e|qrel|quer(y|ies)|\.qry$|\.rel$|(^|[/._-])(topics|vocab|vocabulary|words|terms|stopwords)\b"
    r"|(^|/)_success$|\.index$",
    re.IGNORECASE,
)


def read_folder(folder: Path, options: ReadOptions, found: Findings) -> Iterator[Any]:
    paths = list(_walk(folder))
    if not paths:
        raise InputError(f"{folder} holds no files")
    names = [path.relative_to(folder).as_posix() for path in paths]
    main = [path for path, name in zip(paths, names, strict=True) if not _COMPANION.search(name)] or paths
    sample = [_format_of(path, options) for path in main[:: max(1, len(main) // _SAMPLE_FILES)]]
    tables = sum(name not in ("lines", None) for name in sample)
    if options.format is None and (not tables or tables < sample.count("lines")):
        yield from _documents(paths, names, options, found)
        return
    formats = {path: options.format or _format_of(path, options) for path in main}
    chosen = [path for path, name in formats.items() if options.format or name not in ("lines", None)]
    chosen = [path for path in chosen if formats[path] not in COUNT_FORMATS] or chosen  # text says more than counts
    found.guesses["files"] = listing((path.name for path in chosen), most=3)
    yield from read_shards(chosen, options, found)
    used = set(found.paths)
    _note_unread([name for path, name in zip(paths, names, strict=True) if path not in used], found)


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


def _walk(folder: Path) -> Iterator[Path]:
    """Every file that is not hidden, in an order that is the same on every system."""

    def refuse(error: OSError) -> None:
        raise InputError(f"cannot read {error.filename}: {error.strerror}")

    for parent, folders, files in os.walk(folder, onerror=refuse):
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        visible = (Path(parent, name) for name in sorted(files) if not name.startswith((".", "~$")))
        yield from filter(Path.is_file, visible)


def _format_of(path: Path, options: ReadOptions) -> str | None:
    with suppress(NotText):
        return SUFFIXES.get(content_suffix(path.name)) or find_format(File(path, options.encoding), options)
    return None


def _documents(paths: list[Path], names: list[str], options: ReadOptions, found: Findings) -> Iterator[pl.DataFrame]:
    found.id, found.text = "file", ("text",)
    nested, unread = any("/" in name for name in names), []
    texts: dict[str, str] = {}
    size = 0
    for position, (path, name) in enumerate(zip(paths, names, strict=True), 1):
        if content_suffix(path.name) not in SUFFIXES:
            with suppress(NotText):
                texts[name] = check_text(File(path, options.encoding, found).text(), name)
                size += len(texts[name])
                found.paths.append(path)
        if name not in texts:
            unread.append(name)
            _note_unread(unread, found)
        if size > stream.BLOCK_BYTES or position == len(paths):
            files = series_of(list(texts)).cast(pl.String)
            folders = {"folder": files.str.extract("(?s)^(.*)/")} if nested else {}
            yield pl.DataFrame({"file": files, **folders, "text": series_of(list(texts.values()))})
            texts, size = {}, 0
    if len(unread) == len(paths):
        raise InputError(f"{found.name} holds no text files, only {listing(unread, most=3)}; convert them to text")


def _note_unread(names: list[str], found: Findings) -> None:
    if names:
        shown = listing(names[:5]) + (f" and {len(names) - 5:,} more" if len(names) > 5 else "")
        found.notes["unread"] = f"files that are not documents, left out: {shown}"
