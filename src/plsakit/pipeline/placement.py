"""Where a fit runs: within what memory, on which cluster, and with what checkpoint."""

import dataclasses
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from plsakit.backends.budget import Disk
from plsakit.errors import InputError
from plsakit.extras import need
from plsakit.inference.checkpoints import Checkpoint
from plsakit.storage import PathLike

_CONNECTING = 10  # seconds


@dataclasses.dataclass(frozen=True)
class Placement:
    """docs/scale.md describes each. None leaves the fit in this process, on disk only if it must be."""

    memory: str | int | None = None
    scheduler: str | None = None
    checkpoint: PathLike | Checkpoint | None = None

    @contextmanager
    def of(self, estimator: Any) -> Iterator[dict[str, Any]]:
        """Give `estimator` its back end for the length of the block, and yield further arguments for its `fit`.

        The checkpoint is removed only when the block has ended well, so that is the place to save the model.
        """
        given = [name for name, value in vars(self).items() if value is not None]
        if given and not hasattr(estimator, "backend"):
            raise InputError(f"{type(estimator).__name__} is not fitted by EM, so it cannot take {given[0]}")
        places = [name for name in given if name != "checkpoint"]
        places += ["backend"] * (getattr(estimator, "backend", None) is not None)
        if len(places) > 1:
            raise InputError(f"give {places[0]} or {places[1]}, not both; Dask's workers have their own --memory-limit")
        with ExitStack() as stack:
            if self.memory is not None:
                estimator.backend = Disk(self.memory)
            if self.scheduler is not None:
                estimator.backend = stack.enter_context(_connect(self.scheduler))
                stack.callback(estimator.set_params, backend=None)
            if self.checkpoint is None:
                yield {}
            else:
                checkpoint = self.checkpoint if isinstance(self.checkpoint, Checkpoint) else Checkpoint(self.checkpoint)
                yield {"checkpoint": stack.enter_context(checkpoint)}


def _connect(address: str) -> Any:
    client = need("dask", "distributed").Client
    try:
        if not address.strip():  # Dask would start a cluster of its own
            raise ValueError
        return client(address, timeout=_CONNECTING, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(
            f'no Dask scheduler answers at "{address}"; give the address that it printed, such as tcp://127.0.0.1:8786'
        ) from None
