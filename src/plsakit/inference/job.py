"""One fit in progress: where its documents are, and how each of its runs of EM is made."""

from collections.abc import Callable

from plsakit.backends.blocks import Backend
from plsakit.inference.census import take_census
from plsakit.inference.loop import Equations, Loop, Progress
from plsakit.inference.schedules import Schedule


class Job:
    """The back end with its totals, and the seed that the fit's starts and held-out tokens are drawn from."""

    def __init__(self, backend: Backend, seed: int, progress: Progress | None = None) -> None:
        self.backend, self.seed, self.progress = backend, seed, progress
        self.census, self.lengths = take_census(backend), backend.gather("lengths")

    def run(
        self,
        equations: Equations,
        schedule: Schedule,
        start: Callable[[], object],
        max_iter: int,
        tol: float,
        accelerate: bool,
    ) -> Loop:
        """Hold out the schedule's tokens, call `start`, and iterate until the schedule ends."""
        loop = Loop(equations, max_iter, tol, accelerate, self.progress)
        if schedule.share:
            loop.hold_out(schedule.share)
        start()
        schedule.run(loop)
        return loop
