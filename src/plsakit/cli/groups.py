"""Options that several commands share, written once.

A group is a function whose parameters are Typer options. A command's parameter annotated `Annotated[T, Group(f)]`
stands for all of f's options, and receives what f returns.
"""

import functools
import inspect
from collections.abc import Callable
from typing import Any, NamedTuple


class Group(NamedTuple):
    build: Callable[..., Any]


def expand(command: Callable[..., None]) -> Callable[..., None]:
    """`command` as Typer should see it: its own parameters, then the options of its groups."""
    own, groups = [], {}
    for parameter in inspect.signature(command).parameters.values():
        marks = getattr(parameter.annotation, "__metadata__", ())
        if marks and isinstance(marks[0], Group):
            groups[parameter.name] = marks[0].build
        else:
            own.append(parameter)
    members = {name: inspect.signature(build).parameters for name, build in groups.items()}

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        built = {name: groups[name](**{key: arguments.pop(key) for key in keys}) for name, keys in members.items()}
        command(**arguments, **built)

    flat = own + [parameter for parameters in members.values() for parameter in parameters.values()]
    run.__signature__ = inspect.Signature([p.replace(kind=p.KEYWORD_ONLY) for p in flat])  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return run
