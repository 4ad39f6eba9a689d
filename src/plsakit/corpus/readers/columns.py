"""Which column is which: looking names up, and finding the text and the ids unaided."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

import polars as pl

from plsakit.corpus.frames import JSON, TOKENS, as_text
from plsakit.errors import InputError

TEXT_NAMES = frozenset(
    {"text", "texts", "fulltext", "body", "content", "contents", "document", "documents", "doc", "article", "abstract"}
    | {"review", "reviews", "reviewtext", "comment", "comments", "feedback", "response", "answer", "description"}
    | {"message", "tweet", "sentence", "query", "question", "tokens"}
)
ID_NAMES = ("_id", "id", "docid", "docno", "documentid", "queryid", "qid", "uid", "uuid")  # the surest first

_KEY_NAMES = ("", "column1", "key", "ref", "nr", "no", "number", "file", "filename")
_SAMPLE_ROWS = 5000
_CLEAR_LEAD = 4  # times as much text as any other column
# Two words, or a run in a script that puts no spaces between its words.
_PROSE = r"\p{L}[\p{M}\p{P}]*\s+\p{P}*\p{L}|[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]{3}"
_TIME = r"^.{0,25}\d:\d\d.{0,20}$"  # as in "Mon Jan 02 15:04:05 PST", whose words are no prose


def bare(name: str) -> str:
    """A column's name without case, padding or the marks between its words."""
    folded = unicodedata.normalize("NFKC", name).casefold().strip().strip("\ufeff\u200b")
    return folded[:1] + re.sub(r"[\s_-]+", "", folded[1:])


def listing(names: Iterable[str], most: int = 40) -> str:
    names = names if isinstance(names, list) else list(names)
    shown = ", ".join(" ".join(name.split())[:60] or '""' for name in names[:most])
    return shown + (f" and {len(names) - most:,} more" if len(names) > most else "")


def find_column(columns: Sequence[str], wanted: str | int, source: str) -> str:
    """The column that a user means by a name, or by a position from 1."""
    wanted = str(wanted)
    matches = [wanted] if wanted in columns else [name for name in columns if bare(name) == bare(wanted)]
    if len(matches) > 1:
        raise InputError(f'"{wanted}" could be any of the columns {listing(matches)} in {source}; spell it exactly')
    if matches:
        return matches[0]
    if re.fullmatch(r"[0-9]{1,5}", wanted) and 1 <= int(wanted) <= len(columns):
        return columns[int(wanted) - 1]
    raise InputError(f'{source} has no column "{listing([wanted])}"; its columns are {listing(columns)}')


def find_text(rows: pl.DataFrame, wanted: str | int, source: str) -> str:
    """Like `find_column`, but "data.text" may also name a key within the nested column "data"."""
    outer, dot, keys = str(wanted).partition(".")
    if dot and wanted not in rows.columns and outer in rows.columns and rows[outer].dtype in (JSON, pl.Struct):
        if not re.fullmatch(r"[\w.]+", keys) or not text_of(rows, str(wanted)).count():
            raise InputError(f'{source} has no key "{listing([keys])}" within "{listing([outer])}"')
        return str(wanted)
    return find_column(rows.columns, wanted, source)


def text_of(rows: pl.DataFrame, name: str) -> pl.Series:
    """The column that `find_text` named, or blanks if this chunk lacks it."""
    outer, dot, keys = name.partition(".")
    if name not in rows.columns and dot and outer in rows.columns:
        return as_text(rows[outer]).str.json_path_match("$" + "".join(f"['{key}']" for key in keys.split(".")))
    return rows[name] if name in rows.columns else pl.Series().clear(rows.height)


def is_unnamed(name: str) -> bool:
    """Whether a column is known by its place alone, so that in another file the same name may hold anything."""
    return re.fullmatch(r"(column_)?[0-9]+", name) is not None


def find_usual_text(rows: pl.DataFrame, names: Sequence[str], source: str) -> tuple[str, ...]:
    """The columns that held the text in an earlier input, or none if this one lacks them or has it elsewhere."""
    try:
        text = tuple(find_text(rows, name, source) for name in names)
    except InputError:
        return ()
    if text and all(map(is_unnamed, text)) and not any(_prose_bytes(rows[name]) for name in text):
        return () if any(map(_prose_bytes, rows)) else text
    return text


def guess_text(rows: pl.DataFrame, source: str) -> tuple[str, ...]:
    """The column that clearly holds the documents, judged by how much distinct prose each holds."""
    names = {bare(name): name for name in rows.columns}
    if names.keys() >= {"_id", "title", "text"}:  # BEIR's layout, whose documents are both
        return names["title"], names["text"]
    if rows.width == 1:
        return (rows.columns[0],)
    sample = rows.gather_every(max(1, rows.height // _SAMPLE_ROWS))
    amounts = {column.name: _prose_bytes(column) for column in sample}
    named = [name for name in rows.columns if bare(name) in TEXT_NAMES]
    most = max(amounts.values(), default=0)
    if not most:
        named = [name for name in named if not rows[name].dtype.is_numeric()]
        if len(named) == 1:
            return (named[0],)
        nested = " or --text COLUMN.KEY" if JSON in rows.dtypes else ""
        raise InputError(
            f"{source} has no column of text; choose from {listing(rows.columns)} with --text COLUMN{nested},"
            " or with --pairs ROW_COLUMN ITEM_COLUMN"
        )
    ranked = sorted(filter(amounts.__getitem__, amounts), key=lambda name: -amounts[name])
    rivals = [name for name in ranked if amounts[name] * _CLEAR_LEAD > most]
    if len(rivals) == 1 or bare(rivals[0]) in ("body", "content", "abstract"):
        return (rivals[0],)
    if names.get("text") in rivals:
        return (names["text"],)
    candidates = [name for name in ranked if amounts[name] * 20 > most]
    raise InputError(
        f"{source} has several columns of text: {listing(candidates)}; choose with --text COLUMN, repeated to join them"
    )


def _prose_bytes(column: pl.Series) -> int:
    if column.dtype == TOKENS:
        return int(column.unique().list.join(" ").str.len_bytes().sum()) // 2  # raw text wins over its own tokens
    if column.dtype not in (pl.String, pl.Categorical, pl.Enum):
        return 0
    values = column.cast(pl.String).drop_nulls().unique()
    sizes = values.filter(values.str.contains(_PROSE) & ~values.str.contains(_TIME)).str.len_bytes()
    are_labels = len(values) * 5 < column.count() and (sizes < 16).all()
    return 0 if are_labels else int(sizes.cast(pl.Int64).sum())


def guess_id(rows: pl.DataFrame, taken: Sequence[str]) -> str | None:
    """A column that is named as an id and tells the rows apart."""
    names = {bare(name): name for name in rows.columns if name not in taken}
    for name in (names[known] for known in ID_NAMES if known in names):
        # Its name is evidence enough to outweigh a few repeats, which are better reported than papered over.
        if rows[name].dtype != JSON and as_text(rows[name]).drop_nulls().n_unique() * 2 > rows.height:
            return name
    for key, name in names.items():
        leads = name == rows.columns[0] and key in _KEY_NAMES
        if leads or re.search(r"(?i:[\s_-]id)$|[a-z](Id|ID)$", name.strip()):
            values = as_text(rows[name]).fill_null("")
            if values.n_unique() == rows.height and values.str.contains(r"^\S*\d\S*$" if leads else r"\S").all():
                return name
    return None
