"""Model files whose checksums are right and whose contents are not: each works, or is refused with one line."""

import copy
import json
import struct
import zlib

import numpy as np
import polars as pl
import pytest

import plsakit
from plsakit import models, storage

pytestmark = pytest.mark.filterwarnings("error")

ODD_VALUES = [None, True, -1, 0, 2**70, 1e308, float("nan"), "", "os.system", "|O", "\ud800", [], [[]], [-1], {}]


@pytest.fixture(scope="module", params=["text", "pairs"])
def saved(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("hostile") / "m"
    if request.param == "text":
        source, options = ["cat dog cats", "bond stock", "cat hen"], {"stem": True, "language": "none", "passages": 10}
    else:
        source, options = pl.DataFrame({"a": list("xxyyz"), "b": list("pqqrp")}), {"pairs": ("a", "b")}
    options |= {"model": "lda"} if request.param == "pairs" else {"seed_words": {"Pets": ["cat"]}}
    plsakit.fit(source, 2, max_iter=3, **options).save(path)
    return path, source


def works(path, source):
    try:
        topics = plsakit.load(path)
        json.dumps(topics.summary(), allow_nan=False)
        assert topics.mixtures(source).shape[1] == len(topics)
        if topics.pairs:
            topics.recommend_all()
        elif topics.state.name != "LSA":
            topics.explain(source[0])
        if topics.state.name not in ("LSA", "BTMM"):
            assert np.isfinite(topics.updated(source).components).all()
    except plsakit.InputError as error:
        assert "\n" not in str(error)
        return False
    return True


def places(node, path=()):
    children = node.items() if isinstance(node, dict) else enumerate(node[:2]) if isinstance(node, list) else ()
    for key, child in children:
        yield (*path, key)
        yield from places(child, (*path, key))


def with_header(whole, header):
    body = whole[32 + struct.unpack_from("<Q", whole, 16)[0] :]
    header += b" " * (-(32 + len(header)) % 64)
    return (
        whole[:12] + struct.pack("<IQQ", zlib.crc32(header), len(header), 32 + len(header) + len(body)) + header + body
    )


def test_any_value_anywhere_in_the_header(saved, tmp_path):
    whole = saved[0].read_bytes()
    original = json.loads(whole[32 : 32 + struct.unpack_from("<Q", whole, 16)[0]])
    outcomes = set()
    for number, place in enumerate(places(original)):
        for variant, value in enumerate([*ODD_VALUES, ...] if "history" not in place[:-2] else []):
            node = header = copy.deepcopy(original)
            for key in place[:-1]:
                node = node[key]
            if value is ...:
                del node[place[-1]]
            else:
                node[place[-1]] = value
            path = tmp_path / f"{number}-{variant}"
            path.write_bytes(with_header(whole, json.dumps(header).encode()))
            outcomes.add(works(path, saved[1]))
    assert outcomes == {True, False}


def test_arrays_of_any_shape_type_and_value(saved, tmp_path):
    meta, arrays = storage.load(saved[0], "model")
    outcomes = set()
    for name, array in arrays.items():
        misshapen = [array[:-1], array[..., :-1], array[None], array.T, array.ravel(), np.repeat(array, 2, -1)]
        retyped = [np.nan_to_num(array).astype(dtype) for dtype in (bool, np.int8, np.float64)]
        refilled = [np.full_like(array, value) for value in (-1, 0, 2**31 - 1)] + [np.full(array.shape, np.nan)]
        for changed in misshapen + retyped + refilled:
            storage.save(tmp_path / "m", "model", meta, arrays | {name: changed})
            outcomes.add(works(tmp_path / "m", saved[1]))
    assert outcomes == {True, False}


@pytest.mark.parametrize("model", models.MODELS)
def test_any_models_arrays_with_one_impossible_value(model, tmp_path):
    texts = ["cat dog cats", "bond stock", "cat hen"]
    plsakit.fit(texts, 2, model=model).save(tmp_path / "m")
    meta, arrays = storage.load(tmp_path / "m", "model")
    for name, array in arrays.items():
        for value in (np.nan, np.inf, -0.5) if model != "lsa" else (np.nan, np.inf):
            changed = array.copy()
            changed.flat[-1] = value
            storage.save(tmp_path / "changed", "model", meta, arrays | {name: changed})
            assert not works(tmp_path / "changed", texts), name


@pytest.mark.parametrize("header", [b"[" * 100_000, b"9" * 100_000, b"\xff\xfe", b"null", b"cos\nsystem\n(S'id'\ntR."])
def test_headers_that_are_not_ours(saved, tmp_path, header):
    (tmp_path / "m").write_bytes(with_header(saved[0].read_bytes(), header))
    with pytest.raises(plsakit.InputError, match="damaged"):
        plsakit.load(tmp_path / "m")
