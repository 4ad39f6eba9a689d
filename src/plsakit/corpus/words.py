"""What a word is: cutting text into tokens, in any script, and the normal form of a token."""

import re
import unicodedata

APOSTROPHES = "'’ʼ´`"
_ICU_ONLY = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\uff66-\uff9f"  # Thai, Lao, Burmese, Khmer, kana
HAN = "\u3005\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
UNSPACED = _ICU_ONLY + HAN
_UNSPACED_RUN = re.compile(f"([{UNSPACED}]+)")
_NEEDS_ICU = re.compile(f"[{_ICU_ONLY}]")
# Latin, Greek and Cyrillic letters whose normal and folded forms are both just their lower case, wherever they stand.
SIMPLE = "A-Za-zÀ-ÖØ-Þà-öø-įĴ-ľŁ-ňŊ-žΑ-ΡΤ-ία-ρσ-ώЀ-ҁ"
is_simple = re.compile(f"[{SIMPLE}]").fullmatch
is_plain = re.compile(f"[{SIMPLE}ßΣςΰ]+").fullmatch  # normalising does no more to these than lower their case


def _is_invisible(character: str) -> bool:
    """Soft hyphens, joiners, byte-order marks, variation selectors and Arabic's tatweel, which sit inside words."""
    return unicodedata.category(character) == "Cf" or "\ufe00" <= character <= "\ufe0f" or character == "\u0640"


class _Spacing(dict[int, str]):
    """A `str.translate` table that blanks hyphens and the like, and sets all other punctuation apart."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        category = unicodedata.category(character)
        if character in "-‐‑_\u200b" or category[0] == "Z" or category in ("Cc", "Cs"):
            spaced = " "
        elif category[0] in "LM" or category in ("Nd", "Nl", "Cf") or character in APOSTROPHES + "⁰¹²³₀₁₂₃₄₅₆₇₈₉":
            spaced = character
        else:
            spaced = f" {character} "
        self[code] = spaced
        return spaced


class _Visible(dict[int, str]):
    """A `str.translate` table that drops invisible characters and makes all apostrophes alike."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        self[code] = "'" if character in APOSTROPHES else "" if _is_invisible(character) else character
        return self[code]


SPACING = _Spacing()
_VISIBLE = _Visible()
_ASCII_MARKS = [chr(code) for code in range(128) if len(SPACING[code]) > 1]
_ASCII_BLANKS = {code: " " for code in range(128) if SPACING[code] == " "}


def cut(text: str, japanese: bool = False) -> list[str]:
    """The tokens of `text`, as they stand in it and in order. A punctuation mark is a token, since it ends a phrase.

    `japanese` says how to read a run of Han characters alone.
    """
    if text.isascii():  # `translate` is many times as fast where it puts one character for one
        for mark in filter(text.__contains__, _ASCII_MARKS):
            text = text.replace(mark, f" {mark} ")
        return text.translate(_ASCII_BLANKS).split()
    tokens = text.translate(SPACING).split()
    if not _UNSPACED_RUN.search(text):
        return tokens
    words = []
    for token in tokens:
        for position, run in enumerate(_UNSPACED_RUN.split(token)):
            if position % 2:
                words += _segment(run, japanese)
            elif run:
                words.append(run)
    return words


def _segment(run: str, japanese: bool) -> list[str]:
    if japanese or _NEEDS_ICU.search(run):
        from icu4py.breakers import WordBreaker

        return list(WordBreaker(run, "ja"))
    import rjieba  # ICU splits Chinese words too finely

    return rjieba.cut(run)


def normalise(token: str) -> str:
    """A token in lower case and Unicode's NFKC form, without invisible characters or apostrophes at its ends."""
    if token.isascii() or is_plain(token):
        return token.lower().replace("`", "'").strip("'")
    # No word is this long, and putting a run of combining marks in order takes quadratic time.
    composed = unicodedata.normalize("NFKC", token[:500].translate(_VISIBLE))
    return composed.replace("İ", "i").lower().strip("'")


def key(token: str) -> str:
    """A token as it is looked up in a list of words, where "Straße" and "STRASSE" are one."""
    return normalise(token).casefold()
