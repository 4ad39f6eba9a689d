import html
import json
import re

import numpy as np
import polars as pl
import pytest

import plsakit
from plsakit import InputError
from plsakit.evaluation.stability import similarity
from plsakit.models import MODELS
from plsakit.report import layout
from tests.reviews import SUBJECTS, reviews, three_topics

ROWS = reviews()


@pytest.fixture(scope="module")
def topics():
    return three_topics()


def data_of(report):
    return json.loads(re.search(r'id="data">(.*?)</script>', report.html, re.DOTALL)[1])


def excerpts(report):
    documents = [document for topic in data_of(report)["topics"] for document in topic["documents"]]
    return ["".join(p if isinstance(p, str) else p[0] for p in document["excerpt"]) for document in documents]


def test_topics_have_the_models_numbers_words_and_shares(topics):
    data = data_of(plsakit.Report(topics))
    for shown, topic in zip(data["topics"], topics.summary(5), strict=True):
        assert [data["vocabulary"]["words"][position] for position in shown["rankings"][0][:5]] == topic["words"]
        assert shown["name"] == topic["name"] and shown["share"] == pytest.approx(topic["share"], abs=1e-5)


def test_words_are_coloured_as_explain_explains_them(topics):
    document = data_of(plsakit.Report(topics))["topics"][1]["documents"][0]
    words = topics.explain(ROWS.filter(id=document["name"])["text"][0]).words
    marked = [piece[:3] for piece in document["excerpt"] if not isinstance(piece, str)]
    assert marked == [[word.word, word.topic, round(100 * word.probability)] for word in words]


def test_holds_only_what_it_shows(topics, tmp_path):
    (folder := tmp_path / "private-folder").mkdir()
    ROWS.with_columns(pl.col("text") + " ann@example.org").write_csv(folder / "in.csv")
    report = plsakit.Report(topics, folder / "in.csv", by="subject")
    assert not re.search("secret|salary|private-folder|ann@|2015-05", report.html) and "in.csv" in report.html
    assert len(set(re.findall(r'"r\d{3}"', report.html))) == len(excerpts(report)) == 18


def test_a_long_documents_excerpt_is_its_part_on_the_topic(topics):
    filler = "Nothing of note was said. " * 200
    (excerpt, *_) = excerpts(plsakit.Report(topics, [f"{filler}It was {SUBJECTS['sport']}. {filler}The end."]))
    assert excerpt.startswith("… It was goal match") and excerpt.endswith("said. …") and len(excerpt) < 600


def test_a_saved_model_gives_the_same_page(topics, tmp_path):
    topics.save(tmp_path / "m")
    assert (
        plsakit.Report(plsakit.load(tmp_path / "m"), ROWS, date="day").html == plsakit.Report(topics, date="day").html
    )


def test_token_lists_and_pairs_show_their_words():
    tokens = plsakit.fit([["a1", "b1", "a1"], ["c1", "d1"]] * 10, 2)
    pairs = plsakit.fit(pl.DataFrame({"user": list("uuvv"), "item": list("abcd")}), 2, pairs=("user", "item"))
    assert "a1, b1" in excerpts(plsakit.Report(tokens)) and "c, d" in excerpts(plsakit.Report(pairs))


def test_a_notebook_gets_the_page_in_a_sandbox(topics):
    report = plsakit.Report(topics, title='"><b>')
    frame = re.fullmatch(
        r'<iframe [^<>]*sandbox="allow-scripts"[^<>]*srcdoc="([^"<>]*)"></iframe>', report._repr_html_()
    )
    assert html.unescape(frame[1]) == report.html


def test_no_input_is_overwritten(topics, tmp_path):
    ROWS.write_csv(path := tmp_path / "words.csv")
    report = plsakit.Report(topics, path)
    for save in (lambda: report.save(path), lambda: report.save_tables(tmp_path)):
        with pytest.raises(InputError, match="is an input"):
            save()
    assert [file.name for file in tmp_path.iterdir()] == ["words.csv"] and len(pl.read_csv(path)) == 120


@pytest.mark.parametrize("n_topics", [1, 2, 30, 200])
def test_the_map_hides_no_circle_and_keeps_families_together(n_topics):
    rng = np.random.default_rng(0)
    family = np.arange(n_topics) % 3
    topics = rng.dirichlet(np.full(500, 0.05), 3)[family] + rng.dirichlet(np.full(500, 0.05), n_topics)
    circles = layout.place(similarity(topics, topics), rng.dirichlet(np.ones(n_topics)))
    centres, radii = circles[:, :2], circles[:, 2]
    apart = np.linalg.norm(centres[:, None] - centres, axis=2) + np.eye(n_topics)
    assert (apart >= radii[:, None] + radii).all() and (np.abs(centres - 0.5) + radii[:, None] <= 0.5).all()
    assert n_topics < 3 or (family[apart.argmin(axis=1)] == family).mean() > 0.9


@pytest.mark.parametrize("model", MODELS)
def test_every_model_with_probabilities_has_a_page(model):
    topics = plsakit.fit(ROWS, 3, text="text", model=model)
    if model == "lsa":
        with pytest.raises(InputError, match="not probabilities"):
            plsakit.Report(topics)
    else:
        assert len(data_of(plsakit.Report(topics, by="subject", stability=1))["topics"]) == len(topics)
        assert topics.explain("a bank loan").words[0].word == "bank"
