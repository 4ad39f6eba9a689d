"""Lists of words as users give them: a sequence, one string with commas, or a file."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from plsakit.corpus import languages
from plsakit.errors import InputError

WordList = Iterable[str] | os.PathLike[str] | None


def resolve(given: WordList) -> list[str]:
    """The entries of a list. In a file they are set apart by lines, commas or semicolons, and # starts a comment line."""
    if given is None:
        return []
    if not isinstance(given, str | os.PathLike):
        return [entry.strip() for entry in map(str, given)]
    text = os.fspath(given)
    if text.lower() in languages.NAMES.values():
        raise InputError(f'"{text}" names a language: give it as the language, or write "{text}," for the word itself')
    if isinstance(given, os.PathLike) or text.endswith((".txt", ".csv")) or os.path.isfile(text):  # noqa: PTH113
        from plsakit.corpus.readers import read_text

        text = re.sub(r"(?m)^\s*#.*", "", read_text(Path(text)))
    return [entry for cell in re.split(r"[,;\t\n，、]", text) if (entry := cell.strip().strip('"'))]
