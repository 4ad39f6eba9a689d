import json
import unicodedata

import pytest

from plsakit.corpus import languages, words
from plsakit.corpus.analyser import Analyser
from plsakit.errors import InputError


def terms(text, language="en", **settings):
    return Analyser.for_texts([text], language=language, **settings).terms(text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The cat was to it as a Dog", ["cat", "dog"]),
        ("computer research system interest fire", ["computer", "research", "system", "interest", "fire"]),
        ("John's dog didn’t bark; we'll see O'Brien's 'boat'", ["john", "dog", "bark", "see", "o'brien", "boat"]),
        ("state-of-the-art snake_case", ["state", "art", "snake", "case"]),
        ("mp3 5G 1999 10th x", ["mp3", "5g"]),
        ("ﬁne ＷＩＤＥ co\u00adop\ufefferate Acme™ H₂O", ["fine", "wide", "cooperate", "acme", "h2o"]),
        ("cat—dog\u00a0hen\u200bfox❤\ufe0fowl", ["cat", "dog", "hen", "fox", "owl"]),
        ("one<br />cat<p class='big'>dog</p><!-- note --><input type=text disabled>", ["cat", "dog"]),
        ("<style>p {color: red}</style>cat<script>if (a<b) run('</div>')</SCRIPT><!-- <b>old</b> text -->", ["cat"]),
        ("if height<width and depth>length", ["height", "width", "depth", "length"]),
        ("caf&eacute; &amp;amp; tea&nbsp;cups &lt;br&gt; don&#39;t", ["café", "tea", "cups"]),
        ("see https://example.org/page?q=word, www.example.org or mail jo@example.org", ["see", "mail"]),
        ("cat\nM" + "AX>'" * 15 + "\ndog", ["cat", "dog"]),
        ("cat " + "z" * 65, ["cat"]),
    ],
)
def test_english_terms(text, expected):
    assert terms(text) == expected


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("de", "Der Mensch wurde auf der STRASSE und in der Straße gesehen", "mensch strasse strasse gesehen"),
        ("fr", "L'homme qu'elle aime n'est pas dans les jardins de l’hôtel", "homme aime jardins hôtel"),
        ("es", "El perro de la casa no está en el jardín con los niños", "perro casa jardín niños"),
        ("it", "Il cane dell'uomo non è nella casa che ho visto", "cane uomo casa visto"),
        ("ru", "Это не собака, а кошка, и она в доме", "собака кошка доме"),
        ("zh", "这个酒店的房间很干净，iPhone的电池也不错", "酒店 房间 干净 iphone 电池 不错"),
        ("ja", "私は東京の大学でコンピュータを勉強しています", "東京 大学 コンピュータ 勉強"),
        ("th", "ฉันชอบอาหารและดนตรี", "ชอบ อาหาร ดนตรี"),
        ("hi", "भारत की राजधानी दिल्ली है और यह विशाल है।", "भारत राजधानी दिल्ली विशाल"),
    ],
)
def test_languages_are_detected_and_give_whole_words(language, text, expected):
    analyser = Analyser.for_texts([text])
    assert analyser.languages == (language,)
    assert analyser.terms(text) == expected.split()


def test_a_second_language_needs_texts_of_its_own():
    english = ["The men of the war die in a battle that was lost"] * 90
    german = ["Die Katze ist nicht auf dem Tisch und sie hat keine Milch"] * 10
    assert languages.detect(english) == ("en",)
    assert languages.detect(english + german) == ("en", "de")


def test_keywords_are_not_taken_for_another_language():
    assert terms("cat care", language=None) == ["cat", "care"]
    assert languages.detect(["cat dog pet", "car sale price", "skin care face"] * 50) == ()


def test_languages_can_be_named():
    assert languages.parse("German, pt-BR") == ("de", "pt")
    assert terms("the cat", language="none") == ["the", "cat"]
    with pytest.raises(InputError, match="klingon"):
        languages.parse("klingon")


def test_quoted_english_brings_no_stop_words():
    assert terms("Der Film Lord of the Rings", "de") == ["film", "lord", "rings"]
    assert terms("酒店 was very clean", "zh") == ["酒店", "clean"]


def test_composed_and_decomposed_text_agree():
    text = "Café naïve Ångström"
    assert terms(unicodedata.normalize("NFD", text)) == terms(text) == ["café", "naïve", "ångström"]


def test_plain_letters_need_no_more_than_lower_case():
    letters = [chr(code) for code in range(0x500) if words.is_plain(chr(code))]
    assert len(letters) > 300
    assert all(letter.casefold() == f"a{letter}".lower()[1:] for letter in filter(words.is_simple, letters))
    assert all(
        words.normalise(f"{letter}\u00ad") == letter.lower() == words.cut(letter)[0].lower() for letter in letters
    )


def test_settings():
    assert terms("Running runs", stem=True) == ["run", "run"]
    assert terms("Häuser Haus", "de", stem=True) == ["haus", "haus"]
    assert terms("mach 2 in 1999", numbers=True) == ["mach", "2", "1999"]
    assert terms("not a Cat or dog", stop_words=["CAT"], keep_words=["not"]) == ["not", "dog"]
    assert terms("The|C++|,|New York", tokenizer=lambda text: text.split("|")) == ["C++", "New York"]
    with pytest.raises(InputError, match="list of strings"):
        terms("cat", tokenizer=str.lower)


def test_spans_point_into_the_original_text():
    text = "<b class='cats'>Cats</b> &amp; caf&eacute;s at www.cats.org 'ﬁshing' 酒店房间"
    spans = Analyser.for_texts([text], language="en", stem=True).spans(text)
    assert [text[start:end] for start, end, _ in spans] == ["Cats", "caf&eacute;s", "ﬁshing", "酒店", "房间"]
    assert [span.term for span in spans] == ["cat", "café", "fish", "酒店", "房间"]


def test_spans_of_a_tokenizer_that_changes_words():
    analyser = Analyser(verbatim=True, tokenizer=lambda text: ["big", "mouse", "ran"])
    assert analyser.spans("Big mice ran") == [(0, 3, "big"), (3, 3, "mouse"), (9, 12, "ran")]


def test_state_survives_json_and_asks_for_the_tokenizer():
    analyser = Analyser.for_texts(["the cat and the dog"], stem=True, stop_words=["cat"])
    assert Analyser.from_state(json.loads(json.dumps(analyser.state()))) == analyser
    state = Analyser.for_texts(["cat"], tokenizer=str.split).state()
    assert Analyser.from_state(state, str.split).terms("Cat dog") == ["Cat", "dog"]
    with pytest.raises(InputError, match="tokenizer="):
        Analyser.from_state(state).terms("cat")
