"""Phrases: pairs of words, such as "new york", that stand together too often to be counted apart."""

from typing import Self

import numpy as np
import polars as pl

from plsakit.corpus.analyser import Analyser
from plsakit.corpus.frames import number
from plsakit.corpus.stream import GAP, Stream, terms_of

FEWEST_OCCURRENCES = 5
LOWEST_NPMI = 0.5


def _pairs(forms: Stream, form_terms: pl.Series) -> tuple[np.ndarray, np.ndarray, np.ndarray, pl.Series]:
    """Where two counted words are neighbours, each such pair as one number, the stream of terms, and their names."""
    term_of, terms = number(form_terms)
    ids = np.append(term_of, np.int32(GAP))[forms.ids]
    has_next = (ids != GAP) & (np.append(ids[1:], GAP) != GAP)[: len(ids)]
    has_next[forms.offsets[forms.offsets > 0] - 1] = False
    places = np.flatnonzero(has_next)
    return places, ids[places].astype(np.int64) * len(terms) + ids[places + 1], ids, terms


class Neighbours:
    """How often terms occur side by side, and at all: such a row has no second term."""

    def __init__(self, n_tokens: int, table: pl.DataFrame) -> None:
        self.n_tokens, self.table = n_tokens, table

    @classmethod
    def of(cls, analyser: Analyser, forms: Stream, whole: bool) -> Self:
        """Rare pairs are left out if `forms` is the `whole` input, since nothing will be added to them."""
        _, codes, ids, terms = _pairs(forms, terms_of(analyser, forms.words))
        codes, together = np.unique(codes, return_counts=True)
        kept = together >= (FEWEST_OCCURRENCES if whole else 1)
        first, second = np.divmod(codes[kept], len(terms) or 1)
        alone = np.bincount(ids[ids != GAP], minlength=len(terms))
        pairs = pl.DataFrame({"first": terms.gather(first), "second": terms.gather(second), "n": together[kept]})
        return cls(int(alone.sum()), pl.concat([pairs, pl.DataFrame({"first": terms, "n": alone})], how="diagonal"))

    def plus(self, other: Self, most: int) -> Self:
        """Those of two parts of an input. Past `most` rows, the rarer half are forgotten."""
        table = pl.concat([self.table, other.table]).group_by("first", "second").sum()
        if len(table) > most:
            table = table.filter(pl.col("n") > pl.col("n").top_k(most // 2).min())
        return type(self)(self.n_tokens + other.n_tokens, table)

    def phrases(self) -> frozenset[tuple[str, str]]:
        """The pairs of terms with NPMI = log(p(ab) / p(a) p(b)) / -log p(ab) of at least a half (Bouma 2009)."""
        first, second = pl.col("first"), pl.col("second")
        common = self.table.filter(pl.col("n") >= FEWEST_OCCURRENCES).with_columns(pl.col("n") / (self.n_tokens or 1))
        alone = common.filter(second.is_null())
        pairs = common.filter(first != second).join(alone.select(first, a="n"), on="first")
        pairs = pairs.join(alone.select(second=first, b="n"), on="second")
        p_pair, p_first, p_second = (pairs[name].to_numpy() for name in "nab")
        strong = np.log(p_pair / (p_first * p_second)) >= -LOWEST_NPMI * np.log(p_pair)
        return frozenset(pairs.filter(strong).select(first, second).iter_rows())


def join(analyser: Analyser, forms: Stream) -> tuple[Stream, pl.Series]:
    """The stream with each of the analyser's phrases as one word, and the term of each word in it."""
    form_terms = terms_of(analyser, forms.words)
    if not analyser.phrases:
        return forms, form_terms
    places, codes, _, names = _pairs(forms, form_terms)
    terms = {term: position for position, term in enumerate(names.to_list())}
    wanted = [terms[a] * len(terms) + terms[b] for a, b in analyser.phrases if a in terms and b in terms]
    places = places[np.isin(codes, wanted)]
    # Of overlapping phrases the leftmost wins, so every other one in a run of neighbours is kept.
    run_starts = np.maximum.accumulate(np.where(np.diff(places, prepend=-2) > 1, places, 0))
    places = places[(places - run_starts) % 2 == 0]
    n_forms = len(forms.words)
    codes, which = np.unique(forms.ids[places].astype(np.int64) * n_forms + forms.ids[places + 1], return_inverse=True)
    first, second = np.divmod(codes, n_forms)
    ids = forms.ids.copy()
    ids[places], ids[places + 1] = n_forms + which, GAP
    words, form_terms = (pl.concat([s, s.gather(first) + " " + s.gather(second)]) for s in (forms.words, form_terms))
    return Stream(ids, forms.offsets, words), form_terms
