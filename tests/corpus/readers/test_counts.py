import json

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp

from plsakit.corpus.readers import ReadOptions, read
from plsakit.errors import InputError

COUNTS = np.array([[2, 0, 1], [0, 0, 0], [0, 5, 0], [0, 0, 0]])
WORDS = ["apple", "null", "café"]
MARKET = "%%MatrixMarket matrix coordinate "
FILES = {
    "docword.fruit.txt": "4\n3\n3\n1 1 2\n1 3 1\n3 2 5\n",
    "fruit.mm": MARKET + "real general\n% note\n4 3 4   \n3 2 5.0\n1\t1  1\n1 3 1e0\n\n1 1 1",
    "words_by_documents.mtx": MARKET + "integer general\n3 4 3\n1 1 2\n3 1 1\n2 3 5\n",
    "fruit.dat": "2 2:1 0:2\r\n0\r\n1 1:5 \r\n0\r\n",
}


@pytest.mark.parametrize("name", [*FILES, "fruit.npz"])
def test_counts_and_the_words_beside_them(save, name):
    path, words = save(name, FILES.get(name, "")), save("vocab.txt", "\n".join(WORDS) + "\n")
    if name not in FILES:
        sp.save_npz(path, sp.csc_matrix(COUNTS))
    source = read(path)
    assert np.array_equal(source.counts.toarray(), COUNTS)
    assert (source.words, source.ids.to_list(), source.paths) == (WORDS, ["1", "2", "3", "4"], (path, words))


@pytest.mark.parametrize("field", ["integer", "pattern"])
def test_symmetric_matrices(tmp_path, field):
    matrix = np.array([[1, 1], [1, 0]])
    scipy.io.mmwrite(tmp_path / "a.mtx", sp.coo_array(matrix), field=field, symmetry="symmetric")
    assert np.array_equal(read(tmp_path / "a.mtx").counts.toarray(), matrix)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("vocab.fruit.txt", "\n".join(WORDS)),
        ("fruit.dat.vocab", "\n".join(WORDS)),
        ("fruit_vocabulary.json", json.dumps({"café": 2, "apple": 0, "null": 1})),
        ("fruit.dictionary", "4\n2\tcafé\t1\n0\tapple\t1\n1\tnull\t1\n"),
    ],
)
def test_the_vocabulary_that_shares_the_name_wins(save, name, content):
    for decoy in ("vocab.txt", "vocab.veg.txt"):
        save(decoy, "x\ny\nz\n")
    save(name, content)
    assert read(save("fruit.dat", FILES["fruit.dat"])).words == WORDS


def test_a_missing_or_wrong_vocabulary(save):
    path = save("fruit.dat", FILES["fruit.dat"])
    save("dictionary.dict", b"\x80\x04 a pickle")
    assert read(path).words == ["0", "1", "2"]
    assert read(path, ReadOptions(vocabulary=WORDS)).words == WORDS
    save("vocab.txt", "apple\npear\n")
    with pytest.raises(InputError, match="counts 3 words but vocab.txt lists 2"):
        read(path)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("2\n2\n3\n1 1 1\n2 2 1\n", "declares 3 counts but holds 2"),
        ("2\n2\n2\n1 1 1\n0 2 1\n", "ids outside"),
        ("2\n2\n2\n1 1 1\n2 2 1,5\n", "line 5"),
        ("2\n2\n2\n1 1 1\n2 2 -1\n", "negative"),
        ("2\n2\n2\n1 1 1\n2 2 nan\n", "missing"),
        ("9999999999\n2\n1\n1 1 1\n", "large gaps"),
        ("9999999999\n2\n9999999999\n1 1 1\n", "but holds 1"),
        ("1 0:1\n1 1:1\n3 0:1 1:1\n1 0:1\n", "line 3"),
        ("1 0:1\n1 9999999999:1\n", "large gaps"),
        ("%%MatrixMarket matrix array real general\n1 1\n1\n", "coordinate form"),
    ],
)
def test_bad_counts_are_refused(save, content, message):
    with pytest.raises(InputError, match=message):
        read(save("counts.txt", content))


@pytest.mark.parametrize(
    "change",
    [{"indices": [0, 9]}, {"indptr": [0, 9, 0]}, {"data": np.array([{}, {}])}, {"shape": [2, 10**12]}, {"format": "x"}],
)
def test_malformed_npz_is_refused(tmp_path, change):
    arrays = {"format": "csr", "shape": [2, 2], "data": [1, 1], "indices": [0, 1], "indptr": [0, 1, 2]}
    np.savez(tmp_path / "a.npz", **arrays | change)
    with pytest.raises(InputError):
        read(tmp_path / "a.npz")
