"""The one EM loop: iterating, extrapolating safely, keeping the history and knowing when to stop."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

FINAL_STEPS = 2  # after stopping early; more would bring back the overfitting that stopping avoided
_MOST_MOMENTUM = 0.9
_WINDOW = 4  # iterations over which progress is judged, since extrapolated steps are uneven
_ROUNDING = 1e-6  # a fall in the objective per token that float32 alone can cause


class Betas(NamedTuple):
    """The exponents in the E step, q(z|d,w) ∝ θ_dz^documents φ_zw^words P(z)^sizes. Hofmann's β is the first two."""

    documents: float = 1.0
    words: float = 1.0
    sizes: float = 0.0

    @property
    def mean(self) -> float:
        return (self.documents + self.words) / 2


class Check(NamedTuple):
    """What the held-out tokens say of a model."""

    perplexity: float
    # Per token, log φ_zw / P(w): what a held-out word gets from its topic, and what that topic expects to give.
    words_got: float = 0.0
    words_expected: float = 0.0

    @property
    def blur(self) -> float:
        """The slope of the held-out log-likelihood as the topics are sharpened; negative if they are too sharp."""
        return self.words_got - self.words_expected


class Step(NamedTuple):
    """One iteration in the history of a fit."""

    iteration: int
    beta: float
    objective: float  # what the fit maximises, per token, on entering the iteration: the log-likelihood in plain EM
    momentum: float = 0.0
    held_out: float | None = None  # perplexity of the held-out tokens after the iteration, where it was measured


Progress = Callable[[Step], None]


class Equations(Protocol):
    """One model's EM on one corpus. Only `iterate` is needed by a fit at a fixed β."""

    def iterate(self, betas: Betas, momentum: float) -> float:
        """Take an E step and an M step, and return the objective per token that the E step found."""

    def hold_out(self, share: float) -> None:
        """Keep this share of the tokens from training; 0 gives them all back."""

    def check(self) -> Check:
        """Score the held-out tokens."""

    def keep(self) -> None:
        """Remember the present estimate."""

    def restore(self, betas: Betas) -> None:
        """Go back to the remembered estimate."""


class Loop:
    """Runs a model's equations for a schedule, which says at what β and for how long."""

    def __init__(
        self, equations: Equations, max_iter: int, tol: float, accelerate: bool, progress: Progress | None = None
    ) -> None:
        self.equations, self.max_iter, self.tol, self.accelerate = equations, max_iter, tol, accelerate
        self.history: list[Step] = []
        self.betas: Betas | None = None
        self.converged = False
        self._progress = progress
        self._objectives: list[float] = []  # the latest ones that can be compared: same β, same tokens
        self._run_up = 0  # iterations since the last setback

    @property
    def remaining(self) -> int:
        return self.max_iter - len(self.history)

    def step(self, betas: Betas) -> None:
        """One iteration. Momentum builds up while the objective improves, and falls to none when it worsens."""
        momentum = min(_MOST_MOMENTUM, self._run_up / (self._run_up + 1.5)) if self.accelerate else 0.0
        objective = self.equations.iterate(betas, momentum)
        worse = bool(self._objectives) and objective < self._objectives[-1] - _ROUNDING
        self._run_up = 0 if worse else self._run_up + 1
        # The objective belongs to the factors made by the iteration before, so it lags a change of β by one.
        self._objectives = [*self._objectives[-_WINDOW:], objective] if self.betas in (None, betas) else []
        self.betas = betas
        self.history.append(Step(len(self.history) + 1, betas.mean, objective, momentum))
        if self._progress:
            self._progress(self.history[-1])

    def check(self) -> Check:
        """Score the held-out tokens, and note their perplexity beside the latest iteration."""
        result = self.equations.check()
        self.history[-1] = self.history[-1]._replace(held_out=result.perplexity)
        return result

    def converge(self, betas: Betas) -> None:
        """Iterate at one β until the objective per token moves by less than `tol` an iteration, or none are left."""
        self.converged = False
        while self.remaining > 0 and not self.converged:
            self.step(betas)
            recent = self._objectives
            self.converged = len(recent) > _WINDOW and max(recent) - min(recent) < _WINDOW * self.tol

    def finish_from_kept(self, betas: Betas) -> None:
        """Stop early: go back to the kept state, and take the last steps from it on all tokens."""
        self.restore(betas)
        self.hold_out(0)
        self.converged = self.remaining > FINAL_STEPS
        for _ in range(min(FINAL_STEPS, self.remaining)):
            self.step(betas)

    def hold_out(self, share: float) -> None:
        self.equations.hold_out(share)
        self._objectives = []

    def restore(self, betas: Betas) -> None:
        self.equations.restore(betas)
        self.betas, self._objectives, self._run_up = betas, [], 0
