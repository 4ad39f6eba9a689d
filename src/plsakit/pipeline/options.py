"""Sorting the keyword arguments of one call into the groups of settings that they belong to."""

import dataclasses
from typing import Any, TypeVar

Group = TypeVar("Group")


def take(group: type[Group], options: dict[str, Any]) -> Group:
    """Build the dataclass `group` from those of `options` that are its fields, and remove them from `options`."""
    names = [field.name for field in dataclasses.fields(group) if field.name in options]  # type: ignore[arg-type]
    given = {name: options.pop(name) for name in names}
    if isinstance(given.get("text"), str):
        given["text"] = (given["text"],)
    return group(**given)
