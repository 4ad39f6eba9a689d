"""How well a run ranks the documents that were judged relevant. The figures are trec_eval's, through ir_measures."""

from collections.abc import Collection, Iterable, Mapping
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import unquote

import ir_measures

from plsakit.errors import InputError
from plsakit.extras import need

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Run = Mapping[str, Mapping[str, float]]  # scores by query and document
Judgements = Mapping[str, Mapping[str, int]]  # grades by query and document; relevant from 1 up

RECALLS = tuple(tenths / 10 for tenths in range(1, 10))


class Measures(NamedTuple):
    """Means over the judged queries, each from 0 to 1."""

    map: float
    ndcg: float  # at rank 10
    precision: tuple[float, ...]  # interpolated, at each of RECALLS
    n_queries: int

    @property
    def mean_precision(self) -> float:
        """Hofmann's measure."""
        return sum(self.precision) / len(self.precision)


def measure(run: Run, judgements: Judgements) -> Measures:
    """Score a run against judgements that use the same ids; see `align`. A judged query without results scores 0."""
    measures = [ir_measures.AP, ir_measures.nDCG @ 10, *(ir_measures.IPrec @ recall for recall in RECALLS)]
    answered = {query: dict(run[query]) for query in judgements if run.get(query)}
    if not judgements:
        raise InputError("there are no judgements to measure the run by")
    sums = dict.fromkeys(measures, 0.0)
    if answered:
        grades = {query: {doc: max(0, grade) for doc, grade in judgements[query].items()} for query in answered}
        for result in ir_measures.pytrec_eval.iter_calc(measures, grades, answered):
            sums[result.measure] += result.value
    average, ndcg, *precision = (total / len(judgements) for total in sums.values())
    return Measures(average, ndcg, tuple(precision), len(judgements))


def align(
    judgements: Judgements, queries: Collection[str], documents: Collection[str], *, all_relevant: bool = False
) -> tuple[dict[str, dict[str, int]], list[str]]:
    """The judgements under the ids that the queries and documents have, and notes on whatever did not match.

    Leading zeros are ignored. Judgements of queries 1 to n, for n queries that have other ids, go by position, as
    Cranfield's do. `all_relevant` gives every judged document the grade 1.
    """
    notes = []
    query_of = _same_ids(judgements, queries)
    asked, judged = set(queries), set(query_of.values())
    is_counted = {_plain(query) for query in judgements} == {str(n) for n in range(1, len(judgements) + 1)}
    if is_counted and judged - asked and asked - judged:
        if len(asked) != len(judged):
            raise InputError(
                f"the judgements' query ids (1 to {len(judged)}) do not match the {len(asked)} queries', such as "
                f'"{min(asked - judged)}"; if they go by position, give all the queries in their first order'
            )
        order = list(queries)
        query_of = {query: order[int(_plain(query)) - 1] for query in judgements}
        notes.append(f"the judgements' query ids, 1 to {len(order)}, do not match the queries'; taken as positions")
    elif not judged & asked:
        raise _mismatch("query", judgements, queries)

    document_of = _same_ids({doc for grades in judgements.values() for doc in grades}, documents)
    if set(document_of.values()).isdisjoint(documents):
        raise _mismatch("document", document_of, documents)
    aligned: dict[str, dict[str, int]] = {}
    for query, grades in judgements.items():
        own = {document_of[doc]: 1 if all_relevant else grade for doc, grade in grades.items()}
        aligned.setdefault(query_of[query], {}).update(own)
    if n_negative := sum(grade < 0 for grades in aligned.values() for grade in grades.values()):
        notes.append(f"{n_negative:,} judgements have a negative grade and count as not relevant; see --all-relevant")
    return aligned, notes


def _plain(name: str) -> str:
    whole = name.removesuffix(".0")  # as tables of floats write it
    return (whole.lstrip("0") or "0") if whole.isascii() and whole.isdigit() else unquote(name)


def _same_ids(names: Iterable[str], known: Collection[str]) -> dict[str, str]:
    """For each name, the known id that is the same, or else the same but for how it is written; or else itself."""
    exact, loose = set(known), {_plain(name): name for name in known}
    return {name: name if name in exact else loose.get(_plain(name), name) for name in names}


def _mismatch(kind: str, judged: Iterable[str], known: Iterable[str]) -> InputError:
    return InputError(
        f'none of the judgements\' {kind} ids, such as "{min(judged, default="")}", match the {kind} ids, such as '
        f'"{min(known, default="")}"; check that they belong together, and that --id named the right column'
    )


def plot_precision(results: Mapping[str, Measures]) -> "Figure":
    """Precision against recall, with a line for each name."""
    figure = need("plot", "matplotlib.figure").Figure(figsize=(6, 4), layout="constrained")
    axes = figure.subplots()
    lines = [axes.plot(RECALLS, each.precision, marker="o", markersize=3)[0] for each in results.values()]
    legend = axes.legend(lines, [f"{name} (MAP {each.map:.3f})" for name, each in results.items()], frameon=False)
    for text in legend.get_texts():
        text.set_parse_math(False)
    axes.set(xlabel="recall", ylabel="interpolated precision", xticks=RECALLS, ylim=(0, None))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    return figure
