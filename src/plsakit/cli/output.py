"""Printing. Results go to standard output and all else to standard error, and users' text stays mere text."""

import json
import os
import re
import sys
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, TextIO

if TYPE_CHECKING:
    from plsakit.pipeline.topics import Topics

# Control characters could move the cursor or retitle the window, and direction overrides could reorder the line.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def safe(text: object) -> str:
    """`text` on one line, with any character that a terminal would obey spelt out."""
    return _UNSAFE.sub(lambda match: " " if match[0] in "\t\r\n" else ascii(match[0])[1:-1], str(text))


def write(text: str, stream: TextIO, flush: bool = False) -> None:
    """When a reader such as `head` has all that it wants, the rest is discarded and the work goes on."""
    try:
        print(text, end="", file=stream, flush=flush)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def show(line: object) -> None:
    """Print one line of the result."""
    write(f"{safe(line)}\n", sys.stdout)


def show_json(value: object) -> None:
    text = json.dumps(value, indent=2, ensure_ascii=(sys.stdout.encoding or "").lower() != "utf-8")
    write(_UNSAFE.sub(lambda match: "\n" if match[0] == "\n" else f"\\u{ord(match[0]):04x}", text + "\n"), sys.stdout)


def say(line: object) -> None:
    """Print one line that is not part of the result."""
    write(f"{safe(line)}\n", sys.stderr)


def say_guesses(name: str, n_rows: int, guesses: Mapping[str, str], notes: Iterable[str] = ()) -> None:
    """The one line on how an input was read, each guess under the name of its option, then any notes."""
    listed = ", ".join(
        f"{key} {value if value.replace('-', '').isalnum() else repr(value)}" for key, value in guesses.items()
    )
    say(f"Read {n_rows:,} {'row' if n_rows == 1 else 'rows'} of {name}{': ' if listed else ''}{listed}")
    for note in notes:
        say(f"Note: {note}")


def show_topics(topics: "Topics", top: int = 10) -> None:
    show("topic   share  words")
    for line in topics.lines(top):
        show(line)
