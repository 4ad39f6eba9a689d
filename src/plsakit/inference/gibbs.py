"""The collapsed Gibbs sampler under LDA and BTMM:  P(z_i = z | rest) ∝ (n_dz + α_z) (n_zw + η) / (n_z + Vη).

Documents and words are each cut into P groups, and the tokens thus into P² blocks. The P blocks of a round share no
document and no word, so threads can take them side by side. They would still share the totals n_z, and letting those
go stale would bias the chain. So each topic's mass on each group of words is drawn, and only the rest of φ collapsed:

    ρ_z ~ Dirichlet(n_zg + V_g η)          P(z_i = z | rest, ρ) ∝ (n_dz + α_z) ρ_zg (n_zw + η) / (n_zg + V_g η)

The blocks are then independent and the posterior is exact. With one group, ρ = 1 and this is the equation above.

BTMM is defined by that draw. LDA is defined by its posterior, which it reaches sooner by the kernel's restless draw.
"""

import math
from functools import partial

import numpy as np

from plsakit.backends.budget import free_memory
from plsakit.backends.rows import Rows, split_table
from plsakit.backends.threads import Threads
from plsakit.errors import InputError
from plsakit.inference.loop import Betas, Loop, Progress, Step
from plsakit.inference.plain import PlainEquations
from plsakit.inference.priors import next_document_prior, next_word_prior
from plsakit.kernels import tables
from plsakit.kernels.gibbs import count_topics, draw_topics, resample

NO_PRIOR = 1e-15  # never outweighs a count, but settles the 0/0 of a one-token document as the limit α → 0 does
_LONGEST = 2**24  # float32 counts exactly up to here
_TOKEN_BYTES, _ENTRY_BYTES = 12, 32  # to hold a token, and to sort a non-zero into its block
_DRAWS = 4  # of ρ in a sweep; a topic's words can move between the groups only as fast as ρ follows them
_TOKEN_COST, _BLOCK_COST, _MOST_GROUPS = 64, 2_000_000, 64  # costs are in columns of a table


def check_tokens(rows: Rows, n_words: int, n_topics: int, memory: float = math.inf) -> None:
    """Refuse counts that cannot be expanded into tokens, within the memory that is free and `memory` bytes."""
    way_out = 'use PLSA, or LDA with method="variational"'
    if (fractions := np.flatnonzero(rows.counts != np.rint(rows.counts))).size:
        raise InputError(
            f"Gibbs sampling needs whole counts, but one is {rows.counts[fractions[0]]:g}; round them, or {way_out}"
        )
    lengths, word_counts = rows.margins(n_words)
    table_bytes = 4 * tables.padded(n_topics) * (rows.n_rows + n_words)
    needed = _TOKEN_BYTES * lengths.sum() + _ENTRY_BYTES * len(rows.counts) + 4 * table_bytes
    if needed > (room := min(memory, free_memory())):
        raise InputError(
            f"Gibbs sampling {lengths.sum():,.0f} tokens needs {math.ceil(needed / 1e6):,} MB of memory, "
            f"and {int(room / 1e6):,} MB is {'allowed' if room == memory else 'free'}; {way_out}"
        )
    if (most := max(lengths.max(), word_counts.max())) > _LONGEST:
        raise InputError(
            f"Gibbs sampling takes up to {_LONGEST:,} tokens of one document or word, not {most:,.0f}; {way_out}"
        )


def count_groups(n_tokens: float, n_topics: int) -> int:
    """P: the largest power of two whose blocks are worth waking a thread for. It depends on the data alone."""
    most = math.sqrt(n_tokens * (tables.padded(n_topics) + _TOKEN_COST) / _BLOCK_COST)
    return min(2 ** int(math.log2(max(most, 1))), _MOST_GROUPS)


class Sampler(PlainEquations):
    """A chain over the topics of checked tokens. To the EM loop it is a model whose iteration is a sweep.

    `doc_prior` is α for each topic and `word_prior` is η. Words without a token are no part of the model.
    """

    def __init__(
        self,
        rows: Rows,
        n_words: int,
        doc_prior: np.ndarray,
        word_prior: float,
        seed: int,
        threads: Threads,
        n_groups: int | None = None,
    ) -> None:
        self.doc_prior, self.word_prior, self.threads = doc_prior, word_prior, threads
        self.n_topics, self.n_words, self.rng = len(doc_prior), n_words, np.random.default_rng(seed)
        self.lengths, frequencies = rows.margins(n_words)
        # Words are dealt to the groups by frequency, then numbered so that a group's rows lie together.
        ranked = np.argsort(-frequencies, kind="stable")[: np.count_nonzero(frequencies)]
        self.n_groups = min(n_groups or count_groups(self.lengths.sum(), self.n_topics), len(ranked))
        groups = [ranked[group :: self.n_groups] for group in range(self.n_groups)]
        self.vocabulary, self.group_sizes = np.concatenate(groups), np.array([len(group) for group in groups])
        self._expand(rows)

    def _expand(self, rows: Rows) -> None:
        """Lay the tokens out block by block. Block (round r, word group g) has document group g + r."""
        n_groups, places = self.n_groups, np.zeros(self.n_words, np.int32)
        places[self.vocabulary] = np.arange(len(self.vocabulary))
        words, documents = places[rows.indices], np.arange(rows.n_rows, dtype=np.int32).repeat(np.diff(rows.indptr))
        middles = (self.lengths.cumsum() - self.lengths / 2) / self.lengths.sum()
        doc_groups = (middles * n_groups).astype(np.int16)[documents]
        word_groups = np.arange(n_groups, dtype=np.int16).repeat(self.group_sizes)[words]
        blocks = (doc_groups - word_groups) % n_groups * n_groups + word_groups
        self.bounds = np.r_[0, np.bincount(blocks, rows.counts, n_groups**2).cumsum()].astype(np.int64)
        order = np.argsort(blocks, kind="stable")
        repeats = rows.counts[order].astype(np.int64)
        self.documents, self.words = documents[order].repeat(repeats), words[order].repeat(repeats)

    def start(self, factors: tuple[np.ndarray, np.ndarray] | None = None) -> None:
        """Draw each token's topic ∝ θ_dz φ_zw from factors (documents, topics) and (words, topics), or evenly."""
        if factors is None:
            self.assign(self.rng.integers(self.n_topics, size=len(self.words), dtype=np.int32))
            return
        mixtures, word_topic = tables.as_table(factors[0]), tables.as_table(factors[1][self.vocabulary])
        topics, firsts = np.empty_like(self.words), self.bounds[:: self.n_groups]
        seeds = self.rng.integers(2**63, size=self.n_groups).tolist()

        def task(turn: int) -> None:
            run = slice(firsts[turn], firsts[turn + 1])
            draw_topics(self.documents[run], self.words[run], mixtures, word_topic, seeds[turn], topics[run])

        self.threads.map(task, range(self.n_groups))
        self.assign(topics)

    def assign(self, topics: np.ndarray) -> None:
        """Give the tokens these topics, and count them."""
        self.topics, self.n_samples = topics, 0
        self.doc_counts = tables.zeros(len(self.lengths), self.n_topics)
        self.word_counts = tables.zeros(len(self.vocabulary), self.n_topics)
        sides = [(self.documents, self.doc_counts), (self.words, self.word_counts)]
        self.threads.map(lambda side: count_topics(side[0], topics, side[1]), sides)
        groups = np.split(self.word_counts, self.group_sizes.cumsum()[:-1])
        self.totals = np.array([group.sum(axis=0, dtype=np.float64) for group in groups])
        self._sums = [tables.zeros(*counts.shape) for _, counts in sides]

    def iterate(self, betas: Betas, momentum: float) -> float:
        """One sweep. Returns the mean log probability of a token's word, given all other tokens and their topics."""
        n_groups, priors = self.n_groups, self.group_sizes[:, None] * self.word_prior
        doc_prior, restless = tables.as_row(self.doc_prior, self.n_topics), bool(self.doc_prior.max() > NO_PRIOR)
        seeds, log_sum = self.rng.integers(2**63, size=n_groups**2).tolist(), 0.0
        chain = self.documents, self.words, self.topics, self.doc_counts, self.word_counts
        # The kernel takes blocks in pairs. A lone block goes with an empty one.
        paired = np.minimum(np.arange(n_groups + n_groups % 2), n_groups - 1)

        def task(sizes: np.ndarray, masses: np.ndarray, turn: int, first: int) -> float:
            bounds = self.bounds[turn * n_groups + np.minimum(first + np.arange(3), n_groups)]
            pair = sizes[first : first + 2].ravel(), masses[first : first + 2].ravel()
            return resample(bounds, *chain, *pair, doc_prior, self.word_prior, restless, seeds[turn * n_groups + first])

        for turns in np.array_split(np.arange(n_groups), min(n_groups, _DRAWS)):
            sizes, masses = (self.totals + priors)[paired], self._draw_masses(priors)[paired]
            for turn in turns:
                log_sum += sum(self.threads.map(partial(task, sizes, masses, turn), range(0, n_groups, 2)))
            self.totals = np.abs(np.rint(sizes[:n_groups] - priors))
        others = np.maximum(self.lengths - 1, 0) + self.doc_prior.sum()
        return float((log_sum - (self.lengths * np.log(others)).sum()) / len(self.topics))

    def _draw_masses(self, priors: np.ndarray) -> np.ndarray:
        """ρ, as a table (groups, topics). The draw is in logs, since a gamma variate of tiny shape rounds to 0."""
        shapes = self.totals[:, : self.n_topics] + priors
        logs = np.log(self.rng.standard_gamma(shapes + 1)) - self.rng.standard_exponential(shapes.shape) / shapes
        masses = np.exp(np.maximum(logs - logs.max(axis=0), -20))
        return tables.as_table(masses / masses.sum(axis=0))

    def run(self, n_sweeps: int, learn: tuple[bool, bool], progress: Progress | None = None) -> list[Step]:
        """Sweep, learning α and η as `learn` says in the first half, and averaging the samples of the second."""
        loop = Loop(self, n_sweeps, 0.0, False, progress)
        for sweep in range(n_sweeps):
            loop.step(Betas())
            if n_sweeps // 10 <= sweep < n_sweeps // 2:  # the first counts say more of the start than of the data
                self.learn_priors(*learn)
            elif sweep >= n_sweeps // 2:
                self.record()
        return loop.history

    def learn_priors(self, documents: bool, words: bool) -> None:
        """Move α, η or both a step toward the values under which the present counts are likeliest."""
        if documents:
            self.doc_prior = next_document_prior(self.doc_prior, self.doc_counts, self.lengths, self.threads)
        if words:
            totals, n_words = self.totals.sum(axis=0)[: self.n_topics], len(self.vocabulary)
            self.word_prior = next_word_prior(self.word_prior, self.word_counts, totals, n_words, self.threads)

    def record(self) -> None:
        """Add the present counts to the average."""
        pairs = zip(self._sums, (self.doc_counts, self.word_counts), strict=True)
        parts = [(sums[run], counts[run]) for sums, counts in pairs for run in split_table(sums)]
        self.threads.map(lambda part: np.add(*part, out=part[0]), parts)
        self.n_samples += 1

    def estimate(self) -> tuple[np.ndarray, np.ndarray]:
        """The recorded samples' mean counts plus the priors, (words, topics) and (documents, topics)."""
        doc_counts, used = (sums[:, : self.n_topics] / np.float32(self.n_samples) for sums in self._sums)
        word_counts = np.full((self.n_words, self.n_topics), NO_PRIOR, np.float32)
        word_counts[self.vocabulary] = used + np.float32(self.word_prior)
        return word_counts, doc_counts + self.doc_prior.astype(np.float32)
