"""plsakit search"""

from collections.abc import Mapping, Sized
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from plsakit.cli.options import Jobs, Json
from plsakit.cli.output import say, show, show_json
from plsakit.cli.searching import RANKER_HELP, Queries, ReadingLater, TermWeight
from plsakit.errors import InputError

if TYPE_CHECKING:
    from plsakit.retrieval import Hit


def command(
    index: Annotated[Path, Argument(metavar="INDEX", help="An index saved by index.")],
    reading: ReadingLater,
    words: Annotated[list[str] | None, Argument(metavar="[WORDS]...", help="What to look for.")] = None,
    like: Annotated[str | None, Option(metavar="ID", help="Instead, find documents like this one.")] = None,
    queries: Queries = None,
    run: Annotated[Path | None, Option(metavar="FILE", help="With --queries, write a TREC run.")] = None,
    top: Annotated[
        int | None, Option("--top", "-n", min=1, metavar="N", help="Hits for a query.  [default: 10; 1000 in a run]")
    ] = None,
    ranker: Annotated[str, Option(metavar="NAME", help=RANKER_HELP)] = "hybrid",
    term_weight: TermWeight = None,
    as_json: Json = False,
    jobs: Jobs = None,
) -> None:
    """Find the documents that match some words, a document, or each query in a file."""
    if bool(words) + (like is not None) + (queries is not None) != 1 or (run and not queries):
        raise InputError("give the words to look for, or --like ID, or --queries FILE with or without --run FILE")
    ranking: dict[str, Any] = {"ranker": ranker, "term_weight": term_weight}

    from plsakit.retrieval import Index

    opened = Index.load(index)
    if queries is None:
        text = " ".join(words or ())
        hits = opened.search(text, top or 10, **ranking) if like is None else opened.similar(like, top or 10, **ranking)
        if not hits:
            is_unknown = like is None and not opened.known_words(text)
            say(
                "No results: no word of the query is in the index (stop words are not)."
                if is_unknown
                else "No results."
            )
        if as_json:
            show_json([hit.as_dict() for hit in hits])
        else:
            _show(hits)
        return

    from plsakit.retrieval.files import read_queries, write_run
    from plsakit.storage import check_output

    texts = read_queries(queries, reading())
    if run:
        check_output(run, [index, queries])
        found = opened.run(texts, top or 1000, n_jobs=jobs, **ranking)
        write_run(found, run, ranker)
        _say_unanswered(found)
        say(f"Wrote the results of {len(found):,} queries to {run}")
        return
    answers = {name: opened.search(text, top or 10, **ranking) for name, text in texts.items()}
    _say_unanswered(answers)
    if as_json:
        show_json({name: [hit.as_dict() for hit in hits] for name, hits in answers.items()})
        return
    for name, hits in answers.items():
        show(f"Query {name}: {' '.join(texts[name].split())}")
        _show(hits)


def _say_unanswered(results: Mapping[str, Sized]) -> None:
    from plsakit.retrieval.files import some

    if unanswered := [name for name, hits in results.items() if not hits]:
        say(f"Note: no results for these queries, whose words are not in the index: {some(unanswered)}")


def _show(hits: "list[Hit]") -> None:
    for rank, hit in enumerate(hits, 1):
        show(f"{rank:>2}. {hit.id}  (score {hit.score:.3f})")
        show(f"    {hit.snippet}")
        for name, values in (("words", ", ".join(hit.words[:12])), ("topics", "; ".join(hit.topics))):
            if values:
                show(f"    {name}: {values}")
