"""The files of a retrieval experiment: queries, judgements and TREC runs."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from plsakit.corpus.forks import survives_fork
from plsakit.corpus.frames import as_text
from plsakit.corpus.readers import ReadOptions, read, read_table, read_text
from plsakit.errors import InputError
from plsakit.storage import PathLike, atomic_write

_TABLES = {".csv", ".tsv", ".xlsx", ".xls", ".parquet", ".json", ".jsonl"}
_COLUMNS = [
    {"queryid", "query", "qid", "topic", "topicid"},
    {"corpusid", "docid", "doc", "docno", "document", "documentid", "pid"},
    {"score", "relevance", "rel", "grade", "label", "relevant"},
]
_HIGHEST_GRADE = 1000  # trec_eval keeps a table with a place for every grade


@survives_fork
def read_queries(source: Any, options: ReadOptions | None = None) -> dict[str, str]:
    """The text of each query by its id, from anything that documents can be read from. Blank rows are no queries."""
    found = read(source, options or ReadOptions())
    texts = found.texts if found.tokens is None else found.tokens.list.join(" ").fill_null("")
    if texts is None:
        raise InputError(f"{found.name} holds counts or pairs, and queries must be text; name their column with --text")
    pairs = [(name, text) for name, text in zip(found.ids, texts, strict=True) if text.strip()]
    if not pairs:
        raise InputError(f"{found.name} has no queries")
    if (commonest := Counter(name for name, _ in pairs).most_common(1)[0])[1] > 1:
        raise InputError(f'{found.name} has several queries with the id "{commonest[0]}"; give each its own')
    return dict(pairs)


@survives_fork
def read_judgements(path: PathLike) -> dict[str, dict[str, int]]:
    """The grade of each judged document, by query. A row has one of these forms, or else its columns have names:

    TREC: query, 0, document, grade.  SMART: query, document, 0, 0.  BEIR: query, document, grade.  query, document.
    """
    rows = _rows(path)
    names = [re.sub(r"[\W_]", "", cell.lower()) for cell in rows[0]] if rows else []
    named = [next((at for at, name in enumerate(names) if name in known), None) for known in _COLUMNS]
    if has_header := named[0] is not None and named[1] is not None:
        del rows[0]
    if not rows:
        raise InputError(f"{path} has no judgements")
    width = len(names)
    for row in rows:
        if len(row) != width or not (has_header or 2 <= width <= 4):
            forms = "query 0 document grade, or query document grade"
            raise InputError(f'{path} has the row "{" ".join(row):.60}"; every row must have one form, such as {forms}')
    if has_header:
        query, document, grade = named
    elif width == 4:
        is_smart = all(_number(row[2]) == 0 == _number(row[3]) for row in rows)
        query, document, grade = (0, 1, None) if is_smart else (0, 2, 3)
    else:
        query, document, grade = 0, 1, 2 if width == 3 else None
    assert query is not None and document is not None

    judgements: dict[str, dict[str, int]] = {}
    for row in rows:
        if not (row[query] and row[document]):
            raise InputError(f'{path} has the row "{" ".join(row):.60}", which lacks an id; mend or delete it')
        value = 1.0 if grade is None else _number(row[grade])
        if not (abs(value) <= _HIGHEST_GRADE and value.is_integer()):
            limits = f"a whole number from -{_HIGHEST_GRADE} to {_HIGHEST_GRADE}"
            raise InputError(f'{path} has the row "{" ".join(row):.60}", whose grade is not {limits}')
        grades = judgements.setdefault(row[query], {})
        grades[row[document]] = max(int(value), grades.get(row[document], -_HIGHEST_GRADE))
    return judgements


def _rows(path: PathLike) -> list[list[str]]:
    """The cells of each row that is not blank, after those of the header if there is one."""
    if _TABLES.isdisjoint(suffix.lower() for suffix in Path(path).suffixes):
        rows = [line.split() for line in read_text(Path(path)).split("\n") if line.strip() and line[0] != "#"]
        if not rows or len(rows[-1]) > 1 or not re.search("[,;|]", rows[-1][0]):
            return rows
    table = read_table(path)
    cells = zip(*(as_text(column).fill_null("").str.strip_chars() for column in table), strict=True)
    is_named = any(re.sub(r"[\W_]", "", name.lower()) in _COLUMNS[0] for name in table.columns)
    rows = [table.columns] * is_named + [list(row) for row in cells if any(row)]
    return rows if table.width > 1 else [row[0].split() for row in rows]


def _number(cell: str) -> float:
    try:
        return float(cell)
    except ValueError:
        return math.nan


def read_run(path: PathLike) -> dict[str, dict[str, float]]:
    """A TREC run, whose lines are: query, Q0, document, rank, score, name."""
    run: dict[str, dict[str, float]] = {}
    for number, line in enumerate(read_text(Path(path)).split("\n"), 1):
        if cells := line.split():
            if len(cells) < 5 or not math.isfinite(score := _number(cells[4])):
                raise InputError(f"{path}, line {number}: a run's line must be: query Q0 document rank score name")
            scores = run.setdefault(cells[0], {})
            scores[cells[2]] = max(score, scores.get(cells[2], score))
    if not run:
        raise InputError(f"{path} has no results")
    return run


def write_run(
    run: Mapping[str, Mapping[str, float]], path: PathLike, name: str = "plsakit", inputs: Iterable[PathLike] = ()
) -> None:
    """Write `Index.run`'s result as a TREC run. Spaces part its columns, so one within an id is written as %20."""
    with atomic_write(path, inputs) as scratch, scratch.open("w", encoding="utf-8", newline="\n") as file:
        for query, scores in run.items():
            start, ranked = _cell(query), enumerate(scores.items(), 1)
            file.writelines(f"{start} Q0 {_cell(doc)} {rank} {score:.9g} {name}\n" for rank, (doc, score) in ranked)


def some(ids: Sequence[str]) -> str:
    """Ids for a message."""
    return ", ".join(ids[:10]) + (f" and {len(ids) - 10:,} more" if len(ids) > 10 else "")


def _cell(name: str) -> str:
    return name if name.isalnum() else re.sub(r"[\s\x00-\x1f]", lambda match: quote(match[0]), name) or '""'
