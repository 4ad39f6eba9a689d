"""Seed words as people give them, turned into the columns that an estimator takes."""

from collections.abc import Mapping
from typing import Any

from plsakit.corpus import wordlist
from plsakit.corpus.encoder import Encoder
from plsakit.errors import InputError
from plsakit.pipeline.lookup import columns_of, unknown


def with_columns(estimator: Any, encoder: Encoder) -> Any:
    """`estimator`, with its `seed_words` as columns in place of text. "tax*" is every word that begins so."""
    given = getattr(estimator, "seed_words", None)
    if not given:
        return estimator
    if not isinstance(given, Mapping):
        raise InputError('seed_words must give each named topic its words, such as {"Sport": ["goal", "match"]}')
    seeds = {}
    for name, listed in given.items():
        columns: list[int] = []
        for word in [listed] if isinstance(listed, str) else listed:
            if isinstance(word, str):
                # The comma keeps a lone word from being taken for the name of a file or a language.
                parts = [word] if word in encoder.vocabulary.columns else wordlist.resolve(f"{word},")
                columns += [column for part in parts for column in _columns(part, encoder)]
            else:
                columns.append(word)
        if not columns:
            raise InputError(f'the topic "{name}" has no seed words')
        seeds[str(name)] = sorted(set(columns))
    return estimator.set_params(seed_words=seeds)


def _columns(word: str, encoder: Encoder) -> list[int]:
    columns = [] if word.endswith("*") and not encoder.pairs else columns_of(word, encoder)
    if not columns and (beginning := word.removesuffix("*").casefold()) and word.endswith("*"):
        columns = [j for j, known in enumerate(encoder.vocabulary.words) if known.casefold().startswith(beginning)]
    if not columns:
        raise InputError(f"the seed word {unknown(word, encoder)}")
    return columns
