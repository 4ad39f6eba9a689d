"""Phrases: pairs of words, such as "new york", that stand together too often to be counted apart."""

import numpy as np

from plsakit.corpus.analyser import Analyser
from plsakit.corpus.stream import GAP, Stream, number

FEWEST_OCCURRENCES = 5
LOWEST_NPMI = 0.5


def _pairs(analyser: Analyser, forms: Stream) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[str]]:
    """Where two counted words are neighbours, each such pair as one number, the stream of terms, and their names."""
    term_of, terms = number(analyser.terms_of(forms.words))
    ids = np.append(term_of, np.int32(GAP))[forms.ids]
    has_next = (ids != GAP) & (np.append(ids[1:], GAP) != GAP)[: len(ids)]
    has_next[forms.offsets[forms.offsets > 0] - 1] = False
    places = np.flatnonzero(has_next)
    return places, ids[places].astype(np.int64) * len(terms) + ids[places + 1], ids, terms


def find(analyser: Analyser, forms: Stream) -> frozenset[tuple[str, str]]:
    """The pairs of terms with NPMI = log(p(ab) / p(a) p(b)) / -log p(ab) of at least a half (Bouma 2009)."""
    _, codes, ids, terms = _pairs(analyser, forms)
    codes, together = np.unique(codes, return_counts=True)
    codes, together = codes[together >= FEWEST_OCCURRENCES], together[together >= FEWEST_OCCURRENCES]
    if len(codes) == 0:
        return frozenset()
    first, second = np.divmod(codes, len(terms))
    alone = np.bincount(ids[ids != GAP])
    p, p_pair = alone / alone.sum(), together / alone.sum()
    strong = (np.log(p_pair / (p[first] * p[second])) >= -LOWEST_NPMI * np.log(p_pair)) & (first != second)
    return frozenset((terms[a], terms[b]) for a, b in zip(first[strong], second[strong], strict=True))


def join(analyser: Analyser, forms: Stream) -> tuple[Stream, list[str]]:
    """The stream with each of the analyser's phrases as one word, and the term of each word in it."""
    form_terms = analyser.terms_of(forms.words)
    if not analyser.phrases:
        return forms, form_terms
    places, codes, _, names = _pairs(analyser, forms)
    terms = {term: position for position, term in enumerate(names)}
    wanted = [terms[a] * len(terms) + terms[b] for a, b in analyser.phrases if a in terms and b in terms]
    places = places[np.isin(codes, wanted)]
    # Of overlapping phrases the leftmost wins, so every other one in a run of neighbours is kept.
    run_starts = np.maximum.accumulate(np.where(np.diff(places, prepend=-2) > 1, places, 0))
    places = places[(places - run_starts) % 2 == 0]
    n_forms = len(forms.words)
    codes, which = np.unique(forms.ids[places].astype(np.int64) * n_forms + forms.ids[places + 1], return_inverse=True)
    pairs = [divmod(code, n_forms) for code in codes.tolist()]
    ids = forms.ids.copy()
    ids[places], ids[places + 1] = n_forms + which, GAP
    joined = Stream(ids, forms.offsets, forms.words + [f"{forms.words[a]} {forms.words[b]}" for a, b in pairs])
    return joined, form_terms + [f"{form_terms[a]} {form_terms[b]}" for a, b in pairs]
