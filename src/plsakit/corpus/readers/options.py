"""What the user says about an input, and what the readers work out for themselves."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from plsakit.errors import InputError

COUNT_FORMATS = ("mm", "uci", "ldac", "npz")
FORMATS = ("csv", "xlsx", "parquet", "json", "jsonl", "lines", "smart", "trec", *COUNT_FORMATS)

_CHARACTER_NAMES = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "space": " ", "none": ""}


@dataclass(frozen=True)
class ReadOptions:
    """How to read an input. Whatever is left unset is guessed."""

    text: Sequence[str] = ()  # columns to join, by name or by position from 1
    id: str | None = None
    pairs: tuple[str, str] | None = None  # the row column and the item column
    count: str | None = None
    format: str | None = None
    encoding: str | None = None
    separator: str | None = None
    quote: str | None = None
    header: bool | None = None
    skip: int | None = None  # rows above the table
    sheet: str | None = None
    vocabulary: str | Path | Sequence[str] | Mapping[int, str] | None = None  # the words of a count matrix
    usual_text: Sequence[str] = ()  # columns to take as the text if the input has them all
    usual_pairs: Sequence[str] = ()  # likewise the row, item and count columns; the count may be absent

    def __post_init__(self) -> None:
        if isinstance(self.text, str | int):
            object.__setattr__(self, "text", (self.text,))
        for name in ("separator", "quote"):
            if (given := getattr(self, name)) is not None:
                character = _CHARACTER_NAMES.get(given.lower(), given)
                if len(character) > 1 or character in ("\r", "\n") or not character.isascii():
                    raise InputError(f'--{name} takes one ASCII character, "tab" or "none", not {given!r}')
                object.__setattr__(self, name, character)
        if self.separator and self.separator == self.quote:
            raise InputError("--separator and --quote must differ")
        if self.format is not None and self.format not in FORMATS:
            raise InputError(f'there is no format "{self.format}"; choose from {", ".join(FORMATS)}')
        if self.encoding is not None:
            try:
                "a".encode(self.encoding)
            except (LookupError, UnicodeError):
                raise InputError(f'there is no encoding "{self.encoding}"; try utf-8, cp1252 or utf-16') from None
        if self.skip is not None and self.skip < 0:
            raise InputError("--skip cannot be negative")
        if self.pairs and (isinstance(self.pairs, str) or len(self.pairs) != 2):
            raise InputError("--pairs takes two columns: the rows, then the items")
        if self.pairs and self.text:
            raise InputError("give --text or --pairs, not both")
        if self.count and not self.pairs:
            raise InputError("--count goes with --pairs ROW_COLUMN ITEM_COLUMN")


@dataclass
class Findings:
    """What the readers have learnt about an input so far."""

    name: str = ""
    in_chunks: bool = False  # so memory must stay bounded
    paths: list[Path] = field(default_factory=list)
    guesses: dict[str, str] = field(default_factory=dict)
    notes: dict[str, str] = field(default_factory=dict)  # by subject, so that a running total replaces the last
    text: Sequence[str] = ()  # the columns that the format itself calls text
    id: str | None = None
    words: list[str] | None = None


def character_name(character: str) -> str:
    """A separator or quote as one would type it in an option."""
    return {"\t": "tab", " ": "space", "": "none"}.get(character, character)
