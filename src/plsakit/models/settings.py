"""What each setting of an estimator may be. A name means the same in every model that has it."""

import math
from collections.abc import Callable, Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np

from plsakit.errors import InputError

Rule = tuple[Callable[[Any], bool], str]  # a test, and the words for what passes it
Prior = float | str


def given(prior: Prior) -> float | None:
    """A prior's value, or None if it is to be learnt."""
    return None if isinstance(prior, str) else float(prior)


def whole(least: int) -> Rule:
    return (
        lambda x: isinstance(x, Integral) and not isinstance(x, bool) and int(x) >= least,
        f"a whole number from {least} up",
    )


def _number(x: Any) -> bool:
    return isinstance(x, Real) and math.isfinite(x)


def _exponent(x: Any) -> bool:
    return _number(x) and 0 < x <= 1


def _beta(x: Any) -> bool:
    if isinstance(x, tuple | list):
        return len(x) == 2 and all(map(_exponent, x))
    return x in ("auto", "hofmann") if isinstance(x, str) else _exponent(x)


def optional(rule: Rule) -> Rule:
    return lambda x: x is None or rule[0](x), f"{rule[1]}, or None"


def one_of(*names: str) -> Rule:
    return lambda x: isinstance(x, str) and x in names, " or ".join(f'"{name}"' for name in names)


def learnt_or(least: float) -> Rule:
    """A prior that is learnt unless it is given."""
    return (
        lambda x: x == "auto" if isinstance(x, str) else _number(x) and least <= x <= 1e6,
        f'"auto" or a number from {least:g} to a million',
    )


FLAG: Rule = lambda x: isinstance(x, bool | np.bool_), "True or False"
NOT_NEGATIVE: Rule = lambda x: _number(x) and 0 <= x <= 1e15, "a number from 0 up"
RULES: dict[str, Rule] = {
    "n_components": whole(1),
    "max_iter": whole(1),
    "n_init": whole(1),
    "tol": NOT_NEGATIVE,
    "doc_topic_prior": NOT_NEGATIVE,
    "topic_word_prior": NOT_NEGATIVE,
    "init": one_of("tempered", "random"),
    "method": one_of("variational", "gibbs"),
    "n_themes": optional(whole(1)),
    "accelerate": FLAG,
    "early_stopping": FLAG,
    "warm_start": FLAG,
    "beta": (_beta, '"auto", "hofmann", a number above 0 and at most 1, or a pair of such numbers'),
    "n_jobs": (
        lambda x: x is None or isinstance(x, Integral) and x != 0,
        "a number of threads, or None for every core",
    ),
    "random_state": (
        lambda x: x is None or isinstance(x, np.random.RandomState) or isinstance(x, Integral) and 0 <= int(x) < 2**32,
        "a whole number from 0 to 4294967295, a RandomState or None",
    ),
}
FITTED: dict[str, Rule] = {  # the values that a fit leaves, as a saved file must hold them
    "converged_": FLAG,
    "topic_word_prior_": NOT_NEGATIVE,
    "betas_": (lambda x: len(x) in (2, 3) and all(_number(b) and 0 <= b <= 1 for b in x), "exponents from 0 to 1"),
    "topic_names_": (lambda x: isinstance(x, list) and all(isinstance(n, str | None) for n in x), "a list of names"),
}


def check_settings(settings: Mapping[str, Any], rules: Mapping[str, Rule]) -> None:
    """Refuse the first setting that breaks its rule."""
    for name, value in settings.items():
        if name in rules and not rules[name][0](value):
            raise InputError(f"{name} must be {rules[name][1]}, not {value!r}")
