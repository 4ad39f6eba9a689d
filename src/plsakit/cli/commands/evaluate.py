"""plsakit evaluate"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from plsakit.cli.options import Jobs, Json, Reading
from plsakit.cli.output import say, show, show_json
from plsakit.cli.searching import RANKER_HELP, Queries, TermWeight
from plsakit.errors import InputError


def command(
    sources: Annotated[list[Path], Argument(metavar="INDEX | RUN...", help="An index, with --queries, or TREC runs.")],
    judgements: Annotated[Path, Option("--judgements", "--qrels", metavar="FILE", help="In TREC, SMART or BEIR form.")],
    reading: Reading,
    queries: Queries = None,
    rankers: Annotated[list[str] | None, Option("--ranker", metavar="NAME", help=f"{RANKER_HELP} Repeat it.")] = None,
    term_weight: TermWeight = None,
    all_relevant: Annotated[bool, Option("--all-relevant", help="Give every judged document the grade 1.")] = False,
    plot: Annotated[Path | None, Option(metavar="FILE", help="Draw precision by recall: .png, .svg or .pdf.")] = None,
    as_json: Json = False,
    jobs: Jobs = None,
) -> None:
    """Measure rankers or runs against judgements: MAP, nDCG@10 and precision at nine levels of recall."""
    from plsakit.evaluation.ranking import RECALLS, plot_precision
    from plsakit.report import plots
    from plsakit.retrieval import Index
    from plsakit.retrieval.files import read_queries
    from plsakit.retrieval.judging import judge_index, judge_runs
    from plsakit.storage import is_saved

    if plot:
        plots.check_output(plot, [*sources, judgements, *([queries] if queries else [])])
    texts = None if queries is None else read_queries(queries, reading)
    if any(map(is_saved, sources)):
        if texts is None or len(sources) > 1:
            raise InputError("give one index and its --queries FILE, or else TREC runs")
        results, notes = judge_index(
            Index.load(sources[0]), texts, judgements, rankers or ["hybrid", "bm25"],
            term_weight=term_weight, all_relevant=all_relevant, n_jobs=jobs,
        )  # fmt: skip
    elif rankers or term_weight is not None:
        raise InputError("a run is ranked already; --ranker and --term-weight go with an index")
    else:
        results, notes = judge_runs(sources, judgements, texts, all_relevant=all_relevant)
    for note in notes:
        say(f"Note: {note}")

    if as_json:
        show_json({name: each._asdict() | {"mean_precision": each.mean_precision} for name, each in results.items()})
    else:
        width = max(map(len, results))
        show(f"{'':<{width}}  queries     MAP  nDCG@10  precision at recall {RECALLS[0]} to {RECALLS[-1]}{'mean':>29}")
        for name, each in results.items():
            precision = " ".join(f"{value:.3f}" for value in (*each.precision, each.mean_precision))
            show(f"{name:<{width}}  {each.n_queries:>7}  {each.map:.4f}   {each.ndcg:.4f}  {precision}")
    if plot:
        plots.save(plot_precision(results), plot)
