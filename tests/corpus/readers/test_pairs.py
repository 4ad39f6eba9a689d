import polars as pl
import pytest

from plsakit.corpus.readers import ReadOptions, read
from plsakit.errors import InputError

PLAYS = ReadOptions(pairs=("user", "artist"), count="plays")


def test_pairs_are_summed_in_order_of_appearance(save):
    source = read(save("a.csv", "User,Artist,plays\n007,b,2\n7,a,1\n007,a,4\n007, b ,3\n9,,1\n"), PLAYS)
    assert (source.ids.to_list(), source.words) == (["007", "7", "9"], ["b", "a"])
    assert source.counts.toarray().tolist() == [[5, 4], [0, 1], [0, 0]]
    assert source.pairs == ("User", "Artist", "plays")
    assert source.notes == ("pairs with a blank User or Artist, left out: 1",)


def test_pairs_are_guessed_only_from_repeating_keys():
    keys = {"user": [n % 12 for n in range(100)], "artist": [f"The Band {n % 17}" for n in range(100)]}
    assert read(pl.DataFrame(keys)).counts.sum() == 100
    assert read(pl.DataFrame(keys | {"plays": [2] * 100})).counts.sum() == 200
    with pytest.raises(InputError, match="--pairs ROW_COLUMN ITEM_COLUMN"):
        read(pl.DataFrame(keys | {"user": ["good", "bad"] * 50}))


@pytest.mark.parametrize(
    ("counts", "total"),
    [
        (["1,200", "3"], 1203),
        (["1.200", "3"], 1203),
        (["1 200", "3"], 1203),
        (["1,5", "3"], 4.5),
        (["0.125", "3"], 3.125),
    ],
)
def test_counts_as_people_write_them(counts, total):
    assert read(pl.DataFrame({"user": [1, 2], "artist": [1, 2], "plays": counts}), PLAYS).counts.sum() == total


@pytest.mark.parametrize("counts", [["1", "many"], ["1", None], [1, -1], [1.0, float("nan")], ["1.200", "1.300"]])
def test_bad_and_ambiguous_counts_are_refused_by_row(counts):
    with pytest.raises(InputError, match=r"row \d: plays is"):
        read(pl.DataFrame({"user": [1, 2], "artist": [1, 2], "plays": counts}), PLAYS)


def test_an_edge_list_with_spaces(save):
    source = read(save("edges.txt", "1 7 2\n1 8 3\n2 7 4\n"), ReadOptions(pairs=("1", "2"), count="3"))
    assert source.counts.toarray().tolist() == [[2, 3], [4, 0]]
