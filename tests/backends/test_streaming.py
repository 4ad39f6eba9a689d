"""Text that is read a chunk at a time: fit, transform and update."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest

import plsakit
from plsakit import InputError
from plsakit.backends import budget
from plsakit.cli import main

SHORT = {"beta": 0.9, "max_iter": 5}
OLD = ["the bond and the stock of a bank notice"] * 40 + ["a cat is with the dog or a hen notice"] * 20
NEW = ["a ferret bit the dog and the cat notice"] * 80 + ["a typo and a hen", ""]


@pytest.fixture
def run(texts, tmp_path, monkeypatch, capsys):
    def run(*arguments):
        with pytest.raises(SystemExit) as stopped:
            main(arguments)
        return stopped.value.code, capsys.readouterr().err

    monkeypatch.chdir(tmp_path)
    pl.DataFrame({"id": [f"{d:05}" for d in range(len(texts))], "text": texts}).write_csv("in.csv")
    return run


@pytest.mark.parametrize("options", [{}, {"passages": 20, "stem": True}])
def test_a_streamed_fit_is_the_whole_fit(run, options):
    whole, streamed = (plsakit.fit("in.csv", 5, memory=size, **SHORT, **options) for size in (None, "1MB"))
    assert streamed.corpus is None and whole.corpus is not None
    assert (streamed.encoder, streamed.guesses, streamed.notes) == (whole.encoder, whole.guesses, whole.notes)
    np.testing.assert_allclose(streamed.components, whole.components, atol=1e-5)
    with pytest.raises(InputError, match="is an input"):
        streamed.save("in.csv")


def test_the_whole_input_decides_the_language_and_the_phrases(late_changes):
    whole, streamed = (
        plsakit.fit(iter(late_changes), 2, memory=size, phrases=True, **SHORT) for size in (None, "200kB")
    )
    assert streamed.corpus is None and streamed.encoder == whole.encoder
    assert streamed.guesses["language"] == "en,de" and "new york" in streamed.vocabulary


def test_one_late_count_decides_the_damping():
    had = pl.DataFrame(
        [(f"u{u}", f"i{(u + i) % 9}", 1) for u in range(3000) for i in range(3)], list("uin"), orient="row"
    )
    had[-1, "n"] = 5000
    streamed = plsakit.fit(had, 2, pairs=("u", "i"), count="n", memory="300kB", **SHORT)
    assert streamed.corpus is None and streamed.encoder.damped


def test_streaming_starts_unaided(run, monkeypatch):
    monkeypatch.setattr(budget, "free_memory", lambda: 2_000_000)
    assert plsakit.fit("in.csv", 5, **SHORT).corpus is None


def test_commands_stream_to_the_same_files(run):
    status, message = run("fit", "in.csv", "-k", "5", "-o", "m", "--memory", "1MB", "--checkpoint", "saved")
    assert status == 0 and "Read 1,500 rows" in message and "16 empty" in message
    whole = run("transform", "m", "in.csv", "-o", "out.csv"), Path("out.csv").read_bytes()
    assert (run("transform", "m", "in.csv", "-o", "out.csv", "--memory", "1MB"), Path("out.csv").read_bytes()) == whole
    assert plsakit.load("m").export("in.csv", "out.parquet", memory="1MB") == 1500
    assert sorted(map(str, Path().iterdir())) == ["in.csv", "m", "out.csv", "out.parquet"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--memory", "2"], "such as 500MB"),
        (["--memory", "2GB", "--scheduler", "nowhere"], "not both"),
        (["--model", "btmm", "--checkpoint", "saved"], "not fitted by EM"),
        (["--checkpoint", "in.csv"], "name a new folder"),
    ],
)
def test_bad_options_get_one_line(run, options, cause):
    status, message = run("fit", "in.csv", *options)
    assert status == 1 and cause in message and message.count("\n") == 1


def test_update_adds_words_and_keeps_numbers_labels_and_exclusions(run):
    plsakit.fit(OLD, 2, max_share=0.9).label({1: "pets"}).save("m")
    pl.DataFrame({"text": NEW}).write_csv("new.csv")
    before = plsakit.load("m")
    assert run("update", "m", "new.csv", "-o", "new.csv")[0] == 1
    assert "Added 1 words" in run("update", "m", "new.csv", "-o", "one", "--new-words", "1")[1]
    assert run("update", "m", "new.csv")[0] == 0
    after = plsakit.load("m")
    assert after.vocabulary == [*before.vocabulary, "bit", "ferret"]
    assert after.labels == [None, "pets"] and after.shares[1] > after.shares[0]
    assert "ferret" in after.words(4)[1] and after.words(3)[0] == before.words(3)[0]
    assert len(after.model.doc_topic_) == 60 + 81
    np.testing.assert_array_equal(before.updated(NEW).components, after.components)
    assert len(before.vocabulary) == before.model.n_features_in_ == 6


def test_pairs_stream_and_update():
    had = [(f"u{u}", f"{'ab'[u % 2]}{i}") for u in range(300) for i in range(6) if (u // 2 + i) % 6]
    table = pl.DataFrame(had, schema=["user", "item"], orient="row")
    topics = plsakit.fit(table, 2, pairs=("user", "item"), memory="100kB")
    assert topics.corpus is None and topics.recommend("u0", 1)[0].item == "a0"
    updated = topics.updated(pl.DataFrame({"user": ["u0", "u0", "new", "new"], "item": ["a0", "a6", "b1", "b2"]}))
    assert [found.item[0] for found in updated.recommend("u0")] == ["b"] * 6
    assert updated.recommend("new", 1)[0].item[0] == "b"
    assert updated.recommend("u2", 1)[0].item == "a5"
