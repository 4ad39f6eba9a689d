"""The arguments and options that commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from plsakit.cli.groups import Group

if TYPE_CHECKING:
    from plsakit.corpus.encoder import TextOptions
    from plsakit.corpus.readers import ReadOptions

Input = Annotated[str, Argument(metavar="INPUT", help="A file, a folder, or - for standard input.")]
Model = Annotated[Path, Argument(metavar="MODEL", help="A model saved by fit.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Quiet = Annotated[bool, Option("--quiet", "-q", help="Show no progress, guesses or notes.")]
Raw = Annotated[bool, Option("--raw", help="In CSV, put no apostrophe before text that looks like a formula.")]
Seed = Annotated[int, Option("--seed", min=0, help="The same seed gives the same result.")]
Jobs = Annotated[int | None, Option("--jobs", "-j", min=1, metavar="N", help="Threads.  [default: all cores]")]


def read_options(
    text: Annotated[list[str] | None, Option(metavar="COLUMN", help="The text column. Repeat to join several.")] = None,
    id: Annotated[str | None, Option(metavar="COLUMN", help="The column of document ids.")] = None,
    pairs: Annotated[
        tuple[str, str] | None, Option(metavar="ROW ITEM", help="Two columns of things that occur together.")
    ] = None,
    count: Annotated[str | None, Option(metavar="COLUMN", help="With --pairs, how often each occurs.")] = None,
    format: Annotated[str | None, Option(metavar="NAME", help="The file's format, such as csv or lines.")] = None,
    encoding: Annotated[str | None, Option(metavar="NAME", help="Such as utf-8 or cp1252.")] = None,
    separator: Annotated[str | None, Option(metavar="CHAR", help='Between the cells: "," ";" or "tab".')] = None,
    quote: Annotated[str | None, Option(metavar="CHAR", help="Around a cell that holds the separator.")] = None,
    header: Annotated[bool | None, Option("--header/--no-header", help="Whether a row names the columns.")] = None,
    skip: Annotated[int | None, Option(min=0, metavar="N", help="Rows to skip above the header.")] = None,
    sheet: Annotated[str | None, Option(metavar="NAME", help="The sheet of a workbook.")] = None,
    vocabulary: Annotated[Path | None, Option(metavar="FILE", help="The words of a count matrix, one a line.")] = None,
) -> "ReadOptions":
    given: dict[str, Any] = locals() | {"text": tuple(text or ())}
    from plsakit.corpus.readers import ReadOptions

    return ReadOptions(**given)


Language = Annotated[str | None, Option(metavar="CODE", help="Such as de or en,fr; none keeps every stop word.")]
StopWords = Annotated[
    list[str] | None, Option(metavar="WORDS|FILE", help="More words to ignore: a,b,c or a file of them.")
]
KeepWords = Annotated[list[str] | None, Option(metavar="WORDS|FILE", help="Stop words to count after all.")]


def listed_words(given: list[str] | None) -> list[str | Path]:
    """The words and files of a repeatable option, each value of which is a file of words or a list with commas."""
    from plsakit.corpus import wordlist

    listed: list[str | Path] = []
    for value in given or ():
        listed += wordlist.files(value) or wordlist.resolve(value)
    return listed


def _wording(
    language: Language = None,
    stop_words: StopWords = None,
    keep_words: KeepWords = None,
    stem: Annotated[bool, Option("--stem", help="Count the forms of a word as one.")] = False,
    numbers: Annotated[bool, Option("--numbers", help="Count numbers as words.")] = False,
    phrases: Annotated[bool, Option("--phrases", help='Count pairs such as "new york" as one word.')] = False,
    passages: Annotated[int | None, Option(metavar="WORDS", help="Split documents into passages this long.")] = None,
    min_docs: Annotated[int | None, Option(metavar="N", help="Drop words found in fewer documents.")] = None,
    max_share: Annotated[float | None, Option(metavar="SHARE", help="Drop words found in a larger share.")] = None,
    max_words: Annotated[int | None, Option(metavar="N", help="Keep only the commonest words.")] = None,
    damp: Annotated[bool | None, Option("--damp/--no-damp", help="Take the logarithm of counts.")] = None,
) -> "TextOptions":
    given: dict[str, Any] = dict(locals(), stop_words=listed_words(stop_words), keep_words=listed_words(keep_words))
    from plsakit.corpus.encoder import TextOptions

    return TextOptions(**given)


Reading = Annotated["ReadOptions", Group(read_options)]
Wording = Annotated["TextOptions", Group(_wording)]
