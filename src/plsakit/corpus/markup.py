"""Keeps tags, entities, URLs and mail addresses away from the words."""

import html
import html.entities
import itertools
import re
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    import polars as pl

# These patterns must mean the same to Python and to Polars, so they use ASCII classes and no look-around.
# Repeats that can fail are bounded or end at the next "<", which keeps Python's backtracking linear.
_SPACE = r"[ \t\r\n]"
_NAME = r"[A-Za-z][A-Za-z0-9:_-]*"
_ATTRIBUTE = rf"""{_SPACE}+{_NAME}{_SPACE}*={_SPACE}*(?:"[^"<]*"|'[^'<]*'|[^ \t\r\n"'<>]+)"""
_ADDRESS = r"[!#-&(-;=?-Z_a-z~]"
_TAGS = "|".join(
    [
        r"<![A-Za-z-][^<>]*>|<\?[A-Za-z][^<>]*>",
        # Only attributes with values make a tag, so that "if x<y and z>3" stays prose.
        rf"</?{_NAME}(?:{_ATTRIBUTE}(?:{_SPACE}+{_NAME})*?)*{_SPACE}*/?>",
    ]
)
_BLOCKS = [(r"<script[ \t\r\n>]", "</script>"), (r"<style[ \t\r\n>]", "</style>"), ("<!--", "-->")]
_LINKS = rf"(?:https?://|ftp://|HTTPS?://|Https?://|www\.[A-Za-z0-9]|WWW\.[A-Za-z0-9]){_ADDRESS}*"
_MAIL = r"[A-Za-z0-9._%+-]{1,64}@[A-Za-z0-9-]{1,63}(?:\.[A-Za-z0-9-]+)+"
_ATTACHMENT = r"\nM[!-`]{60}"  # a uuencoded line, as old mail has by the thousand
# Each pattern comes with strings of which a text needs one to match, a far quicker test than a search.
_NOT_PROSE = [(_LINKS, ("://", "www.", "WWW.")), (_MAIL, ("@",))]
# Polars copies every text to replace a pattern, even where nothing matches, so each must first show a sign of itself.
_SIGNS = {
    _ATTACHMENT: _ATTACHMENT,
    **{f"(?is){opener}.*?{closer}": f"(?i){opener.partition('[')[0]}" for opener, closer in _BLOCKS},
    _TAGS: "<",
    **{pattern: "|".join(map(re.escape, signs)) for pattern, signs in _NOT_PROSE},
}
_ENTITY = r"&(?:amp;){0,3}(#[0-9]{1,7}|#[xX][0-9A-Fa-f]{1,6}|[A-Za-z][A-Za-z0-9]{1,31});"


def _character(entity: re.Match[str]) -> str:
    name = entity[1]
    if name.startswith("#"):
        return html.unescape(f"&{name};")
    return html.entities.html5.get(f"{name};", entity[0])


def _decode(text: str) -> str:
    return re.sub(_ENTITY, _character, text) if "&" in text else text


def _blank(match: re.Match[str]) -> str:
    return " " * len(match[0])


def _without_html(text: str) -> str:
    if "<" not in text:
        return text
    for opener, closer in _BLOCKS if "</" in text or "-->" in text else ():
        # Searching only as far as the last closer spares each unclosed opener a walk to the end.
        if end := max((match.end() for match in re.finditer(f"(?i){closer}", text)), default=0):
            text = re.sub(f"(?is){opener}.*?{closer}", _blank, text[:end]) + text[end:]
    return re.sub(_TAGS, _blank, text)


def strip(text: str) -> str:
    """`text` with its entities decoded and its tags, scripts, URLs and mail addresses blanked."""
    text = _without_html(re.sub(_ATTACHMENT, _blank, _decode(text)))
    for pattern, signs in _NOT_PROSE:
        if any(sign in text for sign in signs):
            text = re.sub(pattern, _blank, text)
    return text


def opening(text: str, length: int = 600) -> str:
    """The first `length` characters of a text that are not HTML, found without cleaning all of a long one."""
    if "<" not in text[:length]:
        return _decode(text[:length])
    return " ".join(_without_html(_decode(text[:100_000])).split(maxsplit=length))[:length]


def strip_all(texts: "pl.Series") -> tuple[bytes, np.ndarray]:
    """`strip` for many texts, but for the number of blanks: their UTF-8 end to end, and where each ends."""
    import polars as pl

    if len(rows := texts.str.contains(_ENTITY).arg_true()):
        texts = texts.clone().scatter(rows, [_decode(text) for text in texts[rows].to_list()])
    joined = texts.str.join("")
    found = pl.select(pl.lit(joined).str.contains(sign).alias(sign) for sign in _SIGNS.values()).row(0)
    for pattern in itertools.compress(_SIGNS, found):
        texts = texts.str.replace_all(pattern, " ")
    joined = texts.str.join("") if any(found) else joined
    return joined.cast(pl.Binary).item(), texts.str.len_bytes().to_numpy().cumsum(dtype=np.int64)


def origins(text: str) -> range | list[int]:
    """For each position in `strip(text)`, and for its end, the position in `text`."""
    if "&" not in text:
        return range(len(text) + 1)
    positions: list[int] = []
    done = 0
    for entity in re.finditer(_ENTITY, text):
        if (decoded := _character(entity)) != entity[0]:
            positions += [*range(done, entity.start()), *[entity.start()] * len(decoded)]
            done = entity.end()
    return positions + list(range(done, len(text) + 1))
