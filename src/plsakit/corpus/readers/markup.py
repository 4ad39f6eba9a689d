"""The formats of retrieval test collections: SMART, and TREC's documents and topics."""

import re
from collections.abc import Iterable, Iterator

import polars as pl

from plsakit.corpus.readers import limits
from plsakit.corpus.readers.options import ReadOptions
from plsakit.corpus.readers.records import frame_of
from plsakit.corpus.readers.stream import File, with_newlines
from plsakit.errors import InputError

SMART_START = re.compile(r"\n\.I[ \t]+(\S+)[ \t]*(?=\n|\Z)")
TREC_START = re.compile(r"<(doc|top|topic)(\s[^<>]{0,200})?>", re.IGNORECASE)

_SMART_FIELD = re.compile(r"\n\.([A-Z])[ \t]*(?=\n|\Z)")
_SMART_NAMES = {"T": "title", "W": "text", "A": "authors", "K": "keywords", "B": "source"}
_TAG = re.compile(r"<(/?)([A-Za-z][\w.:-]{0,40})(?:\s[^<>]{0,1000})?/?>")
_TREC_NAMES = {
    **dict.fromkeys(("docno", "num"), "id"),
    **dict.fromkeys(("head", "headline", "hl", "ti", "query"), "title"),
    **dict.fromkeys(("lp", "leadpara", "html", "body"), "text"),
}
_TOPIC_LABEL = re.compile(r"(Number|Topic|Description|Narrative):\s*")


def read_smart(file: File, options: ReadOptions) -> Iterator[pl.DataFrame]:
    file.found.id, file.found.text = "id", ("title", "text", "authors", "keywords")
    for records in _records(file, SMART_START, 'a line such as ".I 1"'):
        rows = []
        for start, body in records:
            loose, *parts = _SMART_FIELD.split(body)
            fields = [
                ("text", loose),
                *((_SMART_NAMES.get(k, k), v) for k, v in zip(parts[::2], parts[1::2], strict=True)),
            ]
            row = _row(fields)
            if row or start[1] != "0":  # an empty record 0 marks the end
                rows.append({"id": start[1], "text": None} | row)
        yield frame_of(rows, file.name)


def read_trec(file: File, options: ReadOptions) -> Iterator[pl.DataFrame]:
    file.found.id = "id"
    for records in _records(file, TREC_START, "a <DOC> or <top> tag"):
        rows = []
        for start, body in records:
            is_topic = start[1].lower() != "doc"
            file.found.text = ("title",) if is_topic else ("title", "text")
            row = _row(_tagged_fields(body, start[1].lower()))
            if is_topic:
                row = {name: _TOPIC_LABEL.sub("", value, count=1) for name, value in row.items()}
                row["id"] = row.get("id", "").lstrip("0")  # judgements call topic 051 "51"
            attribute = re.search(r'(?:number|id)="([^"]*)"', start[2] or "")
            row["id"] = row.get("id") or (attribute[1] if attribute else "")
            rows.append({"id": None, file.found.text[-1]: None} | row)
        yield frame_of(rows, file.name)


def _tagged_fields(body: str, record: str) -> Iterator[tuple[str, str]]:
    """The text under each outermost tag. Topics leave their tags unclosed, so there each tag ends the last."""
    text, *parts = _TAG.split(body)
    yield "text", text
    field = None
    for closing, tag, text in zip(parts[::3], map(str.lower, parts[1::3]), parts[2::3], strict=True):
        if closing and tag == record:
            return
        if closing and tag == field:
            field = None
        elif not closing and (field is None or record != "doc"):
            field = tag
        yield _TREC_NAMES.get(field, field) if field else "text", text


def _row(fields: Iterable[tuple[str, str]]) -> dict[str, str]:
    pieces: dict[str, list[str]] = {}
    for name, value in fields:
        if value := value.strip():
            pieces.setdefault(name, []).append(value)
    return {name: "\n".join(values) for name, values in pieces.items()}


def _records(file: File, start: re.Pattern[str], example: str) -> Iterator[list[tuple[re.Match[str], str]]]:
    """Each record's opening mark and the text from there to the next, a block at a time."""
    rest = "\n"
    for line, block in file.blocks():
        text = rest + with_newlines(block).decode()
        marks = list(start.finditer(text))
        rest = text[marks[-1].start() :] if marks else text
        limits.check_row(file.name, line, len(rest))
        if len(marks) > 1:
            yield [(mark, text[mark.end() : after.start()]) for mark, after in zip(marks, marks[1:], strict=False)]
    if not (last := start.match(rest)):
        raise InputError(f"{file.name} has no record that starts with {example}; choose another --format")
    yield [(last, rest[last.end() :])]
