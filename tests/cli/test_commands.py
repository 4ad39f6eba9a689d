import csv
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from plsakit.cli import main

REVIEWS = "id;text\n" + "".join(
    f"{d:05};{'The bond and the stock of a bank' if d % 3 == 0 else 'A cat is with the dog or a hen'}\n"
    for d in range(30)
)


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command in a folder with reviews.csv and its model m, and returns status, output and messages."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stopped:
            main(arguments)
        return stopped.value.code, *capsys.readouterr()

    monkeypatch.chdir(tmp_path)
    Path("reviews.csv").write_text(REVIEWS + "00030;\n")
    run.fitted = run("fit", "reviews.csv", "-k", "2", "-o", "m")
    return run


def test_fit_prints_topics_and_one_line_of_guesses(run):
    status, output, messages = run.fitted
    assert status == 0 and output == run("topics", "m")[1] and len(output.splitlines()) == 3
    guesses = messages.splitlines()[0]
    assert all(part in guesses for part in ("31 rows", "utf-8", "separator ';'", "text text", "language en"))
    assert "1 empty" in messages
    assert run("fit", "reviews.csv", "-k", "2", "--quiet")[2] == ""


def test_topics_as_json_with_saved_labels(run):
    assert run("topics", "m", "--label", "1=Money=power")[0] == 0
    topics = json.loads(run("topics", "m", "--json", "--top", "3")[1])
    assert [(topic["topic"], topic["label"], sorted(topic["words"])) for topic in topics] == [
        (0, None, ["cat", "dog", "hen"]),
        (1, "Money=power", ["bank", "bond", "stock"]),
    ]
    assert topics[0]["share"] == pytest.approx(2 / 3, abs=0.03)


def test_transform_writes_every_row(run):
    assert run("transform", "m", "reviews.csv", "-o", "out.csv")[0] == 0
    rows = list(csv.DictReader(Path("out.csv").read_text("utf-8-sig").splitlines()))
    assert [row["id"] for row in rows] == [f"{d:05}" for d in range(31)]
    assert [row["main_topic"] for row in rows] == ["1", "0", "0"] * 10 + [""]


def test_options_reach_the_library(run):
    options = ["--stop-words", "cat,dog", "--stop-words", "hen,bank", "--keep-words", "or", "--set", "beta=.9"]
    output = run("fit", "reviews.csv", "-k", "1", "--text", "TEXT", "--seed", "3", *options)[1]
    assert sorted(output.split("%")[1].replace(",", "").split()) == ["bond", "or", "stock"]


@pytest.mark.parametrize("stream", ["stdout", "stderr"])
def test_a_reader_that_leaves_early_stops_no_work(run, stream):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "w", buffering=1) as closed, pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, stream, closed)
        assert run("fit", "reviews.csv", "-k", "2", "-o", "new", "--report", "page.html")[0] == 0
    assert Path("new").exists() and Path("page.html").exists()


def test_recommend(run):
    Path("plays.csv").write_text("user,band\nann,abba\nann,blur\nbob,abba\nbob,blur\nbob,cure\n")
    assert run("fit", "plays.csv", "--pairs", "user", "band", "-k", "1", "-o", "p")[0] == 0
    assert [found["item"] for found in json.loads(run("recommend", "p", "ann", "bob", "--json")[1])] == ["cure"]
    assert run("recommend", "p", "--item", "abba", "--top", "1")[1].split()[-1] == "blur"
    assert run("recommend", "p", "-o", "out.csv")[0] == 0 and "ann,1,cure" in Path("out.csv").read_text()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("fit nothing.csv -o m", "nothing.csv"),
        ("fit reviews.csv --text txt -o m", 'no column "txt"'),
        ("fit reviews.csv --text id -o m", "no usable words"),
        ("fit reviews.csv -k 0 -o m", "at least 1"),
        ("fit reviews.csv --set beta=7 -o m", "beta"),
        ("fit reviews.csv --set n_topics=3 -o m", "n_components"),
        ("fit reviews.csv --set model=3 -o m", 'no option "model"'),
        ("fit reviews.csv --stop-words missing.txt -o m", "missing.txt"),
        ("fit reviews.csv -o ./reviews.csv", "is an input"),
        ("fit reviews.csv --stop-words stop.txt -o stop.txt", "is an input"),
        ("fit reviews.csv -o nowhere/m", "no folder"),
        ("topics half", "truncated"),
        ("topics reviews.csv", "not a plsakit model"),
        ("topics m --label 9=x", "no topic 9"),
        ("transform m reviews.csv -o reviews.csv", "is an input"),
        ("transform m reviews.csv -o out.doc", ".xlsx"),
        ("recommend m 1", "--pairs"),
    ],
)
def test_a_mistake_gets_one_line_and_changes_no_file(run, arguments, cause):
    Path("half").write_bytes(Path("m").read_bytes()[:-100])
    Path("stop.txt").write_text("cat")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    status, output, messages = run(*arguments.split(), *["--quiet"] * arguments.startswith("fit"))
    assert (status, output) == (1, "")
    assert messages.startswith("Error: ") and cause in messages and len(messages.splitlines()) == 1
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_users_text_cannot_command_the_terminal(run):
    label = "\x1b]0;title\x07\x9b2J\u202e[red]"
    printed = run("topics", "m", "--label", f"0={label}")[1] + run("fit", "reviews.csv", "--text", label)[2]
    as_json = run("topics", "m", "--json")[1]
    assert not set(printed + as_json) & set("\x1b\x07\x9b\u202e")
    assert "[red]" in printed and json.loads(as_json)[0]["label"] == label


@pytest.mark.parametrize(("arguments", "spared"), [("--help", "numpy"), ("topics m", "scipy")])
def test_quick_commands_import_little(run, arguments, spared):
    command = [sys.executable, "-X", "importtime", "-m", "plsakit", *arguments.split()]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.split("|")[-1].strip().split(".")[0] for line in imports.splitlines()}
    assert "typer" in imported and not imported & {"sklearn", "polars", "numba", spared}


def test_ctrl_c_stops_a_fit_and_harms_nothing(run):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    endless = "fit reviews.csv -o m --set beta=1.0 --set tol=0 --set max_iter=1000000000"
    with subprocess.Popen([sys.executable, "-m", "plsakit", *endless.split()], stderr=subprocess.PIPE) as fit:
        try:
            assert fit.stderr.readline().startswith(b"Read")
            fit.send_signal(signal.SIGINT)
            assert fit.wait(120) == 130 and fit.stderr.read().endswith(b"Interrupted.\n")
        finally:
            fit.kill()
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
