"""`beta="auto"`: finding β within one run of EM.

Tempering shrinks the counts' patterns as a threshold shrinks singular values: near the unigram model, a pattern with
singular value σ grows only if σ² > (1 − β_d)(1 − β_w) / (β_d β_w). So the search works on the log of that threshold,
its *level*, and begins where sampling noise ends, at σ = (√N + √V) / √tokens.

One level gives all three exponents. The *tilt* tempers the side with the longer rows more: long documents then keep
broad mixtures, and the words must tell the topics apart. And since tempering the mixtures also evens out the topics'
sizes, which spreads common words over every topic, a power of P(z) undoes that as far as the noise allows.

Held-out tokens then steer the level. Their perplexity is slow to answer a change of β, and falls anyway while EM
converges. Calibration answers within a few iterations: the level is right when the topics give held-out words the
odds that they expect to.
"""

import math

from plsakit.inference.census import Census
from plsakit.inference.loop import Betas, Check, Loop

_HELD_OUT_SHARE, _MOST_HELD_OUT, _LEAST_HELD_OUT = 0.1, 50_000, 100  # more tokens add time but no precision
_COLDEST, _COLDEST_START, _COLDEST_UNCHECKED = -0.35, -0.6, -1.0  # levels; at 0 no pattern at all survives
_FAINTEST = 0.1  # topics whose words stray less than this from the corpus's, in nats, are about to merge
_WARM_UP, _LONGEST = 10, 60  # iterations; young topics always look too blurred
_GAIN, _LEAD, _LONGEST_MOVE, _SETTLED = 3.0, 2.0, 0.1, 0.012
_TILT = 1 / 3


def held_out_share(census: Census) -> float:
    """The share of tokens to hold out, or 0 if they would be too few to tell anything."""
    n_tokens = max(census.n_tokens, census.n_entries)
    return min(_HELD_OUT_SHARE, _MOST_HELD_OUT / n_tokens) if _HELD_OUT_SHARE * n_tokens >= _LEAST_HELD_OUT else 0.0


class Search:
    """Steers β by held-out tokens until it settles, then converges on all tokens."""

    def __init__(self, census: Census) -> None:
        n_documents, n_words = census.n_documents, int((census.word_counts > 0).sum())
        noise = (math.sqrt(n_documents) + math.sqrt(n_words)) / math.sqrt(max(census.n_tokens, census.n_entries))
        self.share = held_out_share(census)
        self._level = min(math.log(noise), _COLDEST_START if self.share else _COLDEST_UNCHECKED)
        self._tilt = _TILT * math.log(n_words / n_documents)

    @property
    def betas(self) -> Betas:
        documents, words = (1 / (1 + math.exp(self._level + side * self._tilt)) for side in (1, -1))
        return Betas(documents, words, (1 - documents) * (1 - math.exp(self._level)))

    def run(self, loop: Loop) -> None:
        if self.share:
            self._steer(loop, min(_LONGEST, loop.remaining * 2 // 3) // 2)
            loop.hold_out(0)
        loop.converge(self.betas)

    def _steer(self, loop: Loop, n_checks: int) -> None:
        reach, before, calm = 1.0, None, 0
        for _ in range(n_checks):
            loop.step(self.betas)
            loop.step(self.betas)
            error = _blur(loop.check())
            trend, young = error - (error if before is None else before), len(loop.history) <= _WARM_UP
            if before is not None and error * before < 0 and not young:
                reach *= 0.6  # it overshot
            # EM lags behind β, so the move answers where the error is heading, not where it is.
            move = reach * max(-_LONGEST_MOVE, min(_GAIN * (error + _LEAD * trend), _LONGEST_MOVE))
            if not young or error < 0:
                self._level = min(self._level - move, _COLDEST)
            before, calm = error, calm + 1 if abs(move) < _SETTLED and not young else 0
            if calm == 2:
                return


def _blur(check: Check) -> float:
    """How much sharper the topics could be, in nats per token; negative if they are too sharp."""
    return check.words_got - check.words_expected + max(0.0, _FAINTEST - check.words_expected)
