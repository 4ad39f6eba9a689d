"""The vocabulary that names the columns of a count matrix."""

import json
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from plsakit.corpus.readers.columns import listing
from plsakit.corpus.readers.options import Findings, ReadOptions
from plsakit.corpus.readers.stream import read_text
from plsakit.errors import InputError

_MARKS = {"vocab", "vocabulary", "words", "terms", "dictionary", "features"}
_FILLERS = {"docword", "txt", "json", "gz", "bz2", "xz", "zip", "dat", "mm", "mtx", "npz", "ldac", "lda", "c", "uci"}


def find_words(options: ReadOptions, found: Findings, beside: Path | None = None) -> list[str] | None:
    """The words given in `options`, or those in a vocabulary file beside the counts."""
    given: Any = options.vocabulary
    if given is None and beside is not None and (given := _file_beside(beside)):
        found.guesses["vocabulary"] = given.name
    if given is None:
        return None
    name = "the vocabulary"
    if isinstance(given, str | os.PathLike):
        name = str(given)
        found.paths.append(Path(given).expanduser())
        given = _parse(read_text(given))
    if isinstance(given, Mapping):
        by_number = dict(given.items())
        if all(isinstance(key, str) for key in by_number):
            from_words = not all(isinstance(value, str) for value in by_number.values())
            by_number = {str(v if from_words else k): k if from_words else v for k, v in by_number.items()}
        by_number = {str(number): word for number, word in by_number.items()}
        first = int("0" not in by_number)
        given = [by_number.get(str(number)) for number in range(first, first + len(by_number))]
        if None in given:
            raise InputError(f"{name} must number its words from 0 or 1 without gaps")
    words = list(given)
    if set(map(type, words)) != {str}:
        words = [word.decode(errors="replace") if isinstance(word, bytes) else str(word) for word in words]
    if len(set(words)) < len(words):
        seen: dict[str, int] = {}
        words = [w if seen.setdefault(w, at) == at else f"{w}#{at}" for at, w in enumerate(words)]
    return words


def _parse(text: str) -> Any:
    """A word on each line, a JSON list or mapping, or the numbered lines of gensim's Dictionary.save_as_text."""
    if text.lstrip()[:1] in ("[", "{"):
        try:
            return json.loads(text)
        except (ValueError, RecursionError):
            pass  # a first word that starts with a bracket
    lines = list(map(str.strip, text.rstrip().split("\n")))
    numbered = [line.split("\t") for line in lines[lines[0].isdigit() :]] if "\t" in text else []
    if numbered and all(len(cells) > 1 and cells[0].isdigit() for cells in numbered):
        return {cells[0]: cells[1] for cells in numbered}
    return lines


def _file_beside(counts: Path) -> Path | None:
    """vocab.kos.txt for docword.kos.txt, corpus.mm.vocab for corpus.mm, and failing those a plain vocab.txt."""
    if not counts.is_file():
        return None
    own = _name_parts(counts)
    candidates = {
        path: parts - _MARKS
        for path in sorted(counts.parent.iterdir())
        if (parts := _name_parts(path)) & _MARKS and path != counts and path.is_file() and _is_text(path)
    }
    matches = [path for path, parts in candidates.items() if parts <= own]
    best = [path for path in matches if len(candidates[path]) == max(len(candidates[match]) for match in matches)]
    best = [path for path in best if path.name.startswith(counts.name)] or best
    if len(best) > 1:
        raise InputError(
            f"the words of {counts} could be in {listing(path.name for path in best)}; choose with --vocabulary FILE"
        )
    return best[0] if best else None


def _is_text(path: Path) -> bool:
    """A pickle or an array may be named as a vocabulary too, and is never opened as one."""
    with suppress(OSError), path.open("rb") as file:
        return not file.read(6).startswith((b"\x80", b"\x93NUMPY", b"PK\x03\x04"))
    return False


def _name_parts(path: Path) -> set[str]:
    return set(re.split(r"[\W_]+", path.name.lower())) - _FILLERS - {""}


def name_columns(words: list[str] | None, columns: int, found: Findings) -> None:
    """Record the words of a matrix with this many columns."""
    if words is None:
        found.notes["words"] = "the words are shown as numbers; give their names with --vocabulary FILE"
    elif len(words) < columns or (len(words) > columns and "vocabulary" in found.guesses):
        raise InputError(
            f"{found.name} counts {columns:,} words but {found.guesses.get('vocabulary', 'its vocabulary')} lists"
            f" {len(words):,}; give the right one with --vocabulary FILE"
        )
    words = [str(number) for number in range(columns)] if words is None else words
    if found.words is not None and found.words != words:
        raise InputError(f"the files in {found.name} have different vocabularies; read them one at a time")
    found.words = words
