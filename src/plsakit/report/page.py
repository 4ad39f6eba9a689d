"""`plsakit.Report`: the topics of some documents as one HTML file that needs nothing else."""

import base64
import functools
import hashlib
import html
from collections.abc import Sequence
from importlib import resources
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jinja2
import polars as pl

import plsakit
from plsakit import storage
from plsakit.corpus.readers import Source
from plsakit.errors import InputError
from plsakit.pipeline.analysis import Analysis
from plsakit.pipeline.grouping import Grouping, by_date, by_value
from plsakit.report.content import content

if TYPE_CHECKING:
    from plsakit.pipeline.topics import Topics

_MOST_GROUPS, _MOST_PERIODS = 16, 400
_SCRIPTS = ("parts.js", "charts.js", "overview.js", "topic.js", "prevalence.js", "words.js", "health.js", "main.js")


class Report:
    """A page on `topics` in `source`, which is by default the input that was just fitted. Notebooks show it inline.

    `by` names columns of groups and `date` a column of dates, to show prevalence by. `period` is "day", "week",
    "month", "quarter", "year", "five-years", "decade" or "century", and `date_format` such as "%d/%m/%Y"; both are
    guessed. `stability` is a number of new fits to check each topic against. Other keywords say how to read `source`.
    """

    def __init__(
        self,
        topics: "Topics",
        source: Any = None,
        *,
        by: str | Sequence[str] = (),
        date: str | None = None,
        period: str | None = None,
        date_format: str | None = None,
        title: str | None = None,
        stability: int = 0,
        **reading: Any,
    ) -> None:
        self.analysis: Analysis = topics.analyse(source, **reading)
        source = self.analysis.source
        self.groupings = groupings_of(source, by, date, period, date_format)
        self.table = self.analysis.topic_table(n_seeds=stability)
        # The file's folder is no business of the page's readers.
        self.title = title or (f"Topics in {Path(source.name).name or source.name}" if source.paths else "Topics")

    @functools.cached_property
    def html(self) -> str:
        """The whole page."""
        analysis, encoder = self.analysis, self.analysis.topics.encoder
        style, script = _asset("page.css"), "\n".join(['"use strict";', *map(_asset, _SCRIPTS)])
        environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
        environment.policies["json.dumps_kwargs"] = {
            "ensure_ascii": False,
            "separators": (",", ":"),
            "allow_nan": False,
        }
        sizes = {
            "topic": len(analysis.topics),
            "row": len(analysis.source),
            "passage": len(analysis.lengths) if encoder.passages else 0,
            "distinct item" if encoder.pairs else "distinct word": len(encoder.vocabulary),
        }
        return environment.from_string(_asset("page.html")).render(
            title=self.title,
            facts=[f"{n:,} {noun}{'s' * (n != 1)}" for noun, n in sizes.items() if n],
            model=analysis.topics.state.name,
            version=plsakit.__version__,
            topics=self.table.to_dicts(),
            data=content(analysis, self.table, self.groupings) | {"language": "".join(encoder.analyser.languages[:1])},
            style=style,
            script=script,
            policy=f"default-src 'none'; img-src data:; style-src {_digest(style)}; script-src {_digest(script)}",
        )

    def save(self, path: storage.PathLike) -> None:
        """Write the page. It holds excerpts of the documents, so share it as you would share those."""
        with storage.atomic_write(path, self._inputs) as scratch:
            scratch.write_bytes(self.html.encode("utf-8", "replace"))

    def tables(self) -> dict[str, pl.DataFrame]:
        """The page's figures as tidy tables: "topics", "words", "documents" and, with groups or dates, "prevalence"."""
        tables = {"topics": self.table, "words": self.analysis.word_table(), "documents": self.analysis.top_documents()}
        parts = [
            self.analysis.prevalence_table(grouping).select(pl.lit(grouping.column).alias("column"), pl.all())
            for grouping in self.groupings
        ]
        return tables | ({"prevalence": pl.concat(parts, how="diagonal")} if parts else {})

    def save_tables(self, folder: storage.PathLike) -> None:
        """Write each of `tables` into `folder` as CSV."""
        from plsakit.exports import check_output, write_table

        Path(folder).expanduser().mkdir(exist_ok=True)
        files = {Path(folder, f"{name}.csv"): table for name, table in self.tables().items()}
        for path in files:
            check_output(path, self._inputs)
        for path, table in files.items():
            write_table(table, path)

    @property
    def _inputs(self) -> list[storage.PathLike]:
        topics = self.analysis.topics
        fitted = () if topics.source is None else topics.source.paths
        return [*self.analysis.source.paths, *fitted, *([topics.path] if topics.path else [])]

    def _repr_html_(self) -> str:
        frame = 'sandbox="allow-scripts" style="width: 100%; height: 760px; border: 0"'
        return f'<iframe title="{html.escape(self.title)}" {frame} srcdoc="{html.escape(self.html)}"></iframe>'

    def __repr__(self) -> str:
        return f"<Report: {len(self.table)} topics in {len(self.analysis.source):,} rows>"


def groupings_of(
    source: Source,
    by: str | Sequence[str] = (),
    date: str | None = None,
    period: str | None = None,
    date_format: str | None = None,
) -> list[Grouping]:
    """The periods and groups that a page shows. Call it before a long fit, so that a wrong column fails at once."""
    if date is None and (period or date_format):
        raise InputError("a period or a date format needs a column of dates; name it with --date")
    dated = [] if date is None else [by_date(source.column(date), period, date_format)]
    if dated and len(dated[0].names) > _MOST_PERIODS:
        raise InputError(
            f"a page shows up to {_MOST_PERIODS} periods, not {len(dated[0].names):,}; take a longer --period"
        )
    columns = {column.name: column for column in map(source.column, [by] if isinstance(by, str) else by)}
    return dated + [by_value(column, _MOST_GROUPS) for column in columns.values()]


def _asset(name: str) -> str:
    return (resources.files(__package__) / "assets" / name).read_text("utf-8")


def _digest(code: str) -> str:
    """The content security policy's name for our own code. The browser then runs no other and fetches nothing."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()}'"
