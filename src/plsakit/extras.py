"""Importing what an optional extra installs."""

import importlib
from types import ModuleType

from plsakit.errors import InputError


class MissingExtra(InputError, ImportError):
    """An optional part of plsakit is not installed."""


def need(extra: str, module: str) -> ModuleType:
    """Import `module`, or say how to install the extra that brings it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        missing = (error.name or module).partition(".")[0]
        raise MissingExtra(
            f'this needs {missing}, which is not installed; in plsakit\'s folder, run: pip install ".[{extra}]"'
        ) from None
