import json
import subprocess
import sys
from pathlib import Path

import pytest

from plsakit.cli import main

PAPERS = """id,text
007,The ship left the harbour in a storm
b 2,Wheat and barley grow in the field \x1b[2J
c,The bank gave a loan for the ship
"""
QUERIES = '{"_id": "1", "text": "ships in storms"}\n{"_id": "4", "text": "barley"}\n{"_id": "9", "text": "zebra"}\n'


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command in a folder with papers.csv and its index i, and returns status, output and messages."""

    def run(line):
        with pytest.raises(SystemExit) as stopped:
            main(line.split())
        return stopped.value.code, *capsys.readouterr()

    monkeypatch.chdir(tmp_path)
    Path("papers.csv").write_text(PAPERS)
    Path("q.jsonl").write_text(QUERIES)
    Path("qrels.tsv").write_text("query-id\tcorpus-id\tscore\n1\tc\t1\n4\tb 2\t1\n9\tc\t1\n")
    run.indexed = run("index papers.csv -o i")
    return run


def test_index_and_search(run):
    assert run.indexed[0] == 0 and "3 documents" in run.indexed[2] and "language en" in run.indexed[2]
    lines = run("search i stormy harbours --top 1")[1].splitlines()
    assert lines[0].startswith(" 1. 007 ") and "ship left the harbour" in lines[1] and "words: harbour" in lines[2]
    assert [hit["id"] for hit in json.loads(run("search i ship --ranker bm25 --json")[1])] == ["007", "c"]
    assert json.loads(run("search i --like c --json")[1])[0]["id"] == "007"
    assert "[2J" in (printed := run("search i wheat")[1]) and "\x1b" not in printed


def test_an_unknown_query_says_so(run):
    status, output, messages = run("search i zebra")
    assert (status, output) == (0, "") and "no word of the query" in messages


def test_a_run_and_its_evaluation(run):
    status, _, messages = run("search i --queries q.jsonl --run out --ranker bm25")
    assert status == 0 and "no results" in messages and ": 9" in messages
    lines = [line.split()[:4] for line in Path("out").read_text().splitlines()]
    assert lines == [["1", "Q0", "007", "1"], ["1", "Q0", "c", "2"], ["4", "Q0", "b%202", "1"]]
    of_run = json.loads(run("evaluate out --judgements qrels.tsv --json")[1])["out"]
    of_index = json.loads(run("evaluate i --queries q.jsonl --judgements qrels.tsv --json")[1])["bm25"]
    assert of_run == of_index and of_run["map"] == pytest.approx((1 / 2 + 1 + 0) / 3)


def test_evaluate_notices_positions_and_draws(run):
    pytest.importorskip("matplotlib")
    Path("qrels").write_text("1 007 1\n2 c 1\n3 c 1\n")
    status, output, messages = run("evaluate i --queries q.jsonl --qrels qrels --ranker cosine --plot p.svg")
    assert status == 0 and "positions" in messages and output.splitlines()[1].split()[:3] == ["cosine", "3", "0.3333"]
    assert "<svg" in Path("p.svg").read_text()


def test_update_replaces_a_document(run):
    Path("more.csv").write_text("id,text\nc,A zebra crossed the road\n")
    assert run("index more.csv --update i --remove c --remove 007")[0] == 0
    assert json.loads(run("search i zebra --json")[1])[0]["id"] == "c" and run("search i ship")[1] == ""


def test_options_reach_the_index(run):
    assert run("index papers.csv -o j --no-stem --stop-words storm -k 2 --model lda -q") == (0, "", "")
    assert run("search j ships storm")[1] == "" and "007" in run("search j harbour --ranker likelihood -n 1")[1]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("index papers.csv", "-o INDEX"),
        ("index papers.csv -o papers.csv", "is an input"),
        ("index papers.csv -o i --model lsa", "probabilities"),
        ("index papers.csv --update i", "already has"),
        ("index papers.csv --update i --no-stem", "build it again"),
        ("index --update i --remove x", "no document"),
        ("search i", "give the words"),
        ("search papers.csv ship", "not a plsakit index"),
        ("search half ship", "truncated"),
        ("search i ship --ranker best", "choose from"),
        ("search i --queries q.jsonl --run q.jsonl", "is an input"),
        ("search i --queries q.jsonl --run i", "is an input"),
        ("evaluate i --qrels qrels.tsv", "--queries"),
        ("evaluate papers.csv --qrels qrels.tsv", "line 1"),
        ("evaluate i --queries q.jsonl --qrels qrels.tsv --plot p.doc", ".png"),
        ("evaluate i --queries q.jsonl --qrels qrels.tsv --ranker bm25 --term-weight .5", "no term weight"),
    ],
)
def test_a_mistake_gets_one_line_and_changes_no_file(run, line, cause):
    Path("half").write_bytes(Path("i").read_bytes()[:-100])
    before = {path: path.read_bytes() for path in Path().iterdir()}
    status, output, messages = run(line)
    assert (status, output) == (1, "")
    assert messages.startswith("Error: ") and cause in messages and len(messages.splitlines()) == 1
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_indexing_and_reporting_import_no_scikit_learn(tmp_path):
    (tmp_path / "texts.txt").write_text("ship sail sea\noven bread flour\nsea ship storm\nbread oven salt\n" * 8)
    script = """import sys
from plsakit.cli import main
for command in ("index texts.txt --model lda -o i", "fit texts.txt -k 2 -o m", "report m texts.txt -o page.html"):
    try:
        main(command.split())
    except SystemExit as stopped:
        assert not stopped.code and "sklearn" not in sys.modules, command"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, cwd=tmp_path)
    assert done.returncode == 0, done.stderr


def test_searching_imports_no_estimator_and_no_reader(run):
    script = """import sys
from plsakit.cli import main
from plsakit.retrieval import RANKERS
for ranker in RANKERS:
    try:
        main(["search", "i", "ship", "--ranker", ranker, "--top", "1"])
    except SystemExit as stopped:
        assert not stopped.code
print([name for name in ("sklearn", "polars", "plsakit.models.plsa") if name in sys.modules])"""
    lines = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout.splitlines()
    assert sum(line.startswith(" 1. ") for line in lines) == 7 and lines[-1] == "[]"
