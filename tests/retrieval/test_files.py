import numpy as np
import pytest

from plsakit import InputError
from plsakit.retrieval.files import read_judgements, read_queries, read_run, write_run

GRADED, BINARY = {"1": {"7": 2, "9": 0}, "2": {"7": 1}}, {"1": {"7": 1, "9": 1}, "2": {"7": 1}}


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("trec", "1 0 7 2\n1 0 9 0\n\n2 Q0 7 1\n", GRADED),
        ("trec.tsv", "1\t0\t7\t2\n1\t0\t9\t0\n2\t0\t7\t1\n", GRADED),
        ("spaces.tsv", "1 0 7 2\n1 0 9 0\n2 0 7 1\n", GRADED),
        ("cranqrel", "1 7 2 \r\n1 9 0\r\n2 7 1", GRADED),
        ("beir.tsv", "query-id\tcorpus-id\tscore\n1\t7\t2\n1\t9\t0\n2\t7\t1\n", GRADED),
        ("beir.txt", "\ufeffquery-id corpus-id score\n1 7 2\n1 9 0\n2 7 1\n", GRADED),
        ("sheet.csv", "Relevance;Doc ID;Query ID\n2;7;1\n0;9;1\n;;\n1;7;2\n", GRADED),
        ("commas.txt", "1,7,2\n1,9,0\n2,7,1\n", GRADED),
        ("q.jsonl", '{"query-id": 1, "corpus-id": "7", "score": 2.0}\n', {"1": {"7": 2}}),
        ("SMART.REL", "  1  7\t0\t0.000000\n  1  9\t0\t0.000000\n  2  7\t0\t0.000000\n", BINARY),
        ("pairs", "1 7\n1 9\n2 7\n", BINARY),
        ("words.tsv", "q1\tmy notes.txt\t1\nq2\tother.txt\t1\n", {"q1": {"my notes.txt": 1}, "q2": {"other.txt": 1}}),
    ],
)
def test_judgements_in_each_form(tmp_path, name, text, expected):
    (tmp_path / name).write_bytes(text.encode())
    assert read_judgements(tmp_path / name) == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("\n", "no judgements"),
        ("1 0 7 1\n1 8 1\n", "one form"),
        ("1 Q0 7 1 0.5 run\n", "one form"),
        ("qid,docid,rel\n1,7,1\n2,8,1\nTotal,,2\n", "lacks an id"),
        ("1 7 yes\n", "whole number"),
        ("1 7 0.5\n", "whole number"),
        ("1 7 4000000000\n", "whole number"),
    ],
)
def test_bad_judgements(tmp_path, text, cause):
    (tmp_path / "qrels").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_judgements(tmp_path / "qrels")


@pytest.mark.parametrize(
    "text",
    [
        ".I 5\n.W\nheat flow\n.N\na note\n.I 8\n.W\nwings\n.I 0\n",
        "<top>\n<num> Number: 005\n<title> heat flow\n<desc> So.\n</top>\n<top><num>8</num><title>wings</title></top>",
        '{"_id": "5", "text": "heat flow", "metadata": {}}\n{"_id": "8", "text": "wings", "metadata": {}}\n',
        '{"id": 5, "text": "heat flow"}\n{"id": 8, "text": "wings"}\n',
        "\n\n\n\nheat flow\n\n\nwings\n",
        "5\theat flow\n8\twings\n",
    ],
)
def test_queries_in_each_form(tmp_path, text):
    (tmp_path / "queries").write_text(text)
    assert read_queries(tmp_path / "queries") == {"5": "heat flow", "8": "wings"}


def test_queries_need_distinct_ids():
    with pytest.raises(InputError, match='several queries with the id "1"'):
        read_queries([{"id": "1", "text": "heat"}, {"id": "2", "text": "air"}, {"id": "1", "text": "flow"}])


def test_a_run_keeps_its_columns_and_its_order(tmp_path):
    high, low = float(np.float32(0.3)), float(np.nextafter(np.float32(0.3), 0))
    write_run({"q 1": {"a\nb c": high, "d": low}, "q2": {}}, tmp_path / "run", "bm25")
    assert (tmp_path / "run").read_text().splitlines()[0] == "q%201 Q0 a%0Ab%20c 1 0.300000012 bm25"
    first, second = read_run(tmp_path / "run")["q%201"].values()
    assert first > second


def test_mangled_files_are_read_or_refused(tmp_path):
    rng, pieces = (
        np.random.default_rng(0),
        ["1", "0", "7", " ", " ", "\t", "\n", "\n", "-", "e9", "nan", "qid", "doc", "²"],
    )
    n_read = 0
    for _ in range(300):
        (tmp_path / "file").write_text("".join(rng.choice(pieces, rng.integers(16))), "utf-8")
        for reader in (read_judgements, read_run):
            try:
                found = reader(tmp_path / "file")
            except InputError:
                continue
            n_read += 1
            assert found and all(np.isfinite(list(each.values())).all() for each in found.values())
    assert n_read > 5
