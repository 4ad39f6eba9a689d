"""Schedules: at which β the EM loop runs, and for how long."""

from typing import Protocol

from plsakit.inference.census import Census
from plsakit.inference.loop import FINAL_STEPS, Betas, Loop
from plsakit.inference.search import Search

_HELD_OUT_SHARE = 0.1
_COOLING, _COLDEST = 0.95, 0.5  # Hofmann's η; at β = ½ every topic is the unigram model
_PATIENCE, _FAILURES = 3, 2  # iterations, and values of β, that may bring nothing before the schedule moves on


class Schedule(Protocol):
    share: float  # of the tokens, to be held out before the start

    @property
    def betas(self) -> Betas:
        """The exponents to start at, and after `run` the ones that the fit ended at."""

    def run(self, loop: Loop) -> None: ...

    def merit(self, loop: Loop) -> float:
        """After `run`, a figure that is higher for the better of two starts."""


class Fixed:
    """One β, until the objective converges."""

    share = 0.0

    def __init__(self, betas: Betas) -> None:
        self.betas = betas

    def run(self, loop: Loop) -> None:
        loop.converge(self.betas)

    def merit(self, loop: Loop) -> float:
        return loop.history[-1].objective


class EarlyStopping:
    """One β, until held-out perplexity stops improving; then a few steps on all tokens from the best state."""

    share = _HELD_OUT_SHARE

    def __init__(self, betas: Betas) -> None:
        self.betas, self.best = betas, float("inf")

    def run(self, loop: Loop) -> None:
        self._search(loop)
        if self.best < float("inf"):
            loop.finish_from_kept(self.betas)
        else:  # `max_iter` left no room to search
            loop.hold_out(0)
            loop.converge(self.betas)

    def merit(self, loop: Loop) -> float:
        return -self.best

    def _search(self, loop: Loop) -> None:
        self._descend(loop, self.betas)

    def _descend(self, loop: Loop, betas: Betas) -> float:
        """Iterate while held-out perplexity improves on this β's own lowest, and return that."""
        lowest, idle = float("inf"), 0
        while idle < _PATIENCE and loop.remaining > FINAL_STEPS:
            loop.step(betas)
            perplexity = loop.check().perplexity
            idle = 0 if perplexity < lowest * (1 - loop.tol) else idle + 1
            lowest = min(lowest, perplexity)
            if perplexity < self.best:
                self.best, self.betas = perplexity, betas
                loop.equations.keep()
        return lowest


class Hofmann(EarlyStopping):
    """Early stopping at β = 1, and again each time that β is multiplied by η, until lower values bring nothing.

    Each β sets out from the best state so far, and is judged against the β before it. With many topics or tiny
    documents every β near 1 overfits at once and beats no record, yet each does less harm than the last.
    """

    def _search(self, loop: Loop) -> None:
        beta, failures, last = 1.0, 0, self._descend(loop, Betas())
        while (beta := beta * _COOLING) > _COLDEST and failures < _FAILURES and loop.remaining > FINAL_STEPS:
            loop.restore(Betas(beta, beta))
            lowest = self._descend(loop, Betas(beta, beta))
            failures, last = 0 if lowest < last else failures + 1, lowest


def choose_schedule(beta: str | float | tuple[float, float], early_stopping: bool, census: Census) -> Schedule:
    """The schedule that an estimator's `beta` and `early_stopping` name."""
    if isinstance(beta, str):
        return Search(census) if beta == "auto" else Hofmann(Betas())
    betas = Betas(*map(float, beta if isinstance(beta, tuple | list) else (beta, beta)))
    return EarlyStopping(betas) if early_stopping else Fixed(betas)
