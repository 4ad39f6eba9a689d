"""The commands report, explain and select, and what fit shares with them."""

import io
import json
from pathlib import Path

import polars as pl
import pytest

from plsakit.cli import main
from tests.reviews import reviews


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command line in a folder with in.csv and its model m, and returns status, output and messages."""

    def run(line, *more):
        with pytest.raises(SystemExit) as stopped:
            main([*line.split(), *more])
        return stopped.value.code, *capsys.readouterr()

    monkeypatch.chdir(tmp_path)
    reviews().write_csv("in.csv")
    assert run("fit in.csv -k 3 -o m")[0] == 0
    return run


def test_fit_and_report_write_the_same_page(run):
    assert run("fit in.csv -k 3 --report a.html --by subject --date day --title Ours")[0] == 0
    assert run("report m in.csv -o b.html --by subject --date day --title Ours --tables t")[0] == 0
    assert Path("a.html").read_bytes() == Path("b.html").read_bytes()
    assert sorted(path.stem for path in Path("t").iterdir()) == ["documents", "prevalence", "topics", "words"]
    assert set(pl.read_csv("t/prevalence.csv")["column"]) == {"subject", "day"}


def test_explain(run, monkeypatch):
    assert run("explain m", "Fish by the bank \x1b[2J")[1].startswith(r"Fish[1] by the bank[1] \x1b[2J")
    monkeypatch.setattr("sys.stdin", io.StringIO("a bank\nloan"))
    words = json.loads(run("explain m - --json")[1])["words"]
    assert [(word["word"], word["start"], word["topic"]) for word in words] == [("bank", 2, 0), ("loan", 7, 0)]
    assert [sense["topic"] for sense in json.loads(run("explain m --word bank --json")[1])] == [0, 1]
    assert "water" in run("explain m --word bank")[1]


def test_select_and_auto(run):
    pytest.importorskip("matplotlib")
    status, output, _ = run("select in.csv -k 2,3 -k 6 --seeds 2 --plot k.png")
    assert status == 0 and "Recommended: 3." in output and Path("k.png").read_bytes().startswith(b"\x89PNG")
    assert json.loads(run("select in.csv --json")[1])["n_topics"] == 3
    _, output, messages = run("fit in.csv -k auto")
    assert "Chose 3 topics" in messages and output == run("topics m")[1]


def test_seed_words(run):
    assert "Sport: " in run("fit in.csv -k 3 --seed-words Sport=goal,match")[1].splitlines()[3]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("report m in.csv -o in.csv", "is an input"),
        ("report m in.csv -o m", "is an input"),
        ("report m in.csv -o p --by colour", "subject"),
        ("report m in.csv -o p --date subject", "no date"),
        ("report m in.csv -o p --date day --period hour", "day, week"),
        ("report m in.csv -o p --date day --date-format %Q", "%d/%m/%Y"),
        ("report m in.csv -o p --period day", "--date"),
        ("report m in.csv -o nowhere/p", "no folder"),
        ("fit in.csv -o p --report ./p", "its own name"),
        ("fit in.csv -o p --report q --by colour", "subject"),
        ("fit in.csv -o p --by subject", "--report"),
        ("fit in.csv -k some", "or auto"),
        ("fit in.csv --seed-words goal", "NAME=WORDS"),
        ("select in.csv -k 2-9", "whole numbers"),
        ("explain m", "either a text"),
        ("explain m zebra", "no word"),
    ],
)
def test_mistakes_get_one_line_and_write_nothing(run, line, cause):
    status, output, messages = run(line)
    assert (status, output) == (1, "") and cause in messages and messages.count("\n") == 1
    assert sorted(path.name for path in Path().iterdir()) == ["in.csv", "m"]
