"""Everything that the page shows, and nothing else, as data for its script."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from plsakit.corpus.frames import as_text
from plsakit.corpus.readers import Source
from plsakit.evaluation.ranks import largest, relevance
from plsakit.pipeline.analysis import Analysis
from plsakit.pipeline.grouping import Grouping
from plsakit.report import layout
from plsakit.report.excerpts import excerpt

DISTINCTIVENESS = np.linspace(0, 0.8, 9)  # the stops of the slider; at 1, the rarest words would tie for the top
_WORDS, _RELATED = 15, 4
_MOST_EXCERPTS, _EXCERPTS_EACH = 1_200, 6
_LOOKUP_WORDS, _SENSES = 30_000, 6
_LISTED_ROWS = 5


def content(analysis: Analysis, table: pl.DataFrame, groupings: Sequence[Grouping]) -> dict[str, Any]:
    """The page's data. `table` is the analysis's `topic_table`."""
    topics, n_topics = analysis.topics, len(analysis.topics)
    joint = topics.components * topics.shares[:, None].astype(np.float32)  # P(z, w)
    overall = joint.sum(axis=0)
    n_tokens = float(topics.fitted.word_counts_.sum())
    rankings = [_rankings(topic, overall) for topic in topics.components]
    shown = np.union1d(largest(overall, _LOOKUP_WORDS), np.concatenate(rankings, axis=None))
    shown = shown[np.argsort(-overall[shown], kind="stable")]
    position = np.zeros(len(overall), np.int64)
    position[shown] = np.arange(len(shown))

    circles, related = (
        layout.place(analysis.similarity, analysis.shares),
        layout.neighbours(analysis.similarity, _RELATED),
    )
    typical = analysis.typical(min(_EXCERPTS_EACH, max(1, _MOST_EXCERPTS // n_topics)))
    rows = table.drop("words", "topic").with_columns(pl.col(pl.Float64).round(5)).to_dicts()
    for z, row in enumerate(rows):
        words = np.unique(rankings[z])
        row["labelled"] = topics.labels[z] is not None
        row["rankings"] = position[rankings[z]].tolist()
        row["counts"] = dict(zip(position[words].tolist(), _rounded(joint[z, words] * n_tokens, 1), strict=True))
        row["circle"] = _rounded(circles[z])
        row["related"] = [[y, round(alike, 2)] for y in related[z].tolist() if (alike := analysis.similarity[z, y]) > 0]
        row["documents"] = [_document(analysis, document, z, groupings) for document in typical[z]]
    return {
        "topics": rows,
        "links": layout.links(analysis.similarity),
        "vocabulary": {
            "size": len(overall),
            "words": [topics.vocabulary[column] for column in shown],
            "counts": _rounded(overall[shown] * n_tokens, 1),
            "senses": _senses(joint.T[shown]),
        },
        "mean": _rounded(np.asarray(np.nanmean(analysis.mixtures, axis=0, dtype=np.float64))),
        "groupings": [_prevalence(analysis, grouping) for grouping in groupings],
        "health": _health(analysis),
    }


def _rounded(values: np.ndarray, digits: int = 4) -> list[Any]:
    """For JSON: short, and null in place of NaN."""
    values = values.astype(np.float64).round(digits)
    return np.where(np.isfinite(values), values.astype(object), np.array(None)).tolist()


def _rankings(topic: np.ndarray, overall: np.ndarray) -> np.ndarray:
    """The topic's top words at each stop of the slider."""
    likely = largest(topic, 2_000)
    return np.array([likely[largest(relevance(topic[likely], overall[likely], d), _WORDS)] for d in DISTINCTIVENESS])


def _senses(joint: np.ndarray) -> list[list[int]]:
    """For each word, its main topics and their P(z|w) in per cent, as one flat list of pairs."""
    n = min(_SENSES, joint.shape[1])
    best = np.argsort(-joint, axis=1, kind="stable")[:, :n]
    percent = np.rint(100 * np.take_along_axis(joint, best, 1) / joint.sum(axis=1, keepdims=True).clip(1e-30))
    kept = np.maximum(1, (percent >= 3).sum(axis=1)).tolist()
    pairs = np.stack([best, percent.astype(np.int64)], axis=2).reshape(len(joint), -1).tolist()
    return [row[: 2 * size] for row, size in zip(pairs, kept, strict=True)]


def _document(analysis: Analysis, document: int, topic: int, groupings: Sequence[Grouping]) -> dict[str, Any]:
    source, row, mixture = analysis.source, int(analysis.corpus.parents[document]), analysis.doc_topic[document]
    name = source.ids[row]
    main = [z for z in largest(mixture, 4).tolist() if mixture[z] >= 0.05 and z != topic]
    return {
        "name": name[:80] if source.id_column or name != str(analysis.row_numbers[row]) else f"Row {name}",
        "groups": [[grouping.column, _value(source, grouping, row)] for grouping in groupings],
        "mixture": [[z, round(float(mixture[z]), 3)] for z in [topic, *main[:3]]],
        "excerpt": excerpt(analysis, document, topic),
    }


def _value(source: Source, grouping: Grouping, row: int) -> str:
    return (as_text(source.rows[grouping.column][row : row + 1])[0] or "").strip()[:40]


def _prevalence(analysis: Analysis, grouping: Grouping) -> dict[str, Any]:
    ungrouped = int((grouping.codes < 0).sum())
    grouping, found = analysis.by_group(grouping)
    return {
        "column": grouping.column,
        "period": grouping.period,
        "days": [day.toordinal() for day in grouping.starts or ()],
        "names": grouping.names,
        "sizes": found.n_units.tolist(),
        "undated": ungrouped,
    } | {name: _rounded(getattr(found, name).T) for name in ("share", "low", "high")}


def _health(analysis: Analysis) -> dict[str, Any]:
    model, left_out = analysis.topics.fitted, defaultdict(list)
    for row, reason in zip(analysis.row_numbers.tolist(), analysis.corpus.reasons, strict=True):
        if reason:
            left_out[reason].append(row)
    return {
        "converged": bool(model.converged_),
        "objective": _rounded(np.array([step.objective for step in model.history_], float), 6),
        "beta": _rounded(np.array([step.beta for step in model.history_], float), 6),
        "diversity": round(analysis.diversity(), 3),
        "rows": len(analysis.source),
        "leftOut": [[reason, len(rows), rows[:_LISTED_ROWS]] for reason, rows in sorted(left_out.items())],
    }
