"""The test collections: documents, queries, and judgements of which documents answer which query."""

import functools
from pathlib import Path
from typing import NamedTuple

from benchmarks.corpora import DATA
from plsakit.corpus.readers import read
from plsakit.evaluation.ranking import align
from plsakit.retrieval.files import read_judgements, read_queries

COLLECTIONS = {
    "med": ("MED.ALL", "MED.QRY", "MED.REL"),
    "cran": ("cran.all.1400", "cran.qry", "cranqrel"),
    "cacm": ("cacm.all", "query.text", "qrels.text"),
    "cisi": ("CISI.ALL", "CISI.QRY", "CISI.REL"),
    "scifact": ("corpus.jsonl", "queries.jsonl", "qrels/test.tsv"),
}


class Collection(NamedTuple):
    documents: Path
    queries: dict[str, str]  # the judged ones
    judgements: dict[str, dict[str, int]]


@functools.cache
def load(name):
    """Every listed document counts as relevant, Cranfield's grade of -1 too."""
    documents, queries, judgements = (DATA / name / file for file in COLLECTIONS[name])
    texts = read_queries(queries)
    grades, _ = align(read_judgements(judgements), texts, read(documents).ids.to_list(), all_relevant=True)
    return Collection(documents, {query: texts[query] for query in grades}, grades)
