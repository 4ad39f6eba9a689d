import json

import pandas as pd
import pytest

from plsakit.corpus.readers import read
from plsakit.errors import InputError

TEXTS = ["good food here", "bad food there"]
RECORDS = [{"id": "a", "text": TEXTS[0]}, {"id": "b", "text": TEXTS[1]}]
FRAME = pd.DataFrame(RECORDS)


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(RECORDS),
        json.dumps(RECORDS, indent=2),
        "\n\n".join(map(json.dumps, RECORDS)),
        "\n".join(json.dumps(record, indent=2) for record in RECORDS),
        json.dumps({"page": 1, "tags": ["x"], "reviews": RECORDS}),
        json.dumps({"result": {"count": 2, "hits": RECORDS}}),
        json.dumps({"a": TEXTS[0], "b": TEXTS[1]}),
        json.dumps({"a": {"text": TEXTS[0]}, "b": {"text": TEXTS[1]}}),
        json.dumps(FRAME.to_dict("list")),
        *(FRAME.to_json(orient=orient) for orient in ("columns", "split", "table", "index")),
    ],
)
@pytest.mark.parametrize("name", ["a.json", "a"])
def test_json_in_its_usual_arrangements(save, name, content):
    source = read(save(name, content))
    assert (source.texts.to_list(), source.ids.to_list()) == (TEXTS, ["a", "b"])


def test_bare_texts_and_token_lists(save):
    assert read(save("a.json", json.dumps(TEXTS))).texts.to_list() == TEXTS
    assert read(save("a.jsonl", '"good food here"\n"bad food there"\n')).texts.to_list() == TEXTS
    assert read(save("b.jsonl", '["a", "b"]\n[]\n["c"]\n')).tokens.to_list() == [["a", "b"], [], ["c"]]


def test_untidy_values(save):
    lines = ['{"id": 1, "text": "half \\ud83d an\u2028emoji"}', '{"id": "x", "text": NaN}', '{"id": 3, "text": 7}']
    source = read(save("a.jsonl", "\n".join([*lines, '{"id": 123456789012345678901234567890}'])))
    assert source.texts.to_list() == ["half \ufffd an\u2028emoji", "", "7", ""]
    assert source.ids.to_list() == ["1", "x", "3", "123456789012345678901234567890"]


@pytest.mark.parametrize("bad", ['{"text": "cut', "[" * 100_000])
def test_bad_json_is_refused_by_line(save, small_blocks, bad):
    with pytest.raises(InputError, match="line 201"):
        read(save("a.jsonl", '{"text": "good food"}\n' * 200 + bad))


def test_records_that_share_no_keys_are_refused(save):
    with pytest.raises(InputError, match="5,000 different keys"):
        read(save("a.jsonl", "".join(f'{{"word{n}": 1}}\n' for n in range(5000))))


@pytest.mark.parametrize(
    "lines",
    [
        ["first, of all", "", '"second" line', "third\x0bline\x85"],
        ["[1] A note on method", "[2] Another note"],
        ["{name} said hello", "and left"],
        ["1984", "a novel"],
        ["Well, that was good", "Sadly, this was not", "In the end, we left"],
    ],
)
def test_lines_keep_their_numbers_whatever_they_hold(save, lines):
    assert read(save("a.txt", "\r\n".join(lines) + "\r\n")).texts.to_list() == lines
