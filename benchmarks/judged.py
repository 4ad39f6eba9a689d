"""The test collections: documents, queries, and judgements of which documents answer which query."""

import functools
import json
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


def further_claims():
    """SciFact's claims outside its test set, each with the abstracts that hold its evidence, if any do."""
    test = load("scifact")
    rows = map(json.loads, (DATA / "scifact" / "queries.jsonl").read_text("utf-8").splitlines())
    claims = {row["_id"]: row for row in rows if row["metadata"] and row["_id"] not in test.queries}
    grades = {name: dict.fromkeys(row["metadata"], 1) for name, row in claims.items()}
    return Collection(test.documents, {name: row["text"] for name, row in claims.items()}, grades)
