"""Finding a typed word in a model's vocabulary."""

import difflib

from plsakit.corpus.encoder import Encoder
from plsakit.errors import InputError


def columns_of(typed: str, encoder: Encoder) -> list[int]:
    """The columns that `typed` would be counted in: several if it is several words, none if any of them is unknown."""
    known = encoder.vocabulary.columns
    if encoder.analyser.verbatim:
        found = [known[word] for word in (typed, typed.lower()) if word in known]
        if found or encoder.pairs or encoder.analyser.tokenizer is None:
            return found[:1]
    terms = encoder.analyser.terms(typed)
    if not terms or not all(term in known for term in terms):
        # Alone, a word of an unspaced script may be cut otherwise than it was in its sentences.
        return [known[typed]] if typed in known else []
    return [known[term] for term in terms]


def known_columns(typed: str, encoder: Encoder) -> list[int]:
    """`columns_of`, refusing what the model does not know."""
    if not (columns := columns_of(typed.strip(), encoder)):
        raise InputError(unknown(typed, encoder))
    return columns


def unknown(typed: str, encoder: Encoder) -> str:
    """The words for an error about `typed`, with the likeliest ways out."""
    spellings = {word.lower(): word for word in reversed(encoder.vocabulary.words)}
    near = [spellings[word] for word in difflib.get_close_matches(typed.lower(), spellings, 3, 0.75)]
    if encoder.pairs:
        advice = f"the nearest are {', '.join(near)}" if near else "leave it out"
        return f'"{typed}" is not among the model\'s items; {advice}'
    advice = f"; the nearest words are {', '.join(near)}" if near else ""
    return f'"{typed}" is not in the vocabulary, being absent, too rare, too common or a stop word{advice}'
