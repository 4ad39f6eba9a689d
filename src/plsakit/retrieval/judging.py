"""Measuring an index's rankers, or runs in files, against a file of judgements."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

from plsakit.errors import InputError
from plsakit.evaluation.ranking import Measures, align, measure
from plsakit.retrieval.files import read_judgements, read_queries, read_run, some
from plsakit.retrieval.index import Index
from plsakit.retrieval.rankers import RANKERS
from plsakit.storage import PathLike

Verdict = tuple[dict[str, Measures], list[str]]  # by the name of the ranker or run; and notes on what did not match


def judge_index(
    index: Index,
    queries: Any,
    judgements: PathLike,
    rankers: Iterable[str] = ("hybrid", "bm25"),
    *,
    term_weight: float | None = None,
    all_relevant: bool = False,
    n_jobs: int | None = None,
) -> Verdict:
    """Measure each ranker's first 1,000 hits. `queries` is a file or texts by id; those without judgements are idle."""
    given, ids = queries if isinstance(queries, Mapping) else read_queries(queries), set(index.ids)
    texts = {str(query): text for query, text in given.items()}
    grades, notes = align(read_judgements(judgements), texts, ids, all_relevant=all_relevant)
    if absent := [query for query in grades if query not in texts]:
        notes.append(f"judged queries that are not among the queries are left out: {some(absent)}")
        grades = {query: own for query, own in grades.items() if query in texts}
    if absent := sorted({document for own in grades.values() for document in own} - ids):
        notes.append(f"judged documents that are not in the index count as missed: {some(absent)}")
    if absent := [query for query in grades if not index.known_words(texts[query])]:
        notes.append(f"queries with no known word score 0: {some(absent)}")
    weights = {name: term_weight if RANKERS.get(name) else None for name in rankers}
    if term_weight not in weights.values():
        raise InputError(f"{' and '.join(weights)} can take no term weight, having nothing but words to match")
    asked = {query: texts[query] for query in grades}
    runs = ((name, index.run(asked, ranker=name, term_weight=own, n_jobs=n_jobs)) for name, own in weights.items())
    return {name: measure(run, grades) for name, run in runs}, notes


def judge_runs(
    paths: Iterable[PathLike],
    judgements: PathLike,
    queries: Collection[str] | None = None,
    *,
    all_relevant: bool = False,
) -> Verdict:
    """Measure TREC runs. A run lacks the queries that found nothing, so `queries` can give all their ids, in order."""
    given, results, notes = read_judgements(judgements), {}, []
    for path in paths:
        run = read_run(path)
        asked = queries or (sorted(run, key=int) if all(query.isdecimal() for query in run) else run)
        grades, found = align(given, asked, {doc for hits in run.values() for doc in hits}, all_relevant=all_relevant)
        if absent := [query for query in grades if query not in run]:
            found.append(f"judged queries that {path} lacks score 0: {some(absent)}")
        results[str(path)] = measure(run, grades)
        notes += found
    return results, list(dict.fromkeys(notes))
