import polars as pl
import pytest

from plsakit.corpus.readers import ReadOptions, read
from plsakit.errors import InputError

LONG = [f"a long account of visit {n} and of all that happened there, told at length" for n in range(40)]
OTHER = [f"another long account of visit {n}, told by somebody else altogether" for n in range(40)]
DECOYS = {
    "url": [f"https://example.org/{'a-long-path/' * 20}{n}" for n in range(40)],
    "when": [f"Mon Jan {n} 10:14:24 AM PST" for n in range(40)],
    "choice": ["I neither agree nor disagree with any of the statements that are made here"] * 40,
}


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"story": LONG, "headline": [f"visit no{n}" for n in range(40)]}, ("story",)),
        ({"x": [f"这个商品非常好我很喜欢{n}" for n in range(40)]}, ("x",)),
        ({"story": LONG, "Text": OTHER}, ("Text",)),
        ({"_id": range(40), "title": OTHER, "text": LONG}, ("title", "text")),
    ],
)
def test_the_text_is_found(columns, expected):
    assert read(pl.DataFrame(DECOYS | columns)).text_columns == expected


def test_rival_columns_are_listed_and_can_be_joined():
    frame = pl.DataFrame(DECOYS | {" Likes ": LONG, "comments": [None, *OTHER[1:]]})
    with pytest.raises(InputError, match="several columns of text: Likes, comments;"):
        read(frame)
    texts = read(frame, ReadOptions(text=["likes", "COMMENTS"])).texts
    assert texts.to_list()[:2] == [LONG[0], f"{LONG[1]}\n\n{OTHER[1]}"]


def test_usual_columns_count_only_where_present():
    frame = pl.DataFrame({"story": LONG, "Head Line": ["a visit"] * 40})
    assert read(frame, ReadOptions(usual_text=["head_line"])).text_columns == ("Head Line",)
    assert read(frame, ReadOptions(usual_text=["body"])).text_columns == ("story",)


def test_a_missing_column_lists_the_others():
    with pytest.raises(InputError, match='no column "txt"; its columns are id, text, stars'):
        read(pl.DataFrame({"id": [1], "text": ["a b"], "stars": [5]}), ReadOptions(text="txt"))


@pytest.mark.parametrize(
    ("columns", "ids"),
    [
        ({"ID": ["007", " 008 ", None]}, ["007", "008", "row-3"]),
        ({"id": [7.0, 8.0, None]}, ["7", "8", "row-3"]),
        ({"shop_id": [1, 1, 2], "reviewId": [7, 8, 9]}, ["7", "8", "9"]),
        ({"column_1": ["q7", "q8", "q9"]}, ["q7", "q8", "q9"]),
        ({"column_1": ["good", "bad", "so-so"]}, ["1", "2", "3"]),
        ({"paid": [7, 8, 9]}, ["1", "2", "3"]),
    ],
)
def test_ids(columns, ids):
    assert read(pl.DataFrame(columns | {"text": LONG[:3]})).ids.to_list() == ids


def test_a_key_within_a_nested_column():
    records = [{"n": 1, "data": {"post": {"text": "good food"}}}, {"n": 2, "data": None}]
    for source in (records, pl.DataFrame(records)):
        assert read(source, ReadOptions(text="data.post.text")).texts.to_list() == ["good food", ""]
    with pytest.raises(InputError, match='no key "body" within "data"'):
        read(records, ReadOptions(text="data.body"))
