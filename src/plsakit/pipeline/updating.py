"""Teaching fitted topics further documents, and the new words in them."""

import itertools
from typing import Any

import numpy as np
import scipy.sparse as sp

from plsakit.backends.budget import Disk
from plsakit.backends.disk import DiskCounts
from plsakit.backends.scratch import stack_on_disk
from plsakit.corpus.readers import ReadOptions
from plsakit.errors import InputError
from plsakit.pipeline.drafts import Drafts
from plsakit.pipeline.pairs import Pairs
from plsakit.pipeline.streaming import Summary, chunk_size
from plsakit.pipeline.topics import Topics
from plsakit.storage import Arrays


def update(
    topics: Topics,
    source: Any,
    reading: ReadOptions,
    disk: Disk,
    *,
    new_words: int | None = None,
    n_jobs: int | None = None,
) -> tuple[Topics, Summary]:
    """New topics that have also learnt from `source`, and from at most `new_words` words that it brings."""
    if not hasattr(topics.fitted, "partial_fit"):
        raise InputError(
            f"{topics.state.name} is not fitted by EM, so it cannot be updated; fit it again on all documents"
        )
    if new_words is not None and new_words < 0:
        raise InputError(f"new_words is the most words to add, and must be 0 or more, not {new_words}")
    drafts, ids = Drafts(topics.encoder, disk, n_jobs), []
    for chunk in topics.read_chunks(source, reading, chunk_size(disk)):
        drafts.add(chunk)
        ids += chunk.ids.to_list() if topics.pairs else []
    if topics.pairs and not chunk.pairs:
        raise InputError(f"the model was fitted on pairs, and {chunk.name} holds none; give pairs like its own")
    encoder = topics.encoder.grown(drafts.tally, chunk, new_words)
    counts, outcome = drafts.finish(encoder)
    if not len(counts):
        raise InputError(f"{chunk.name} has no word that the model knows or could add; see --text and --new-words")

    model = type(topics.fitted).from_state(*topics.fitted.state())
    model.set_params(backend=disk, n_jobs=n_jobs).partial_fit(counts)
    before = topics.fitted.document_arrays()
    rows = {name: _stacked(before[name], array, disk) for name, array in model.document_arrays().items()}
    pairs = None
    if topics.pairs:
        pairs, rows = _merged(topics.pairs, list(itertools.compress(ids, np.concatenate(outcome.filled))), counts, rows)
    vars(model).update(rows)
    summary = Summary.of(chunk, outcome.n_rows, encoder, outcome.reasons)
    updated = Topics.of(model, encoder, pairs, summary.source)
    updated.labels = list(topics.labels)
    return updated, summary


def _stacked(old: np.ndarray, new: np.ndarray, disk: Disk) -> np.ndarray:
    parts = [old, new.astype(old.dtype, copy=False)]
    return np.concatenate(parts) if disk.holds(4 * (old.nbytes + new.nbytes)) else stack_on_disk(parts, disk.folder)


def _merged(pairs: Pairs, ids: list[str], counts: DiskCounts, rows: Arrays) -> tuple[Pairs, Arrays]:
    """The old rows and the new as one set. A row that is in both has the items of both, and their mean mixture."""
    places: dict[str, int] = {}
    targets = [places.setdefault(name, len(places)) for name in [*pairs.ids, *ids]]
    lengths = rows["doc_lengths_"]
    merge = sp.csr_array((lengths, (targets, np.arange(len(targets)))))
    totals = merge.sum(axis=1)
    merged = {name: (merge @ a / totals[:, None]).astype(a.dtype) for name, a in rows.items() if a.ndim == 2}
    had = sp.csr_array((np.ones(len(pairs.items)), pairs.items, pairs.starts), shape=(len(pairs.ids), counts.shape[1]))
    return Pairs.of(list(places), (merge @ sp.vstack([had, counts[:]])).tocsr()), merged | {"doc_lengths_": totals}
