"""The encoder: everything learnt from a corpus that turns further input into counts of the same columns."""

import dataclasses
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from plsakit.corpus import languages, passages, wordlist, words
from plsakit.corpus.analyser import Analyser, Tokenizer
from plsakit.corpus.vocabulary import KEEP_ALL, Pruning, Tally, Vocabulary
from plsakit.errors import InputError
from plsakit.storage import require

if TYPE_CHECKING:
    import polars as pl
    from scipy.sparse import csr_array

    from plsakit.corpus.counting import Counts
    from plsakit.corpus.phrases import Neighbours
    from plsakit.corpus.readers import Source

EMPTY = "empty"
NO_KNOWN_WORD = "no known word"
_STOP_WORD_SHARE = 0.15  # running text has 30 to 50%; tokens that were filtered already have next to none


@dataclasses.dataclass(frozen=True)
class TextOptions:
    """How input becomes counts. None leaves the choice to the data. docs/text.md describes each."""

    language: str | None = None
    stop_words: wordlist.WordList = ()
    keep_words: wordlist.WordList = ()
    stem: bool = False
    numbers: bool = False
    phrases: bool = False
    tokenizer: Tokenizer | None = None
    passages: int | None = None
    min_docs: int | None = None
    max_share: float | None = None
    max_words: int | None = None
    damp: bool | None = None
    paths: list[Path] = dataclasses.field(default_factory=list, init=False)  # of word lists; no output may replace one

    def __post_init__(self) -> None:
        for name in ("stop_words", "keep_words"):
            given = getattr(self, name)
            given = list(given) if isinstance(given, Iterator) else given
            self.paths.extend(wordlist.files(given))
            object.__setattr__(self, name, wordlist.resolve(given))
        self.pruning()
        if self.passages is not None and self.passages < 10:
            raise InputError(f"passages is a length in words, and must be at least 10, not {self.passages}")

    def pruning(self, prepared: bool = False) -> Pruning:
        """The vocabulary's limits. Counts that the user `prepared` lose no column unless a limit is given."""
        default = KEEP_ALL if prepared else Pruning()
        given = {name: getattr(self, name) for name in vars(default) if getattr(self, name) is not None}
        return dataclasses.replace(default, **given)


@dataclasses.dataclass(frozen=True)
class Corpus:
    """A source as a model sees it. Its documents are the source's rows, or else their passages."""

    counts: "csr_array"  # (documents, words)
    parents: np.ndarray  # the source's row for each document, in rising order
    texts: "pl.Series | None"  # each document's text
    reasons: list[str | None]  # for each row of the source, why it cannot be modelled

    def by_row(self, doc_topic: np.ndarray) -> np.ndarray:
        """Each row's mixture: the mean of its passages' mixtures, weighted by length. NaN where there is a reason."""
        if len(self.parents) == len(self.reasons):
            mixtures = np.array(doc_topic)
        else:
            lengths = self.counts.sum(axis=1, dtype=np.float64)[:, None]
            firsts = np.flatnonzero(np.diff(self.parents, prepend=-1))
            totals = np.add.reduceat(lengths, firsts)
            mixtures = np.add.reduceat(doc_topic * lengths, firsts) / np.where(totals > 0, totals, 1)
            mixtures = mixtures.astype(doc_topic.dtype)
        mixtures[[reason is not None for reason in self.reasons]] = np.nan
        return mixtures

    def passage_rows(self, source: "Source") -> "tuple[pl.DataFrame, list[str | None]]":
        """For each passage: its parent's number and row, with the passage in place of the text, and its reason."""
        import polars as pl

        numbers = np.arange(len(self.parents)) - np.searchsorted(self.parents, self.parents) + 1
        added = {"parent": source.ids.gather(self.parents), "passage": pl.Series(numbers), "passage_text": self.texts}
        rows = source.rows.with_row_index("\0").drop(source.text_columns, strict=False)[self.parents]
        for name, column in added.items():
            while name in rows.columns:
                name += "_"
            rows = rows if column is None else rows.with_columns(column.alias(name))
        sizes = np.diff(self.counts.indptr)
        reasons = [
            None if n else self.reasons[row] or NO_KNOWN_WORD for n, row in zip(sizes, self.parents, strict=True)
        ]
        return rows.drop("\0"), reasons


@dataclasses.dataclass(frozen=True)
class Draft:
    """A source counted in full, before the vocabulary picks its columns."""

    counts: "Counts"
    parents: np.ndarray
    texts: "pl.Series | None"
    is_empty: np.ndarray  # for each row of the source


@dataclasses.dataclass(frozen=True)
class Encoder:
    """Turns a `Source` into a `Corpus`. `learn` makes one from a whole source, in steps that chunks can take too."""

    analyser: Analyser
    vocabulary: Vocabulary
    passages: int | None = None
    damped: bool = False
    text_columns: tuple[str, ...] = ()
    pairs: tuple[str, ...] = ()
    refused: tuple[str, ...] = ()  # terms that were too common or unwanted, which an update must not bring in

    @classmethod
    def learn(cls, source: "Source", options: TextOptions, n_jobs: int | None = None) -> tuple[Self, Corpus]:
        """The encoder that suits `source`, and `source` encoded."""
        encoder = cls.start(source, options, n_jobs)
        draft = encoder.count(source, n_jobs)
        encoder = encoder.with_vocabulary(Tally.of(draft.counts), options, source)
        return encoder, encoder.finish(draft)

    @classmethod
    def start(cls, source: "Source", options: TextOptions, n_jobs: int | None = None) -> Self:
        """An encoder with no vocabulary yet, whose language, phrases and damping suit `source`."""
        from plsakit.corpus import damping

        if len(source) == 0:
            raise InputError(f"{source.name} has no documents")
        _refuse_idle_options(source, options)
        language = options.language
        if language is None and source.texts is None:
            language = "none" if source.pairs else _language_of_tokens(source)
        analyser = Analyser.for_texts(
            () if source.texts is None else source.texts,
            language=language,
            stop_words=options.stop_words,
            keep_words=options.keep_words,
            stem=options.stem,
            numbers=options.numbers,
            tokenizer=options.tokenizer,
            verbatim=source.texts is None,
        )
        damped = options.damp
        if damped is None:
            damped = source.counts is not None and damping.is_heavy_tailed(source.counts)
        encoder = cls(analyser, Vocabulary([], []), options.passages, damped, source.text_columns, source.pairs)
        return encoder.with_phrases(encoder.neighbours(source, n_jobs, whole=True)) if options.phrases else encoder

    def neighbours(self, source: "Source", n_jobs: int | None, whole: bool = False) -> "Neighbours":
        """What phrases are found from, for a chunk or for the `whole` input."""
        from plsakit.corpus import phrases, stream

        forms = stream.read_forms(self.analyser, _documents(source), n_jobs)
        return phrases.Neighbours.of(self.analyser, forms, whole)

    def with_phrases(self, neighbours: "Neighbours") -> Self:
        return dataclasses.replace(self, analyser=dataclasses.replace(self.analyser, phrases=neighbours.phrases()))

    def count(self, source: "Source", n_jobs: int | None = None) -> Draft:
        """Count every term of `source`, known or not."""
        import polars as pl

        from plsakit.corpus import counting

        parents = np.arange(len(source))
        if source.counts is not None:
            return Draft(self._name_columns(source), parents, None, source.counts.sum(axis=1) == 0)
        if source.texts is not None and self.pairs:
            raise InputError(f"the model was fitted on pairs, and {source.name} holds text; give pairs like its own")
        documents = _documents(source)
        is_empty = documents.list.len() == 0 if source.texts is None else ~documents.str.contains(r"\S")
        if self.passages:
            split = passages.split_tokens if source.texts is None else passages.split
            parts, parents = split(documents.to_list(), self.passages)
            documents = pl.Series(parts, dtype=documents.dtype)
        counts = counting.count(self.analyser, documents, n_jobs)
        return Draft(counts, parents, None if source.texts is None else documents, is_empty.to_numpy())

    def _name_columns(self, source: "Source") -> "Counts":
        from plsakit.corpus.counting import Counts
        from plsakit.corpus.frames import strings
        from plsakit.corpus.stream import terms_of

        assert source.counts is not None and source.words is not None
        if self.pairs:  # an item may have any name, "!!!" too
            forms = [None if words.key(item) in self.analyser.stop_words else item for item in source.words]
        else:
            forms = self.analyser.forms(source.words)
        named = strings(forms)
        matrix = source.counts[:, named.is_not_null().to_numpy()] if named.null_count() else source.counts
        return Counts(matrix, named.drop_nulls(), terms_of(self.analyser, named.drop_nulls()))

    def with_vocabulary(self, tally: Tally, options: TextOptions, source: "Source") -> Self:
        """This encoder with the vocabulary that `tally` calls for. `source` may be any chunk of what was tallied."""
        unwanted: Sequence[str] = ()
        if self.analyser.stem:  # whoever stops "movie" does not want "movies" in its place
            unwanted = self.analyser.terms_of([words.key(word) for word in wordlist.resolve(options.stop_words)])
            tally = tally.where(~tally.terms["term"].is_in(unwanted))
        vocabulary = Vocabulary.choose(tally, options.pruning(prepared=source.counts is not None))
        terms, documents = tally.terms
        if len(vocabulary) > 0:
            refused = {*unwanted, *terms.filter(documents > documents.filter(terms == vocabulary.terms[0]).item())}
            return dataclasses.replace(self, vocabulary=vocabulary, refused=tuple(sorted(refused)))
        if n_terms := (documents > 0).sum():
            cause = f"the limits remove all {n_terms:,}; lower --min-docs or raise --max-share"
        elif source.texts is None:
            cause = "it counts nothing but stop words, if anything; --language none keeps those"
        else:
            cause = "it is blank but for stop words, numbers and single letters; see --text, --language and --numbers"
        raise InputError(f"{source.name} has no usable words: {cause}")

    def grown(self, tally: Tally, source: "Source", most: int | None = None) -> Self:
        """This encoder with at most `most` further words, from the `tally` of further input such as `source`."""
        known = self.vocabulary.columns
        if source.counts is None:  # one document alone may be nothing but typing errors
            tally = tally.where(tally.terms["documents"] > 1)
        found = Vocabulary.choose(tally, Pruning(max_share=1.0) if source.counts is None else KEEP_ALL)
        excluded = {*known, *self.refused}
        if source.texts is not None and self.analyser.verbatim:  # `finish` puts raw text in lower case
            excluded |= {term for term in found.terms if words.normalise(term) != term}
        new = [j for j, term in enumerate(found.terms) if term not in excluded][:most]
        added = Vocabulary([found.terms[j] for j in new], [found.words[j] for j in new])
        return dataclasses.replace(self, vocabulary=self.vocabulary.extended(added))

    def finish(self, draft: Draft) -> Corpus:
        """Keep the vocabulary's columns, and flag the rows that are left with nothing."""
        from plsakit.corpus import damping, frames

        found = draft.counts
        if draft.texts is not None and self.analyser.verbatim and not self.analyser.needs_tokenizer:
            # Raw text for a model of tokens or counts, whose words were probably put in lower case.
            known = self.vocabulary.columns
            terms = [term if term in known else words.normalise(term) for term in found.terms.to_list()]
            found = dataclasses.replace(found, terms=frames.strings(terms))
        counts = self.vocabulary.project(found)
        if self.damped:
            counts = damping.damp(counts)
        reasons: list[str | None] = [None] * len(draft.is_empty)
        for row in np.flatnonzero(np.bincount(draft.parents, np.diff(counts.indptr), len(reasons)) == 0):
            reasons[row] = EMPTY if draft.is_empty[row] else NO_KNOWN_WORD
        return Corpus(counts, draft.parents, draft.texts, reasons)

    def encode(self, source: "Source", n_jobs: int | None = None) -> Corpus:
        """`source` as counts of the vocabulary's words."""
        return self.finish(self.count(source, n_jobs))

    def count_few(self, texts: object) -> "csr_array | None":
        """`encode`'s counts, by a shorter way, if `texts` is a few strings, as a server has; else None."""
        if self.passages or self.damped or self.analyser.verbatim or not isinstance(texts, list) or len(texts) > 50:
            return None
        if not all(isinstance(text, str) for text in texts) or sum(map(len, texts)) > 10_000:
            return None
        return self.vocabulary.bags(map(self.analyser.terms, texts))

    def guesses(self, source: "Source") -> dict[str, str]:
        """The reader's guesses and the language, each under the name of the option that overrides it."""
        language = ",".join(self.analyser.languages)
        return source.guesses | ({"language": language} if language else {})

    def notes(self, source: "Source", corpus: Corpus) -> list[str]:
        """What a user should know of an encoded source: files left out, damping, rows that cannot be modelled."""
        return self.notes_on(source, Counter(filter(None, corpus.reasons)))

    def notes_on(self, source: "Source", tally: Counter[str]) -> list[str]:
        """`notes`, given the number of rows that have each reason."""
        notes = list(source.notes)
        if self.damped:
            notes.append("heavy-tailed counts are damped: n becomes log2(1 + n), rounded (fit --no-damp keeps them)")
        if tally:
            notes.append("rows left without shares: " + ", ".join(f"{n:,} {why}" for why, n in sorted(tally.items())))
        return notes

    def state(self) -> dict[str, Any]:
        return vars(self) | {"analyser": self.analyser.state(), "vocabulary": self.vocabulary.state()}

    @classmethod
    def from_state(cls, state: Mapping[str, Any], tokenizer: Tokenizer | None = None) -> Self:
        length = state["passages"]
        require(length is None or (type(length) is int and length >= 10), "its passages have no usable length")
        require(len(state["pairs"]) in (0, 2, 3), "its pairs have no usable columns")
        return cls(
            Analyser.from_state(state["analyser"], tokenizer),
            Vocabulary.from_state(state["vocabulary"]),
            length,
            bool(state["damped"]),
            tuple(map(str, state["text_columns"])),
            tuple(map(str, state["pairs"])),
            tuple(map(str, state.get("refused", ()))),
        )


def _documents(source: "Source") -> "pl.Series":
    documents = source.tokens if source.texts is None else source.texts
    assert documents is not None
    return documents


def _refuse_idle_options(source: "Source", options: TextOptions) -> None:
    if source.counts is not None and (options.phrases or options.passages):
        raise InputError(f"{source.name} holds counts, which have no word order; leave out phrases and passages")
    if source.texts is None and options.tokenizer:
        raise InputError(f"{source.name} is tokenised already; leave out the tokenizer")


def _language_of_tokens(source: "Source") -> str:
    """The language of token lists or counts, if they still hold their stop words; else "none"."""
    if source.counts is not None and source.words is not None:
        tokens, totals = source.words, source.counts.sum(axis=0, dtype=np.float64)
    else:
        table = _documents(source).head(10_000).explode().drop_nulls().rename("word").value_counts().sort("word")
        tokens, totals = table["word"].to_list(), table["count"].to_numpy().astype(np.float64)
    commonest = np.argsort(-totals, kind="stable")[:100]
    for code in languages.detect([" ".join(tokens[j] for j in commonest)]):
        listed = languages.stop_words(code)
        stopped = [j for j in commonest if tokens[j].casefold() in listed]
        if sum(len(tokens[j]) > 1 for j in stopped) > 1 and totals[stopped].sum() >= _STOP_WORD_SHARE * totals.sum():
            return code
    return "none"
