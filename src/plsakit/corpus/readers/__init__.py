"""Documents from files, folders and Python objects, as people have them. docs/files.md is the manual."""

from plsakit.corpus.readers.documents import read, read_chunks, read_table
from plsakit.corpus.readers.options import FORMATS, ReadOptions
from plsakit.corpus.readers.source import Source
from plsakit.corpus.readers.stream import read_text

__all__ = ["FORMATS", "ReadOptions", "Source", "read", "read_chunks", "read_table", "read_text"]
