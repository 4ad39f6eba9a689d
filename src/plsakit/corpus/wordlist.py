"""Lists of words as users give them: a sequence, one string with commas, or a file."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from plsakit.corpus import languages
from plsakit.errors import InputError

WordList = Iterable[str | Path] | os.PathLike[str] | None


def is_file(given: str | os.PathLike[str]) -> bool:
    """Whether `given` is meant as a file's name, so that a missing file is an error and not a stop word."""
    return not isinstance(given, str) or given.endswith((".txt", ".csv")) or os.path.isfile(given)  # noqa: PTH113


def files(given: WordList) -> list[Path]:
    """The files that a list is read from."""
    if isinstance(given, str | os.PathLike):
        return [Path(given)] if is_file(given) else []
    return [entry for entry in given or () if isinstance(entry, Path)]


def resolve(given: WordList) -> list[str]:
    """The entries of a list, set apart by lines, commas or semicolons. In a file, # starts a comment line."""
    if given is None:
        return []
    if not isinstance(given, str | os.PathLike):
        return [
            word for entry in given for word in (resolve(entry) if isinstance(entry, Path) else [str(entry).strip()])
        ]
    text = os.fspath(given)
    if text.lower() in languages.NAMES.values():
        raise InputError(f'"{text}" names a language: give it as the language, or write "{text}," for the word itself')
    if is_file(given):
        from plsakit.corpus.readers import read_text

        text = re.sub(r"(?m)^\s*#.*", "", read_text(Path(text)))
    return [entry for cell in re.split(r"[,;\t\n，、]", text) if (entry := cell.strip().strip('"'))]
