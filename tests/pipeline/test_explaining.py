import numpy as np
import pytest

import plsakit
from plsakit import InputError
from tests.reviews import reviews, three_topics


@pytest.fixture(scope="module")
def topics():
    return three_topics(stem=True)


@pytest.mark.parametrize(("text", "topic"), [("A loan from the <b>Banks</b>", 0), ("Fish by the Banks, in mud", 1)])
def test_a_words_topic_depends_on_its_company(topics, text, topic):
    explanation = topics.explain(text)
    place, bank = next((place, word) for place, word in enumerate(explanation.words) if word.word == "Banks")
    assert text[bank.start : bank.end] == "Banks" and bank.topic == topic and f"Banks[{topic}]" in repr(explanation)
    joint = topics.mixtures([text])[0] * topics.components[:, list(topics.vocabulary).index("bank")]
    assert explanation.posterior[place] == pytest.approx(joint / joint.sum(), abs=1e-6)


@pytest.mark.parametrize("model", ["plsa", "lda", "mixture", "ttmm", "unigram"])
def test_a_fitted_text_is_explained_by_its_models_own_posterior(model):
    texts = ["bank loan", "bank river", "river fish mud", "loan fund bank", "fish bank loan", "mud fund"] * 2
    topics = plsakit.fit(texts, 2, model=model, max_share=1.0, **({"tol": 1e-7} if model == "plsa" else {}))
    columns = [topics.vocabulary.index(word) for word in texts[4].split()]
    assert topics.explain(texts[4]).posterior == pytest.approx(topics.model.posterior(4, columns), abs=0.02)


def test_senses_are_a_words_topics_by_bayes_rule(topics):
    money, river = topics.senses(" BANKS ")
    joint = topics.shares * topics.components[:, list(topics.vocabulary).index("bank")]
    assert np.allclose([money.probability, river.probability], joint[:2] / joint.sum())
    assert "loan" in money.words and "water" in river.words and "bank" not in money.words


def test_unknown_words_are_named(topics):
    with pytest.raises(InputError, match='"mortage" is not in the vocabulary.*mortgage'):
        topics.senses("mortage")
    with pytest.raises(InputError, match="counts as 2 words"):
        topics.senses("bank loan")
    with pytest.raises(InputError, match="no word that the model knows"):
        topics.explain("the zebra")


def test_seed_words_are_read_as_text_is_and_name_their_topics(tmp_path):
    seeds = {"Sport": "Goals, coach", "Rivers": ["flo*"]}
    plsakit.fit(reviews(), 3, text="text", stem=True, seed_words=seeds).save(tmp_path / "m")
    topics = plsakit.load(tmp_path / "m")
    assert topics.labels == [None, "Rivers", "Sport"] and topics.names[1:] == ["Rivers", "Sport"]
    assert [sense.name for sense in topics.senses("referee")] == ["Sport"]
    assert seeds == {"Sport": "Goals, coach", "Rivers": ["flo*"]}


@pytest.mark.parametrize(
    ("words", "cause"), [(["gaol"], '"gaol" is not in'), ("zz*", "not in"), (" ", "no seed words")]
)
def test_a_seed_word_that_cannot_count_is_refused(words, cause):
    with pytest.raises(InputError, match=cause):
        plsakit.fit(reviews(), 3, text="text", seed_words={"Sport": words})


def test_auto_takes_the_number_that_select_recommends():
    topics = plsakit.fit(reviews(), "auto", text="text")
    assert len(topics) == 3 and topics.selection == plsakit.select(reviews(), text="text")
