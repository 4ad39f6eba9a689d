"""`beta="auto"`: finding β within one run of EM.

Tempering shrinks the counts' patterns as a threshold shrinks singular values: near the unigram model, a pattern with
singular value σ grows only if σ² > (1 − β_d)(1 − β_w) / (β_d β_w). So the search works on the log of that threshold,
its *level*, and begins where sampling noise ends, at σ = (√N + √V) / √tokens.

Held-out tokens then steer the level. Their perplexity is slow to answer a change of β, and falls anyway while EM
converges. Calibration answers within a few iterations: the level is right when the topics give held-out words the
odds that they expect to. Perplexity still has the last word: with about as many topics as documents, every β ends
worse than an early state, and then the fit stops at that state.

One level gives all three exponents. The *tilt* tempers the side with the longer rows more: long documents then keep
broad mixtures, and the words must tell the topics apart. And since tempering the mixtures also evens out the topics'
sizes, which spreads common words over every topic, a power of P(z) undoes that as far as the words are trusted. Any
more, and large topics would swallow the small and faint ones.
"""

import math
import statistics

import numpy as np

from plsakit.inference.census import Census
from plsakit.inference.loop import Betas, Check, Loop

_HELD_OUT_SHARE, _MOST_HELD_OUT, _LEAST_HELD_OUT = 0.1, 50_000, 100  # more tokens add time but no precision
_COLDEST, _COLDEST_START, _COLDEST_UNCHECKED = -0.35, -0.6, -1.0  # levels; at 0 no pattern at all survives
_TILT, _RARE = 0.35, 5  # words with fewer tokens than this say little about topics, and do not add to the tilt
_PER_REPEAT, _MOST_SMOOTHING = 0.5, 0.1  # the latter of the median word, which a few huge counts must not drown
_WARM_UP, _LONGEST = 10, 60  # iterations; young topics always look too blurred
_ALLOWANCE = 0.4  # times σ³: under heavy noise, cooling all the way to calibration would merge topics
_FAINTEST = 0.1  # topics whose words stray less than this from the corpus's, in nats, are about to merge
_OVERFITTING = -0.05  # only a state as sharp as this can be better than the one that the search settles in
_CLEARLY, _PATIENCE = 0.02, 8  # a perplexity this far above the kept state's, for this many checks, ends the search


def smoothing_for(census: Census) -> float:
    """The tokens that each word is given evenly in every topic: none unless documents repeat their words.

    A word's repeats within a document are not fresh evidence, and held-out tokens, being of the same documents, cannot
    show that. Untreated, topics learn long documents' rare words by heart.
    """
    repeats = census.n_tokens / census.n_entries - 1
    typical = float(np.median(census.word_counts[census.word_counts > 0]))
    return max(0.0, min(_PER_REPEAT * repeats, _MOST_SMOOTHING * typical))


class _Thermostat:
    """Moves the level by what the checks say, and knows when it has settled."""

    _GAIN, _LEAD, _LONGEST_MOVE, _AFTER_OVERSHOOT, _SETTLED = 3.0, 2.0, 0.1, 0.6, 0.012

    def __init__(self) -> None:
        self._reach, self._calm, self._blur, self._error = 1.0, 0, 0.0, 0.0

    @property
    def settled(self) -> bool:
        return self._calm >= 2

    def adjust(self, level: float, check: Check, young: bool) -> float:
        """The next level."""
        spared = _ALLOWANCE * math.exp(3 * level) * check.words_expected
        error = check.blur + spared + max(0.0, _FAINTEST - check.words_expected)
        # EM lags behind β, so the move answers where the error is heading, not where it is.
        heading = error + self._LEAD * (check.blur - self._blur)
        if error * self._error < 0 and not young:
            self._reach *= self._AFTER_OVERSHOOT
        move = self._reach * max(-self._LONGEST_MOVE, min(self._GAIN * heading, self._LONGEST_MOVE))
        felt = abs(move) * min(1.0, 5 * math.exp(level))  # near β = 1 the level hardly changes β
        self._calm = self._calm + 1 if felt < self._SETTLED and not young else 0
        self._blur, self._error = check.blur, error
        return level if young and error > 0 else min(level - move, _COLDEST)


class Search:
    """Steers β by held-out tokens until it settles, then converges on all tokens."""

    def __init__(self, census: Census) -> None:
        n_tokens, n_documents = max(census.n_tokens, census.n_entries), census.n_documents
        n_words, n_common = ((census.word_counts > 0).sum(), (census.word_counts >= _RARE).sum())
        noise = math.log((math.sqrt(n_documents) + math.sqrt(n_words)) / math.sqrt(n_tokens))
        self._perplexity = math.inf
        if _HELD_OUT_SHARE * n_tokens < _LEAST_HELD_OUT:  # too few tokens to steer by
            self.share, self._level, self._tilt = 0.0, min(noise, _COLDEST_UNCHECKED), 0.0
        else:
            self.share, self._level = min(_HELD_OUT_SHARE, _MOST_HELD_OUT / n_tokens), min(noise, _COLDEST_START)
            counted = census.n_tokens >= census.n_entries  # weights below 1 do not say how rare a word is
            self._tilt = _TILT * math.log((n_common if counted and n_common else n_words) / n_documents)

    @property
    def betas(self) -> Betas:
        documents, words = (1 / (1 + math.exp(self._level + side * self._tilt)) for side in (1, -1))
        return Betas(documents, words, (1 - documents) * words**2)

    def merit(self, loop: Loop) -> float:
        # Runs settle at different β, so their objectives compare only where nothing steers.
        return -self._perplexity if self._perplexity < math.inf else loop.history[-1].objective

    def run(self, loop: Loop) -> None:
        if self.share:
            if self._steer(loop):
                loop.finish_from_kept(self.betas)
                return
            loop.hold_out(0)
        loop.converge(self.betas)

    def _steer(self, loop: Loop) -> bool:
        """Move the level until it settles. Returns whether a kept state is clearly better; the level is then its."""
        thermostat, levels = _Thermostat(), []
        kept_perplexity, kept_level, worse = math.inf, self._level, 0
        for _ in range(min(_LONGEST, loop.remaining * 2 // 3) // 2):
            loop.step(self.betas)
            loop.step(self.betas)
            check = loop.check()
            levels.append(self._level)
            self._perplexity = check.perplexity
            worse = worse + 1 if check.perplexity > (1 + _CLEARLY) * kept_perplexity else 0
            if check.perplexity < kept_perplexity and check.blur < _OVERFITTING:
                kept_perplexity, kept_level = check.perplexity, statistics.fmean(levels[-3:])
                loop.equations.keep()
            self._level = thermostat.adjust(self._level, check, young=len(loop.history) <= _WARM_UP)
            if thermostat.settled or worse == _PATIENCE:
                break
        if worse:
            self._level, self._perplexity = kept_level, kept_perplexity
        return worse > 0
