"""Matplotlib figures of the report's main views. Each is a `Figure`, to adjust, show in a notebook or `save`."""

import functools
import math
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, ParamSpec

import numpy as np

from plsakit import storage
from plsakit.errors import InputError
from plsakit.evaluation.ranks import largest, relevance
from plsakit.evaluation.stability import similarity
from plsakit.extras import need
from plsakit.report import layout

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.figure import Figure

    from plsakit.evaluation.selection import Selection
    from plsakit.pipeline.topics import Topics

Arguments = ParamSpec("Arguments")

_INK, _PALE, _MARK = "#2457c5", "#dbe5f9", "#c2530f"
_MOST_PANELS = 24
_FORMATS = (".png", ".svg", ".pdf")
# A "$" in users' words must not start a formula. The second font fills in Chinese, Japanese and Korean.
_STYLE = {"text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False, "font.size": 9}
_WIDE_FONTS = ("Noto Sans CJK JP", "PingFang SC", "Microsoft YaHei", "Arial Unicode MS")


def _styled(draw: "Callable[Arguments, Figure]") -> "Callable[Arguments, Figure]":
    @functools.wraps(draw)
    def styled(*args: Arguments.args, **kwargs: Arguments.kwargs) -> "Figure":
        matplotlib = need("plot", "matplotlib")
        installed = {font.name for font in need("plot", "matplotlib.font_manager").fontManager.ttflist}
        fonts = [*matplotlib.rcParams["font.family"], *(name for name in _WIDE_FONTS if name in installed)]
        with matplotlib.rc_context(_STYLE | {"font.family": fonts}):
            return draw(*args, **kwargs)

    return styled


def _panels(n: int, width: float, height: float, across: int = 4, **shared: Any) -> "tuple[Figure, list[Any]]":
    from matplotlib.figure import Figure

    n_rows, n_columns = math.ceil(n / across), min(n, across)
    figure = Figure(figsize=(width * n_columns, height * n_rows), layout="constrained")
    axes = list(figure.subplots(n_rows, n_columns, squeeze=False, **shared).ravel())
    for spare in axes[n:]:
        spare.remove()
    return figure, axes[:n]


def _chosen(which: Iterable[int] | None, n_topics: int) -> list[int]:
    chosen = list(range(min(n_topics, _MOST_PANELS)) if which is None else which)
    if not chosen or not all(topic in range(n_topics) for topic in chosen):
        raise InputError(f"choose topics by their numbers, from 0 to {n_topics - 1}, not {chosen}")
    return chosen


def _title(topic: int, name: str) -> str:
    return f"{topic}  {name if len(name) <= 36 else name[:35] + '…'}"


def _name_rows(axes: Any, names: Sequence[str]) -> None:
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)


def _percent() -> Any:
    from matplotlib.ticker import FuncFormatter

    return FuncFormatter(lambda share, _: f"{100 * share:.3g}%")


@_styled
def shares(topics: "Topics") -> "Figure":
    """A bar for each topic's share of the words."""
    figure, (axes,) = _panels(1, 7, 0.8 + 0.22 * len(topics))
    axes.barh(range(len(topics)), topics.shares, color=_INK)
    _name_rows(axes, [_title(*pair) for pair in enumerate(topics.names)])
    axes.xaxis.set_major_formatter(_percent())
    axes.set_xlabel("share of all words")
    return figure


@_styled
def words(
    topics: "Topics", which: Iterable[int] | None = None, top: int = 10, distinctiveness: float = 0.0
) -> "Figure":
    """P(w|z) of the top words of the topics `which`, by default the 24 largest. `distinctiveness` is from 0 to 1."""
    chosen, names = _chosen(which, len(topics)), topics.names
    overall = topics.shares @ topics.components
    figure, panels = _panels(len(chosen), 3.1, 0.7 + 0.17 * top)
    for topic, axes in zip(chosen, panels, strict=True):
        columns = largest(relevance(topics.components[topic], overall, distinctiveness), top)
        axes.barh(range(len(columns)), topics.components[topic, columns], color=_INK)
        _name_rows(axes, [topics.vocabulary[column] for column in columns])
        axes.xaxis.set_major_formatter(_percent())
        axes.set_title(_title(topic, names[topic]), loc="left", fontsize=9)
    return figure


@_styled
def topic_map(topics: "Topics") -> "Figure":
    """The report's map: related topics close together, with area for share."""
    from matplotlib.patches import Circle

    alike = similarity(topics.components, topics.components)
    circles = layout.place(alike, topics.shares)
    figure, (axes,) = _panels(1, 7, 7)
    for pair in layout.links(alike):
        axes.plot(*circles[list(pair), :2].T, color="0.85", zorder=0)
    for topic, ((x, y, radius), name) in enumerate(zip(circles, topics.names, strict=True)):
        axes.add_patch(Circle((x, y), radius, facecolor=_PALE, edgecolor=_INK))
        label = f"{topic}\n{name.split(', ')[0]}" if radius > 0.035 else str(topic)
        axes.text(x, y, label, ha="center", va="center", fontsize=min(9, 400 * radius))
    axes.set(xlim=(0, 1), ylim=(1, 0), aspect="equal")
    axes.set_axis_off()
    return figure


@_styled
def prevalence(table: "pl.DataFrame", which: Iterable[int] | None = None) -> "Figure":
    """A panel for each topic of a table from `Analysis.prevalence`: a line over dates, or a dot for each group."""
    chosen, is_dated = _chosen(which, table["topic"].n_unique()), "start" in table.columns
    height = 1.9 if is_dated else 0.8 + 0.2 * table["group"].n_unique()
    figure, panels = _panels(len(chosen), 3.1, height, sharey=not is_dated)
    for topic, axes in zip(chosen, panels, strict=True):
        part = table.filter(topic=topic)
        share, low, high = (part[name].to_numpy() for name in ("share", "low", "high"))
        top = min(1.0, 1.05 * np.nanmax([share.max(), *np.minimum(high, 1.3 * share.max())])) or 1.0
        if is_dated:
            from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

            axes.fill_between(part["start"].to_numpy(), low, high, color=_PALE, linewidth=0)
            axes.plot(part["start"].to_numpy(), share, color=_INK, marker="." if len(share) < 10 else "")
            axes.xaxis.set_major_locator(ticks := AutoDateLocator(minticks=2, maxticks=6))
            axes.xaxis.set_major_formatter(ConciseDateFormatter(ticks))
        else:
            axes.hlines(range(len(share)), low, high, color=_INK, alpha=0.4, linewidth=3)
            axes.plot(share, range(len(share)), "o", color=_INK, markersize=5, clip_on=False)
            _name_rows(axes, [name[:30] for name in part["group"]])
        (axes.set_ylim if is_dated else axes.set_xlim)(0, top)
        (axes.yaxis if is_dated else axes.xaxis).set_major_formatter(_percent())
        axes.set_title(_title(topic, part["name"][0]), loc="left", fontsize=9)
    return figure


@_styled
def selection(found: "Selection") -> "Figure":
    """Each measure of a sweep against the number of topics, with the recommended number marked."""
    table = found.table()
    titles = {
        "perplexity": "Held-out perplexity (lower is better)",
        "coherence": "Coherence (NPMI)",
        "diversity": "Diversity",
        **({} if table["stability"].has_nulls() else {"stability": "Stability across seeds"}),
    }
    figure, panels = _panels(len(titles), 3.1, 2.9)
    sizes, ticks = table["n_topics"].to_list(), [found.n_topics]
    for size in sizes:
        if all(abs(math.log(size / tick)) > 0.1 * math.log(sizes[-1] / sizes[0]) for tick in ticks):
            ticks.append(size)
    panels[0].fill_between(sizes, table["perplexity_low"], table["perplexity_high"], color=_PALE, linewidth=0)
    for (name, title), axes in zip(titles.items(), panels, strict=True):
        axes.axvline(found.n_topics, color=_MARK, linestyle="--", linewidth=1)
        axes.plot(sizes, table[name], "o-", color=_INK, markersize=4)
        axes.set(xscale="log", xlabel="topics")
        axes.set_xticks(ticks, map(str, ticks))
        axes.minorticks_off()
        axes.set_title(title, loc="left", fontsize=9)
    figure.suptitle(f"Recommended number of topics: {found.n_topics}", x=0.005, ha="left", fontweight="bold")
    return figure


def check_output(path: storage.PathLike, inputs: Iterable[storage.PathLike] = ()) -> None:
    """Refuse what `save` would refuse, a missing Matplotlib included. Call it before long work."""
    storage.check_output(path, inputs)
    if Path(path).suffix.lower() not in _FORMATS:
        raise InputError(f"cannot tell a format from the name {path}; end it with one of {', '.join(_FORMATS)}")
    need("plot", "matplotlib")


def save(figure: "Figure", path: storage.PathLike, inputs: Iterable[storage.PathLike] = ()) -> None:
    """Write a figure as PNG, SVG or PDF, by the end of `path`, replacing none of `inputs`."""
    check_output(path, inputs)
    with storage.atomic_write(path) as scratch:
        figure.savefig(scratch, format=Path(path).suffix[1:].lower(), dpi=150)
