"""How much memory a fit may use, and where the rest goes."""

import dataclasses
import re
import sys
from contextlib import suppress
from pathlib import Path

from plsakit.errors import InputError
from plsakit.storage import PathLike

_SIZE = re.compile(r"\s*(\d+(?:\.\d*)?|\.\d+)\s*([kmgt])(i?)b?\s*", re.IGNORECASE)
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
_SHARE_OF_FREE = 0.8
_ALWAYS_FREE = 64 << 20  # a need this small is not worth asking the system about


@dataclasses.dataclass(frozen=True)
class Disk:
    """A back end that keeps within `memory`, such as "2GB" or a number of bytes, and puts the rest in `folder`.

    By default that is most of the memory that is free, and TMPDIR or /var/tmp.
    """

    memory: str | int | None = None
    folder: PathLike | None = None

    def __post_init__(self) -> None:
        if self.memory is not None:
            parse_size(self.memory)
        if self.folder is not None and not Path(self.folder).expanduser().is_dir():
            raise InputError(f"there is no folder {self.folder} for scratch files")

    @property
    def limit(self) -> int:
        """In bytes."""
        return int(_SHARE_OF_FREE * free_memory()) if self.memory is None else parse_size(self.memory)

    def holds(self, size: float) -> bool:
        """Whether this many bytes may be kept in memory."""
        return (self.memory is None and size <= _ALWAYS_FREE) or size <= self.limit


def parse_size(size: str | float) -> int:
    """Bytes, from their number or from a text such as "500MB", "2 GiB" or "1.5g"."""
    value = 0.0 if isinstance(size, str) else size
    if isinstance(size, str) and (found := _SIZE.fullmatch(size)):
        value = float(found[1]) * (1024 if found[3] else 1000) ** ("kmgt".index(found[2].lower()) + 1)
    with suppress(TypeError, ValueError, OverflowError):
        if int(value) >= 1000:
            return int(value)
    raise InputError(f"memory must be a size with its unit, such as 500MB or 2GB, not {size!r}")


def free_memory() -> int:
    """The bytes that this process could still take: the least that the machine, its container and ulimit allow."""
    import psutil

    limits, used = [], psutil.Process().memory_info()
    for path in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):  # there is no container, or it has no limit
            limits.append(int(Path(path).read_text()) - (used.rss - used.shared))
    if sys.platform == "linux":
        import resource

        for kind, taken in ((resource.RLIMIT_DATA, used.data), (resource.RLIMIT_AS, used.vms)):
            if (limit := resource.getrlimit(kind)[0]) != resource.RLIM_INFINITY:
                limits.append(limit - taken)
    return max(0, min([psutil.virtual_memory().available, *limits]))
