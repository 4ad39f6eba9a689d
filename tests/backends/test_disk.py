import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
import scipy.sparse as sp

from plsakit import LDA, PLSA, TTMM, Disk, DiskCounts, InputError
from plsakit.backends import budget, scratch

SHORT = {"beta": 0.9, "max_iter": 3}


@pytest.fixture(scope="module")
def many(counts):
    return sp.vstack([counts.astype(np.float32)] * 40, format="csr")


def peak(function):
    tracemalloc.start()
    try:
        function()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_a_fit_keeps_within_its_memory_and_leaves_no_file(many, tmp_path, monkeypatch):
    monkeypatch.setattr(scratch, "_SLAB", 1 << 18)
    PLSA(64, max_iter=6).fit(many[:300])  # compiling is no part of the budget
    stored, model = DiskCounts([many], tmp_path), PLSA(64, max_iter=4, backend=Disk("8MB", tmp_path))
    assert peak(lambda: model.fit(stored)) < 8e6 < model.doc_topic_.nbytes
    np.testing.assert_allclose(model.doc_topic_.sum(axis=1), 1, rtol=1e-5)
    assert not list(tmp_path.iterdir())


def test_the_disk_takes_over_unaided_with_the_same_bits(many, monkeypatch):
    expected = PLSA(64, **SHORT).fit(many)
    monkeypatch.setattr(budget, "free_memory", lambda: 1 << 20)
    fitted = PLSA(64, **SHORT).fit(many)
    assert scratch._mapping(fitted.doc_topic_) and not scratch._mapping(expected.doc_topic_)
    np.testing.assert_array_equal(fitted.doc_topic_, expected.doc_topic_)
    np.testing.assert_array_equal(fitted.components_, expected.components_)


def test_room_on_disk_is_reused_only_when_no_view_needs_it(tmp_path):
    arena = scratch.Arena(tmp_path)
    view = arena.keep(np.ones((100, 8), np.float32))[50:]
    address = view.ctypes.data
    other = arena.keep(np.zeros((100, 8), np.float32))
    assert view.all() and not other.any()
    del view
    assert arena.keep(np.ones((100, 8), np.float32))[50:].ctypes.data == address


def test_chunks_may_widen_and_are_checked():
    stored = DiskCounts([np.array([[1, 2]]), sp.coo_array([[0, 0, 3], [4, 0, 0]])])
    assert stored[:].toarray().tolist() == [[1, 2, 0], [0, 0, 3], [4, 0, 0]]
    assert stored[2:].toarray().tolist() == [[4, 0, 0]]
    with pytest.raises(InputError, match="Negative"):
        DiskCounts([-np.eye(2)])
    with pytest.raises(InputError, match="nothing to fit"):
        PLSA(2).fit(DiskCounts([np.zeros((2, 2))]))


@pytest.mark.parametrize(
    ("text", "size"), [("2GB", 2 * 10**9), (" 1.5 g ", 15 * 10**8), ("512MiB", 2**29), (4096, 4096), (2e9, 2 * 10**9)]
)
def test_sizes(text, size):
    assert Disk(text).limit == size


@pytest.mark.parametrize("text", ["2", "lots", "", "-1GB", "0MB", 2, float("nan"), float("inf"), [1]])
def test_unclear_sizes_are_refused(text):
    with pytest.raises(InputError, match="such as 500MB"):
        Disk(text)


def test_impossible_back_ends_are_refused(counts):
    with pytest.raises(InputError, match="need 1 MB of memory"):
        PLSA(5, backend=Disk("10kB")).fit(counts)
    with pytest.raises(InputError, match="backend must be"):
        PLSA(5, backend="cloud").fit(counts)


@pytest.mark.skipif(sys.platform != "linux", reason="the limit is read on Linux only")
def test_free_memory_heeds_ulimit():
    script = (
        "import resource; from plsakit.backends.budget import free_memory;"
        "resource.setrlimit(resource.RLIMIT_DATA, (10**9, 10**9)); print(free_memory())"
    )
    assert 0 < int(subprocess.check_output([sys.executable, "-c", script])) < 10**9


def test_themes_and_a_samplers_tokens_count_against_the_limit(counts):
    with pytest.raises(InputError, match="even with the documents on disk"):
        TTMM(2, n_themes=400, backend=Disk("1MB")).fit(counts)
    with pytest.raises(InputError, match="1 MB is allowed"):
        LDA(2, method="gibbs", backend=Disk("1MB")).fit(counts)
    model = TTMM(2, n_themes=64, init="random", max_iter=1).fit(counts[:200]).set_params(backend=Disk("1MB"))
    assert scratch._mapping(model.partial_fit(counts).doc_theme_)
