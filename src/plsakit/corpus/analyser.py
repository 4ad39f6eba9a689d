"""The analyser: one text in, its terms out. It holds every setting that decides them, so it can be saved."""

import dataclasses
import functools
import itertools
import re
import threading
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
import Stemmer

from plsakit.corpus import languages, markup, wordlist, words
from plsakit.errors import InputError
from plsakit.storage import require

if TYPE_CHECKING:
    import polars as pl

Tokenizer = Callable[[str], Iterable[str]]

LONGEST_WORD = 64
_SAMPLE = 200
_SHORT_HIRAGANA = re.compile("[\u3040-\u309f]{1,2}")  # what is left of inflections once the stem is cut off
_WHOLE_WORD_LETTER = re.compile(f"[{words.HAN}\uac00-\ud7af]")
_ELIDED = re.compile(r"^(?:[cdjlmnst]|qu|(?:jus|lors|puis|quoi)qu|un|(?:a|co|da|de|ne|que|su)ll|quest)'(?=\w\w)")
_STEMMERS = threading.local()  # a Snowball stemmer must not be shared between threads


class Span(NamedTuple):
    """A term, and where its word stands in the original text."""

    start: int
    end: int
    term: str


@dataclasses.dataclass(frozen=True)
class Analyser:
    """Turns text into terms.

    A *token* is a stretch of the text, its *form* is the token normalised for reading ("straße"), and its *term* is
    what gets counted: the form case-folded and perhaps stemmed ("strass"). `verbatim` takes the tokens of a user's
    tokenizer, or of token lists, as they are.
    """

    languages: tuple[str, ...] = ()
    stop_words: frozenset[str] = dataclasses.field(default=frozenset(), repr=False)
    stem: bool = False
    numbers: bool = False
    phrases: frozenset[tuple[str, str]] = dataclasses.field(default=frozenset(), repr=False)
    verbatim: bool = False
    tokenizer: Tokenizer | None = None
    needs_tokenizer: bool = False

    @classmethod
    def for_texts(
        cls,
        texts: "Sequence[str] | pl.Series",
        *,
        language: str | None = None,
        stop_words: wordlist.WordList = (),
        keep_words: wordlist.WordList = (),
        stem: bool = False,
        numbers: bool = False,
        tokenizer: Tokenizer | None = None,
        verbatim: bool = False,
    ) -> Self:
        """An analyser for the language of `texts`, with `stop_words` added to its list and `keep_words` taken out."""
        verbatim = verbatim or tokenizer is not None
        if language is None:
            rows = np.random.default_rng(0).choice(len(texts), min(len(texts), _SAMPLE), replace=False)
            sample = [texts[row] for row in rows] if isinstance(texts, Sequence) else texts[rows].to_list()
            codes = languages.detect(map(markup.opening, sample))
            codes = codes or (() if verbatim else ("en",))
        else:
            codes = languages.parse(language)
        listed = frozenset[str]().union(*map(languages.stop_words_in_use, codes))
        stops = (listed | _keys(stop_words, verbatim)) - _keys(keep_words, verbatim)
        return cls(codes, stops, stem, numbers, frozenset(), verbatim, tokenizer, tokenizer is not None)

    def tokens(self, text: str) -> list[str]:
        """The tokens of a text, punctuation and stop words included."""
        if self.tokenizer is not None:
            returned = self.tokenizer(text)
            tokens = list(returned)
            if isinstance(returned, str) or not all(isinstance(token, str) for token in tokens):
                raise InputError("the tokenizer must return a list of strings")
            return tokens
        if self.needs_tokenizer:
            raise InputError("this model was fitted with your own tokenizer; pass it to plsakit.load as tokenizer=")
        return self.cut(markup.strip(text))

    def cut(self, text: str) -> list[str]:
        """The tokens of a text that has no markup."""
        return words.cut(text, "ja" in self.languages)

    def forms(self, tokens: Iterable[str]) -> list[str | None]:
        """Each token as it is shown, or None if it does not count."""
        stops = self.stop_words
        if self.verbatim:
            return [
                None if _is_punctuation(token) or (stops and words.key(token) in stops) else token for token in tokens
            ]
        return [  # most tokens are plain letters, which are settled here without a call
            (None if token.casefold() in stops else token.lower())
            if 1 < len(token) <= LONGEST_WORD and (token.isalpha() if token.isascii() else words.is_plain(token))
            else self._form(token)
            for token in tokens
        ]

    def _form(self, token: str) -> str | None:
        if len(token) == 1 and not token.isalnum():  # before normalising, which would spell ™ as "tm"
            return None
        form = words.normalise(token)
        if "'" in form:
            if form.endswith("n't") or form in self.stop_words:
                return None
            form = self._without_clitics(form)
        if len(form) > LONGEST_WORD or not form[:1].isalnum() or form.casefold() in self.stop_words:
            return None
        if form[0].isdigit():
            return form if self.numbers or (len(form) == 2 and form[1].isalpha()) else None  # "5g" and "3d" are words
        if len(form) == 1:
            return form if _WHOLE_WORD_LETTER.match(form) else None
        return None if form > "\u3040" and _SHORT_HIRAGANA.fullmatch(form) else form

    def _without_clitics(self, form: str) -> str:
        """The word in "l'homme", "john's" or "we'll". "o'brien" and "aujourd'hui" stay whole."""
        form = _ELIDED.sub("", form)
        head, _, tail = form.rpartition("'")
        return head if head and (len(tail) <= 2 or "tr" in self.languages) else form

    def terms_of(self, forms: Sequence[str]) -> list[str]:
        """The term of each form."""
        keys = list(forms) if self.verbatim else [form if form.isascii() else form.casefold() for form in forms]
        algorithm = languages.NAMES[self.languages[0]] if self.stem and self.languages else ""
        if not algorithm or algorithm not in Stemmer.algorithms():
            return keys
        stemmers = vars(_STEMMERS)
        if algorithm not in stemmers:
            stemmers[algorithm] = Stemmer.Stemmer(algorithm, 0)
        return [stem or key for stem, key in zip(stemmers[algorithm].stemWords(keys), keys, strict=True)]

    def terms(self, text: str) -> list[str]:
        """The terms of one text, in order."""
        if self.phrases:
            return [term for _, _, term in self._runs(self.tokens(text))]
        tokens = itertools.filterfalse(self._never_counted.__contains__, self.tokens(text))
        return self.terms_of(list(filter(None, self.forms(tokens))))

    @functools.cached_property
    def _never_counted(self) -> frozenset[str]:
        """Half of a text's tokens are among these, and need no closer look."""
        return self.stop_words.union(".,;:!?()\"'")

    def spans(self, text: str) -> list[Span]:
        """The terms of one text, each with its place: `text[start:end]` is the word as written, markup and all.

        A user's tokenizer may return tokens that are not in the text, such as lemmas. Those get empty spans.
        """
        tokens = self.tokens(text)
        if self.tokenizer is None:
            plain, origin = markup.strip(text), markup.origins(text)
        else:
            plain, origin = "".join(letter.lower()[0] for letter in text), range(len(text) + 1)
        places, at = [], 0
        for token in tokens:
            start = plain.find(token if self.tokenizer is None else token.lower(), at)
            start, at = (at, at) if start < 0 else (start, start + len(token))
            quoted = len(token) - len(token.lstrip(words.APOSTROPHES)) if at > start else 0
            unquoted = len(token.strip(words.APOSTROPHES)) if at > start else 0
            places.append((origin[start + quoted], origin[start + quoted + unquoted]))
        return [Span(places[first][0], places[last][1], term) for first, last, term in self._runs(tokens)]

    def _runs(self, tokens: list[str]) -> list[tuple[int, int, str]]:
        """Each term, after the positions of its first and last token."""
        forms = {position: form for position, form in enumerate(self.forms(tokens)) if form}
        runs: list[tuple[int, int, str]] = []
        for position, term in zip(forms, self.terms_of(list(forms.values())), strict=True):
            if self.phrases and runs and runs[-1][0] == position - 1 and (runs[-1][2], term) in self.phrases:
                runs[-1] = (position - 1, position, f"{runs[-1][2]} {term}")
            else:
                runs.append((position, position, term))
        return runs

    def state(self) -> dict[str, Any]:
        """The settings as JSON. The stop words are spelt out, so that a newer list cannot change a saved model."""
        settings = {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}
        del settings["tokenizer"]
        return settings | {"stop_words": sorted(self.stop_words), "phrases": sorted(self.phrases)}

    @classmethod
    def from_state(cls, state: dict[str, Any], tokenizer: Tokenizer | None = None) -> Self:
        """The analyser that `state` describes. Code is never saved, so a user's `tokenizer` is given again."""
        require(all(code in languages.NAMES for code in state["languages"]), "it names an unknown language")
        return cls(
            tuple(state["languages"]),
            frozenset(map(str, state["stop_words"])),
            bool(state["stem"]),
            bool(state["numbers"]),
            frozenset((str(first), str(second)) for first, second in state["phrases"]),
            bool(state["verbatim"]),
            tokenizer,
            bool(state["needs_tokenizer"]),
        )


def _is_punctuation(token: str) -> bool:
    return not token.isalnum() and all(unicodedata.category(character)[0] in "PZC" for character in token)


def _keys(listed: wordlist.WordList, verbatim: bool) -> frozenset[str]:
    """A user's words as `forms` will look them up. Unless `verbatim`, "e-mail" is cut in two, as it is in a text."""
    entries = wordlist.resolve(listed)
    parts = [] if verbatim else [part for entry in entries for part in entry.translate(words.SPACING).split()]
    return frozenset(map(words.key, entries + parts)) - {""}
