"""Telling a file's format, and handing it to that format's reader."""

import json
import re
from collections.abc import Iterator
from importlib import import_module
from typing import Any

from plsakit.corpus.readers.columns import TEXT_NAMES, bare
from plsakit.corpus.readers.dialect import find_dialect
from plsakit.corpus.readers.markup import SMART_START, TREC_START
from plsakit.corpus.readers.options import ReadOptions
from plsakit.corpus.readers.stream import File, NotText

# Named, not imported, so that only the format in use pays for its libraries.
_READERS = {
    "csv": ("delimited", "read_delimited"),
    "xlsx": ("workbook", "read_workbook"),
    "parquet": ("parquet", "read_parquet"),
    "json": ("records", "read_json"),
    "jsonl": ("records", "read_json_lines"),
    "lines": ("records", "read_lines"),
    "smart": ("markup", "read_smart"),
    "trec": ("markup", "read_trec"),
    "mm": ("counts", "read_coordinates"),
    "uci": ("counts", "read_coordinates"),
    "ldac": ("counts", "read_ldac"),
    "npz": ("counts", "read_npz"),
}
SUFFIXES = {
    **dict.fromkeys((".csv", ".tsv", ".tab", ".psv"), "csv"),
    **dict.fromkeys((".xlsx", ".xlsm", ".xls"), "xlsx"),
    **dict.fromkeys((".parquet", ".pq"), "parquet"),
    **dict.fromkeys((".jsonl", ".ndjson"), "jsonl"),
    **dict.fromkeys((".mm", ".mtx"), "mm"),
    ".json": "json",
    ".npz": "npz",
}
_UCI = re.compile(r"(\d+\s+){3}\d+[ \t]+\d+[ \t]+\d")
_LDAC = re.compile(r"(0\s*\n)*+\d+([ \t]+\d+:[\d.e+-]+)++([ \t]*(\n|\Z)|[ \t]+[\d:]*\Z)")
_OTHER_BINARY = re.compile(r"%PDF-|\{\\rtf|.{257}ustar", re.DOTALL)  # these can start with nothing but ASCII


def read_file(file: File, options: ReadOptions) -> Iterator[Any]:
    """A file's rows as frames, or its counts as sparse matrices, a block at a time."""
    name = options.format or find_format(file, options)
    if options.format is None and name != SUFFIXES.get(file.suffix):
        file.found.guesses["format"] = name
    module, function = _READERS[name]
    yield from getattr(import_module(f"{__package__}.{module}"), function)(file, options)


def find_format(file: File, options: ReadOptions) -> str:
    if file.binary_format:
        return file.binary_format
    by_suffix = SUFFIXES.get(file.suffix)
    head = check_text(file.head(), file.name).lstrip().replace("\r\n", "\n").replace("\r", "\n")
    if by_suffix == "csv" or options.separator is not None or (options.pairs and head[:1] not in "{["):
        return "csv"
    if head[:1] in ("{", "[", '"'):
        first, _, rest = head.partition("\n")
        if _is_json(first) and (by_suffix in ("json", "jsonl") or first[0] != '"'):
            return "jsonl" if rest.strip() or by_suffix == "jsonl" and first[0] == "{" else "json"
        if re.match(r'\[\s*["{\[]|\{\s*"', head):
            long_line = not rest and by_suffix == "jsonl" and first[0] == "{"
            return "jsonl" if long_line or by_suffix == "jsonl" and rest[:1] == "{" else "json"
    if by_suffix in ("json", "jsonl", "mm"):
        return by_suffix
    if head[:14].lower() == "%%matrixmarket":
        return "mm"
    if SMART_START.match("\n" + head):
        return "smart"
    if head[:1] == "<" and TREC_START.search(head[:1000]):
        return "trec"
    if _UCI.match(head) and head.partition("\n")[0].strip().isdigit():
        return "uci"
    if _LDAC.match(head):
        return "ldac"
    has_header = bare(head.partition("\n")[0][:50].strip('"')) in TEXT_NAMES
    is_table = "\n" in head.rstrip() and find_dialect(head, options, strict=True).separator
    return "csv" if is_table or (has_header and file.suffix != ".txt") else "lines"


def check_text(text: str, name: str) -> str:
    """`text`, unless its start shows it to be a binary file that happens to decode."""
    start = text[:4096]
    if _OTHER_BINARY.match(start) or len(re.findall("[\0-\x08\x0e-\x19]", start)) > 3 + len(start) // 50:
        raise NotText(f"{name} is binary, not text; save it as CSV, xlsx, Parquet, JSON or plain text")
    return text


def _is_json(line: str) -> bool:
    try:
        json.loads(line, strict=False)
    except (ValueError, RecursionError):
        return False
    return True
