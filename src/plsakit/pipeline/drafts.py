"""Counting an input that is too large to hold: its chunks wait on disk for the language, then for the vocabulary."""

import dataclasses
import functools
from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np

from plsakit.backends.budget import Disk
from plsakit.backends.disk import DiskCounts
from plsakit.backends.scratch import Spool
from plsakit.corpus.encoder import Corpus, Draft, Encoder
from plsakit.corpus.phrases import Neighbours
from plsakit.corpus.readers import Source
from plsakit.corpus.vocabulary import Tally
from plsakit.pipeline.sampling import Sampler

_MEMORY_PER_TERM, _LEAST_TERMS = 1000, 400_000  # a tallied term takes about a quarter of those bytes
_PAIRS_PER_TERM = 2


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


class Chunks:
    """An input, read once and kept on disk, with a random sample of it of up to `size` bytes."""

    def __init__(self, chunks: Iterable[Source], disk: Disk, size: int) -> None:
        self._spool, sampler, self._disk = Spool[Source](disk.folder), Sampler(size), disk
        self.highest = 0.0  # of the counts, if it is counts
        for chunk in sampler.watching(chunks):
            self._spool.append(dataclasses.replace(chunk, rows=chunk.rows.clear(), paths=()))
            if chunk.counts is not None:
                self.highest = max(self.highest, chunk.counts.data.max(initial=0))
        assert sampler.sample is not None
        self.sample = sampler.sample

    def __iter__(self) -> Iterator[Source]:
        return iter(self._spool)

    def clear(self) -> None:
        self._spool = Spool(self._disk.folder)

    def neighbours(self, encoder: Encoder, n_jobs: int | None) -> Neighbours:
        return summed((encoder.neighbours(chunk, n_jobs) for chunk in self), self._disk)


def summed(parts: Iterable[Neighbours], disk: Disk) -> Neighbours:
    most = _PAIRS_PER_TERM * most_terms(disk)
    return functools.reduce(lambda total, part: total.plus(part, most), parts)


class Drafts:
    """Chunks counted in full, and the tally of their terms."""

    def __init__(self, encoder: Encoder, disk: Disk, n_jobs: int | None) -> None:
        self.tally, self._encoder, self._disk, self._n_jobs = Tally(), encoder, disk, n_jobs
        self._spool, self._most_terms = Spool[Draft](disk.folder), most_terms(disk)

    def add(self, chunk: Source) -> None:
        draft = self._encoder.count(chunk, self._n_jobs)
        self.tally += Tally.of(draft.counts)
        if chunk.counts is None:
            self.tally.trim(self._most_terms)
        texts = None if draft.texts is None else draft.texts.clear()
        self._spool.append(dataclasses.replace(draft, texts=texts))

    def finish(self, encoder: Encoder) -> tuple[DiskCounts, Outcome]:
        """The counts of the encoder's words, without the documents that have none."""
        outcome = Outcome()

        def matrices() -> Iterator[object]:
            for draft in self._spool:
                outcome.note(corpus := encoder.finish(draft))
                yield corpus.counts[np.flatnonzero(outcome.filled[-1])]

        return DiskCounts(matrices(), self._disk.folder), outcome
