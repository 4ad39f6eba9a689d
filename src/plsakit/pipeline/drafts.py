"""Counting an input that is too large to hold: its chunks wait on disk until the vocabulary is known."""

import dataclasses
import itertools
import pickle
from collections import Counter
from collections.abc import Iterator

import numpy as np

from plsakit.backends.budget import Disk
from plsakit.backends.disk import DiskCounts
from plsakit.backends.scratch import ScratchFile
from plsakit.corpus.encoder import Corpus, Draft, Encoder
from plsakit.corpus.readers import Source
from plsakit.corpus.vocabulary import Tally

_MEMORY_PER_TERM, _LEAST_TERMS = 1000, 400_000  # a tallied term takes about a quarter of those bytes


def most_terms(disk: Disk) -> int:
    """How many different terms may be tallied at once."""
    return max(_LEAST_TERMS, disk.limit // _MEMORY_PER_TERM)


@dataclasses.dataclass
class Outcome:
    """What became of the rows of some chunks."""

    sizes: list[int] = dataclasses.field(default_factory=list)  # each chunk's documents that have a known word
    n_rows: int = 0
    reasons: Counter[str] = dataclasses.field(default_factory=Counter)
    filled: list[np.ndarray] = dataclasses.field(default_factory=list)  # for each chunk, whether each document has

    def note(self, corpus: Corpus) -> None:
        self.filled.append(np.diff(corpus.counts.indptr) > 0)
        self.sizes.append(int(self.filled[-1].sum()))
        self.n_rows += len(corpus.reasons)
        self.reasons.update(filter(None, corpus.reasons))


class Drafts:
    """Chunks counted in full, and the tally of their terms."""

    def __init__(self, encoder: Encoder, disk: Disk, n_jobs: int | None) -> None:
        self.tally, self._encoder, self._disk, self._n_jobs = Tally(), encoder, disk, n_jobs
        self._file, self._ends, self._most_terms = ScratchFile(disk.folder), [0], most_terms(disk)

    def add(self, chunk: Source) -> None:
        draft = self._encoder.count(chunk, self._n_jobs)
        self.tally += Tally.of(draft.counts)
        if chunk.counts is None:
            self.tally.trim(self._most_terms)
        texts = None if draft.texts is None else draft.texts.clear()
        self._file.append(pickle.dumps(dataclasses.replace(draft, texts=texts), protocol=5))
        self._ends.append(self._file.size)

    def finish(self, encoder: Encoder) -> tuple[DiskCounts, Outcome]:
        """The counts of the encoder's words, without the documents that have none."""
        outcome = Outcome()

        def matrices() -> Iterator[object]:
            for start, stop in itertools.pairwise(self._ends):
                draft: Draft = pickle.loads(self._file.read(start, stop))  # a nameless file that only we have written
                outcome.note(corpus := encoder.finish(draft))
                yield corpus.counts[np.flatnonzero(outcome.filled[-1])]

        return DiskCounts(matrices(), self._disk.folder), outcome
