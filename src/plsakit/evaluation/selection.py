"""Choosing the number of topics: fit several, each from several seeds, and recommend one."""

import dataclasses
import itertools
import math
from collections.abc import Callable, Iterable
from numbers import Integral
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from plsakit.backends.checking import checked_rows
from plsakit.errors import InputError
from plsakit.evaluation.coherence import coherence_in, diversity
from plsakit.evaluation.ranks import top_words
from plsakit.evaluation.stability import refit, stability

if TYPE_CHECKING:
    import polars as pl

_LADDER = (2, 4, 8, 16, 32, 64, 128)
_HELD_OUT_SHARE, _MOST_HELD_OUT, _FEWEST_DOCUMENTS = 0.2, 3_000, 10
_WORTH_DOUBLING = 0.06  # of the largest gain over the unigram model
_NO_GAIN = 0.01  # nats per token
_RESOLUTION, _MOST_TRIALS = 1.12, 14


class Trial(NamedTuple):
    """One number of topics, with each measure's mean over the seeds."""

    n_topics: int
    perplexity: float  # on held-out documents
    perplexity_low: float  # the best seed's
    perplexity_high: float
    coherence: float  # NPMI of the top ten words
    diversity: float
    stability: float | None  # None with a single seed


@dataclasses.dataclass(frozen=True, repr=False)
class Selection:
    """The trials in order of size, and the recommended `n_topics` with its `reason`."""

    trials: list[Trial]
    unigram: float  # the perplexity of a single topic
    n_topics: int
    reason: str

    def table(self) -> "pl.DataFrame":
        import polars as pl

        table = pl.DataFrame(self.trials, list(Trial._fields), orient="row").cast({"stability": pl.Float64})
        return table.with_columns(recommended=pl.col("n_topics") == self.n_topics)

    def lines(self) -> list[str]:
        lines = ["topics  perplexity   best seed  coherence  diversity  stability"]
        for trial in self.trials:
            stable = "-" if trial.stability is None else f"{trial.stability:.2f}"
            measures = f"{trial.perplexity:10,.1f}  {trial.perplexity_low:10,.1f}  {trial.coherence:9.3f}"
            measures += f"  {trial.diversity:9.2f}  {stable:>9}"
            lines.append(f"{trial.n_topics:6}  {measures}{'  <' if trial.n_topics == self.n_topics else ''}")
        return [*lines, f"Recommended: {self.n_topics}. {self.reason}"]

    def __repr__(self) -> str:
        return "\n".join(self.lines())


def sweep(
    estimator: Any,
    counts: Any,
    candidates: Iterable[int] | None = None,
    *,
    n_seeds: int = 3,
    units: np.ndarray | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Selection:
    """Fit copies of `estimator` with each of the `candidates` as its number of topics, and recommend one.

    Without candidates, the number doubles until held-out perplexity stops falling, and the search then closes in.
    Documents with the same number in `units`, such as passages of one text, are held out together.
    `progress` is called before each fit with its number of topics and the number of its run.
    """
    listed = None if candidates is None else sorted(set(candidates))
    if listed is not None and not (listed and all(isinstance(k, Integral) and k >= 1 for k in listed)):
        raise InputError(f"the numbers of topics to try must be whole and at least 1, not {listed}")
    if not isinstance(n_seeds, Integral) or n_seeds < 1:
        raise InputError(f"the number of seeds must be whole and at least 1, not {n_seeds!r}")
    train, test = _split(checked_rows(counts).matrix(np.shape(counts)[1]), units)
    trials: dict[int, Trial] = {}

    def attempt(n_topics: int) -> None:
        if n_topics not in trials:
            trials[n_topics] = _trial(estimator, train, test, int(n_topics), n_seeds, progress)

    from plsakit.models.plsa import PLSA

    unigram = PLSA(1, beta=1.0, max_iter=1).fit(train).perplexity(test)
    if listed is not None:
        for n_topics in listed:
            attempt(n_topics)
    else:
        fewest = len(getattr(estimator, "seed_words", None) or ()) + 1
        _search(attempt, trials, unigram, fewest, most=max(fewest, 2, min(train.shape[0] // 3, train.shape[1] // 2)))
    return recommend(trials.values(), unigram)


def _split(counts: Any, units: np.ndarray | None) -> tuple[Any, Any]:
    """Training and held-out documents, none of them empty."""
    filled = np.flatnonzero(np.diff(counts.indptr))
    if len(filled) < _FEWEST_DOCUMENTS:
        raise InputError(
            f"choosing the number of topics takes at least {_FEWEST_DOCUMENTS} documents with words, and there are "
            f"{len(filled)}; give the number with -k, or split long documents with --passages"
        )
    names, unit_of = np.unique(filled if units is None else units[filled], return_inverse=True)
    if len(names) < _FEWEST_DOCUMENTS:  # a few books: only their passages can be held out
        unit_of = np.arange(len(filled))
    place = np.random.default_rng(0).permutation(unit_of.max() + 1)[unit_of]
    share = min(_HELD_OUT_SHARE, _MOST_HELD_OUT / len(filled))
    held_out = place < share * (unit_of.max() + 1)
    return counts[filled[~held_out]], counts[filled[held_out]]


def _trial(
    estimator: Any, train: Any, test: Any, n_topics: int, n_seeds: int, progress: Callable[[int, int], None] | None
) -> Trial:
    fits, scores = [], []
    for run in range(n_seeds):
        if progress:
            progress(n_topics, run)
        model = refit(estimator, train, n_topics, run)
        fits.append(model.components_)
        top = top_words(model.components_)
        scores.append((model.perplexity(test), coherence_in(top, train.indptr, train.indices).mean(), diversity(top)))
    perplexities, npmi, distinct = np.array(scores).T
    pairs = [stability(fit, [other]).mean() for run, fit in enumerate(fits) for other in fits[:run]]
    measures = perplexities.mean(), perplexities.min(), perplexities.max(), npmi.mean(), distinct.mean()
    return Trial._make([n_topics, *map(float, measures), float(np.mean(pairs)) if pairs else None])


def _search(attempt: Callable[[int], None], trials: dict[int, Trial], unigram: float, fewest: int, most: int) -> None:
    for n_topics in sorted({min(max(k, fewest), most) for k in _LADDER}):
        attempt(n_topics)
        if _enough(trials.values(), unigram).n_topics * 4 <= n_topics:
            break
    if _levels_off(trials.values(), unigram):
        while len(trials) < _MOST_TRIALS and (gaps := _gaps(trials, unigram)):
            attempt(gaps[0])
    else:
        best = recommend(trials.values(), unigram).n_topics
        for n_topics in (round(best / 4 * 3), round(best / 2 * 3)):
            if min(trials) < n_topics < max(trials):
                attempt(n_topics)


def _gaps(trials: dict[int, Trial], unigram: float) -> list[int]:
    """The middles of the gaps where a better answer may lie, smallest first."""
    worth = _worth(trials.values(), unigram)
    enough = _enough(trials.values(), unigram)
    return [
        round(math.sqrt(low * high))
        for low, high in itertools.pairwise(sorted(trials))
        if high > max(low + 1, low * _RESOLUTION)
        # A number in the gap may gain as much as the one above it, and is charged less.
        and (low == enough.n_topics or worth(trials[high]._replace(n_topics=low + 1)) > worth(enough))
    ]


def _gain(trial: Trial, unigram: float) -> float:
    """Over a single topic, by the best seed: an unlucky start says nothing of how many topics the data have."""
    return math.log(unigram / trial.perplexity_low)


def _worth(trials: Iterable[Trial], unigram: float) -> Callable[[Trial], float]:
    """A trial's gain, less a charge for each doubling of its topics."""
    charge = _WORTH_DOUBLING * max(_NO_GAIN, *(_gain(trial, unigram) for trial in trials))
    return lambda trial: _gain(trial, unigram) - charge * math.log2(trial.n_topics)


def _enough(trials: Iterable[Trial], unigram: float) -> Trial:
    return max(sorted(trials), key=_worth(trials, unigram))


def _levels_off(trials: Iterable[Trial], unigram: float) -> bool:
    return _enough(trials, unigram) != max(trials)


def recommend(trials: Iterable[Trial], unigram: float) -> Selection:
    """The number at which held-out perplexity levels off, or else the best balance of all measures."""
    tried = sorted(trials)
    best = max(_gain(trial, unigram) for trial in tried)
    if best < _NO_GAIN:
        chosen = tried[0]
        reason = "No number tried predicts held-out words 1% better than a single topic, so topics here may be noise."
    elif len(tried) == 1:
        chosen, reason = tried[0], "It is the only number tried."
    elif _levels_off(tried, unigram):
        chosen = _enough(tried, unigram)
        reason = (
            f"Held-out perplexity levels off there: up to {tried[-1].n_topics} topics, each doubling adds less than "
            f"{_WORTH_DOUBLING:.0%} of the gain over a single topic."
        )
    else:
        # Each measure counts as a share of its best value, so one that hardly varies cannot decide.
        measures = np.array([[_gain(t, unigram), 1 + t.coherence, t.diversity, t.stability or 1] for t in tried])
        chosen = tried[int(measures.clip(0).prod(axis=1).argmax())]
        reason = (
            f"Held-out perplexity is still falling at {tried[-1].n_topics} topics, so there is no one true number. "
            f"{chosen.n_topics} best balances prediction against coherent, distinct and stable topics, with "
            f"{_gain(chosen, unigram) / best:.0%} of the largest gain over a single topic."
        )
    return Selection(tried, unigram, chosen.n_topics, reason)
