"""One fit in progress: where its documents are, and how each of its runs of EM is made."""

from collections.abc import Callable, Mapping

from plsakit.backends.blocks import Backend
from plsakit.errors import InputError
from plsakit.inference.census import take_census
from plsakit.inference.checkpoints import Checkpoint, Journalled
from plsakit.inference.loop import Equations, Loop, Progress
from plsakit.inference.schedules import Schedule


class Job:
    """The back end with its totals, and the seed that the fit's starts and held-out tokens are drawn from."""

    def __init__(self, backend: Backend, seed: int, progress: Progress | None = None) -> None:
        self.backend, self.seed, self.progress = backend, seed, progress
        self.census, self.lengths = take_census(backend), backend.gather("lengths")
        # η, or None if a run is to learn it. Later starts take the first one's, since objectives compare at one η only.
        self.word_prior: float | None = None
        self._checkpoint: Checkpoint | None = None
        self._n_runs = 0

    def resume(self, checkpoint: Checkpoint, settings: Mapping[str, object]) -> None:
        """Save progress in `checkpoint`, and go on from what it holds of a fit with these settings and counts."""
        fit = {**settings, "counts": checkpoint.fingerprint(self.backend)}
        self.seed = checkpoint.claim({name: str(value) for name, value in fit.items()}, self.seed)
        self._checkpoint = checkpoint

    def refuse_checkpoint(self, method: str) -> None:
        """For a method that does not go through `run`."""
        if self._checkpoint and self._checkpoint.folder:
            raise InputError(f"{method} cannot be resumed; leave out the checkpoint, or fit by EM")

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
        journal = self._checkpoint and Journalled(equations, self.backend, self._checkpoint, self._n_runs)
        self._n_runs += 1
        loop = Loop(journal or equations, max_iter, tol, accelerate, self.progress)
        if schedule.share:
            loop.hold_out(schedule.share)
        start()
        schedule.run(loop)
        if journal:
            journal.finish()
        return loop
