"""Stop words and stemmers by language, and telling the language from its stop words."""

import functools
import re
import unicodedata
from collections.abc import Iterable

import numpy as np

from plsakit.corpus import words
from plsakit.errors import InputError

_LANGUAGES = """ar:arabic bg:bulgarian bn:bengali ca:catalan cs:czech da:danish de:german el:greek en:english
    es:spanish et:estonian eu:basque fa:persian fi:finnish fr:french ga:irish gu:gujarati he:hebrew hi:hindi
    hr:croatian hu:hungarian hy:armenian id:indonesian it:italian ja:japanese ko:korean lt:lithuanian lv:latvian
    mr:marathi nl:dutch no:norwegian pl:polish pt:portuguese ro:romanian ru:russian sk:slovak sl:slovenian
    sv:swedish sw:swahili th:thai tl:tagalog tr:turkish uk:ukrainian ur:urdu vi:vietnamese zh:chinese"""
NAMES = {pair[:2]: pair[3:] for pair in _LANGUAGES.split()}

# Function words that the published lists leave out: chiefly modal verbs, contractions, prepositions and particles.
_ADDED = {
    "en": """able across actually ago ain't almost along already also although always among another anybody anyone
    anything anyway around away became become becomes behind beside besides beyond cannot cant can't could couldnt
    despite didnt doesnt done dont eg either else enough especially etc even ever every everybody everyone everything
    get gets getting go goes going gone got hence however ie im indeed instead isnt ive least less let like many may
    maybe might mr mrs ms much must neither never nobody none nothing often oh ok okay one ones onto others otherwise
    per perhaps please quite rather really said say says seem seemed seems several shall since somebody someone
    something sometimes still thats thereby therefore thereof though throughout thus toward towards two unless upon
    us via wasnt well went whatever whenever whereas wherever whether whose within without wont would wouldnt yeah
    yes yet youre""",
    "de": """ab allerdings außerdem bereits beide beiden beim bisher dabei dafür dagegen daher damals danach daran
    darauf darf darin darüber darum dass davon denen deren deshalb drei dürfen dürfte eben eher eigentlich erst etwa
    fast gab ganz gar gegenüber geht gerade gibt hätte hätten heute immer je jedoch kaum konnte konnten könnten laut
    lassen lässt mal mehr mehrere müsse müssen mussten nachdem natürlich neben nie oft rund sagt sagte schon sei seien
    seit sogar solle sollen sollten sowie trotz viele vielen vielleicht wann wäre wären warum wegen weitere weiteren
    wenig weniger wer werde wohl worden wurde wurden zudem zunächst zurück zuvor zwei demnach ebenfalls ebenso
    ja jedenfalls könne zufolge zumindest""",
    "fr": """afin ainsi alors après aucun aucune aussi autre autres avant avoir beaucoup bien ça car cela celle celles
    celui cet cette ceux chaque chez comme comment contre déjà depuis deux dit doit donc dont elles encore entre être
    faire fait faut ici ils jamais jusqu là les leurs lors lorsqu lorsque moins ni non où parce pendant peu peut
    peuvent plus plusieurs pourquoi puis puisqu quand quel quelle quelque quelques quoi rien sans selon si sous
    toujours tous tout toute toutes très trop va vers""",
    "es": """además ahí ahora allí aquí así aún aunque bien cada casi cómo cuál cuándo después dijo dónde dos entonces
    hace hacer hacia luego menos mientras misma mismo puede pueden pues según ser si sido siempre sino solo sólo tan
    toda todas tras vez""",
    "pt": "agora ainda além antes apenas após aqui assim cada é então onde pode pois porque ser sobre ter toda todos",
    "it": "ancora cosa così dopo due essere fare fatto già molto ogni ora però poi può quando sempre senza solo stato",
    "nl": "alle alleen echter gaan gaat hadden heel jij jullie komt moeten onze tussen twee waar we weer wij zeer",
    "ru": """будут всё ещё её которая которого которое которой которые который которых лишь очень поэтому своей свои
    своих также является это эта этих""",
    "zh": """一下 一点 一直 一次 一定 不会 不能 不要 不了 不到 不太 不用 也许 其实 再也 已经 应该 非常 特别 比较
    真的 真是 有点 没 没有 太 挺 真 还 还会 还好 只能 可能 觉得 感觉 知道 现在 以后 以前 之后 之前 这是 这种 这家
    那种 确实 实在 居然 竟然 根本 总是 很多 好多 两个 几个 每次 完全 超 蛮 滴 里 前 次 想 是不是 本来 刚 完 算""",
    "ja": """ありました いた いて いない かも くる この さん した して しま しまう しまっ しょう
    たい だけ てい でし でしょう とても ない なか ました ませ ません よく られた られて れた れて わけ 私たち""",
    "hi": "अब आज उनसे उन्होंने करके किए क्या क्यों गई गए गयी जाता जाती जाने तथा तुम देने मुझे मेरा मेरी मेरे मैं रही हम हूँ हूं होगा",
    "th": "ครับ ค่ะ คะ ฉัน ดิฉัน ทำ นะ ผม คุณ มัน หรอก จริง ๆ",
}
_SCRIPTS = {"ja": "[\u3040-\u30ff]", "th": "[\u0e00-\u0e7f]", "zh": f"[{words.HAN}]", "ko": "[\uac00-\ud7af]"}


def parse(names: str) -> tuple[str, ...]:
    """The codes of languages given as "de", "German", "pt-BR" or "en,fr". "none" gives no language."""
    codes = {name: code for code, name in NAMES.items()} | {code: code for code in NAMES} | {"nb": "no"}
    given = [re.split("[-_]", name)[0] for name in re.split(r"[,+\s]+", names.lower()) if name and name != "none"]
    for name in given:
        if name not in codes:
            raise InputError(f'there are no stop words for the language "{name}"; give none or {", ".join(NAMES)}')
    return tuple(dict.fromkeys(codes[name] for name in given))


@functools.cache
def stop_words(language: str) -> frozenset[str]:
    """One language's function words: Snowball's short list where there is one, else that of Stopwords ISO."""
    from whoosh.lang.stopwords import stoplists

    listed = stoplists.get(language)
    if listed is None:
        import stopwordsiso

        listed = stopwordsiso.stopwords(language)
    return frozenset(map(words.key, [*listed, *_ADDED.get(language, "").split()])) - {""}


@functools.cache
def stop_words_in_use(language: str) -> frozenset[str]:
    """A language's stop words, and the English ones that turn up in its texts and cannot be words of its own."""
    own = stop_words(language)
    is_latin = 2 * sum(word[0].isascii() for word in own) > len(own)
    return own | (
        {"the", "of", "and", "to", "for", "with", "from", "that", "this", "you"} if is_latin else stop_words("en")
    )


@functools.cache
def _speakers() -> tuple[dict[str, int], frozenset[str]]:
    """For each stop word, a 1 in the 32-bit lane of each language that has it, so that one sum counts for them all."""
    speakers: dict[str, int] = {}
    for lane, language in enumerate(NAMES):
        for word in () if language in _SCRIPTS else stop_words(language):
            if word.isalpha() and len(word) > 1 or not word.isascii():  # single Latin letters say too little
                speakers[word] = speakers.get(word, 0) + (1 << 32 * lane)
    return speakers, frozenset(speakers)


def _evidence(texts: list[str]) -> np.ndarray:
    """How many distinct stop words of each language each text has. A script of its own speaks for itself."""
    (speakers, known), lanes, sizes = _speakers(), [], []
    for text in texts:
        tokens = set(unicodedata.normalize("NFKC", text).casefold().split())
        lanes.append(sum(map(speakers.__getitem__, known & tokens)).to_bytes(4 * len(NAMES), "little"))
        sizes.append(len(tokens))
    hits = np.frombuffer(b"".join(lanes), "<i4").reshape(-1, len(NAMES))
    # A few hits are chance: "cat", "care" and "sale" are stop words in Romanian.
    evidence = np.where(hits >= np.maximum(2, np.array(sizes)[:, None] / 10), hits, 0)
    for row, text in zip(evidence, texts, strict=True):
        if not text.isascii() and re.search("[\u0e00-\u0e7f\u3040-\ud7af]", text):
            for language, script in _SCRIPTS.items():
                if (letters := len(re.findall(script, text))) > 1:
                    row[list(NAMES).index(language)] = letters
                    break
    return evidence


def detect(texts: Iterable[str]) -> tuple[str, ...]:
    """The languages of a sample of texts, the commonest first; none if they hold next to no stop words.

    A further language counts when a thirtieth of the texts are clearly in it, and in none of those already chosen.
    """
    evidence = _evidence([text for text in texts if text.strip()])
    # Near ties, as a few short texts give, go to the most written languages.
    prior = [1.2 if language == "en" else 1.1 if language in _ADDED else 1 for language in NAMES]
    chosen: list[int] = []
    unexplained, needed = evidence[evidence.any(axis=1)], max(1, len(evidence) / 20)
    while len(unexplained):
        most = unexplained.max(axis=1)
        best = int(np.argmax((unexplained / most[:, None]).sum(axis=0) * prior))
        if np.count_nonzero(unexplained[:, best]) < needed or unexplained[:, best].max() < 3:
            break
        chosen.append(best)
        unexplained, needed = unexplained[most >= 3 + 2 * unexplained[:, best]], max(1, len(evidence) / 30)
    return tuple(list(NAMES)[lane] for lane in chosen)
