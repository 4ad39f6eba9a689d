"""A killed process and a full disk leave earlier files whole, and nothing else for long."""

import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import pytest
import scipy.sparse as sp

from plsakit import LDA, PLSA, Checkpoint, Disk, InputError, MixtureOfUnigrams, storage
from plsakit.backends.checking import checked_rows
from plsakit.backends.choice import open_backend
from plsakit.backends.threads import Threads
from plsakit.inference.aspects import Aspects

resource = pytest.importorskip("resource")

SETTINGS = {"n_components": 5, "beta": 0.9, "max_iter": 8, "tol": 0}
KILLED_WHILE_SAVING = f"""
import os, scipy.sparse, plsakit
from plsakit import storage
flush, calls = storage._flush, []
def dying(path, flags):
    calls.append(path)
    if len(calls) == 9:  # with the fifth checkpoint half written
        os.truncate(path, 1000)
        os.kill(os.getpid(), 9)
    flush(path, flags)
storage._flush = dying
model = plsakit.PLSA(**{SETTINGS}, backend=plsakit.Disk("300kB", "."))
model.fit(scipy.sparse.load_npz("counts.npz"), checkpoint=plsakit.Checkpoint("saved", every=0))
"""


@contextmanager
def files_limited_to(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.fixture
def iterations(monkeypatch):
    """Lists the iterations that are really computed."""
    calls, iterate = [], Aspects.iterate
    monkeypatch.setattr(Aspects, "iterate", lambda *arguments: calls.append(1) or iterate(*arguments))
    return calls


def interrupt(model, counts, folder):
    def progress(step):
        if step.iteration == 4:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        model.fit(counts, progress=progress, checkpoint=Checkpoint(folder, every=0))


def test_a_fit_killed_while_saving_goes_on_from_the_checkpoint_before(counts, tmp_path, iterations):
    sp.save_npz(tmp_path / "counts.npz", counts)
    assert subprocess.run([sys.executable, "-c", KILLED_WHILE_SAVING], cwd=tmp_path).returncode == -9
    assert len(list((tmp_path / "saved").iterdir())) == 2
    model = PLSA(**SETTINGS, backend=Disk("300kB", tmp_path))
    resumed = model.fit(counts, checkpoint=tmp_path / "saved").components_
    assert len(iterations) == 5
    assert [path.name for path in tmp_path.iterdir()] == ["counts.npz"]
    np.testing.assert_array_equal(resumed, model.fit(counts).components_)


def test_a_full_disk_spares_the_checkpoint_and_the_model(counts, tmp_path):
    model = PLSA(**SETTINGS).fit(counts)
    fitted = model.components_
    interrupt(model, counts, tmp_path)
    before = (tmp_path / "run-0.checkpoint").read_bytes()
    with pytest.raises(OSError, match="run-0.checkpoint"), files_limited_to(20_000):
        model.fit(counts, checkpoint=Checkpoint(tmp_path, every=0))
    with pytest.raises(OSError, match="TMPDIR"), files_limited_to(20_000):
        model.set_params(backend=Disk("300kB", tmp_path)).fit(counts)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [before]
    assert model.components_ is fitted
    np.testing.assert_array_equal(PLSA(**SETTINGS).fit(counts, checkpoint=tmp_path).components_, fitted)


def test_another_fits_checkpoint_is_refused_and_kept(counts, tmp_path):
    interrupt(PLSA(**SETTINGS), counts, tmp_path)
    with pytest.raises(InputError, match="differs from this one in its counts"):
        PLSA(**SETTINGS).fit(counts[::-1], checkpoint=tmp_path)
    with pytest.raises(InputError, match="in its random_state"):
        PLSA(**SETTINGS, random_state=1).fit(counts, checkpoint=tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["run-0.checkpoint"]


def test_an_unseeded_fit_goes_on_and_other_files_stay(counts, tmp_path, iterations):
    (tmp_path / "notes.txt").touch()
    interrupt(PLSA(**SETTINGS, random_state=None), counts, tmp_path)
    PLSA(**SETTINGS, random_state=None).fit(counts, checkpoint=tmp_path)
    assert len(iterations) == 4 + 5
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


def test_a_finished_fit_is_kept_until_its_block_ends_well(counts, tmp_path, iterations):
    with pytest.raises(OSError, match="saving"), Checkpoint(tmp_path / "saved") as checkpoint:
        expected = PLSA(**SETTINGS).fit(counts, checkpoint=checkpoint)
        raise OSError("saving the model failed")
    resumed = PLSA(**SETTINGS).fit(counts, checkpoint=tmp_path / "saved")
    assert len(iterations) == 8
    np.testing.assert_array_equal(resumed.doc_topic_, expected.doc_topic_)


def test_a_sampler_refuses_a_checkpoint(counts, tmp_path):
    with pytest.raises(InputError, match="cannot be resumed"):
        LDA(2, method="gibbs").fit(counts, checkpoint=tmp_path)


@pytest.mark.parametrize("model", [PLSA(9, beta="hofmann", max_iter=20), MixtureOfUnigrams(9, init="random")], ids=str)
def test_a_forged_checkpoint_is_refused_or_harmless(model, counts, tmp_path):
    counts, refused = counts[:200], set()
    with pytest.raises(OSError), Checkpoint(tmp_path, every=0) as checkpoint:
        expected = model.fit(counts, checkpoint=checkpoint).doc_topic_
        raise OSError
    meta, arrays = storage.load(path := max(tmp_path.iterdir()), "checkpoint")
    forgeries = {name: (meta, arrays | {name: array[..., :-1]}) for name, array in arrays.items() if array.ndim}
    for name in ("equations/counts", "tables/counts"):
        for how, array in {"type": arrays[name].astype(np.float64), "NaN": arrays[name] * np.nan}.items():
            forgeries[f"{name} {how}"] = meta, arrays | {name: array}
        forgeries[f"{name} gone"] = meta, {other: array for other, array in arrays.items() if other != name}
    for value in ("text", None, [[1], []], {}):
        forgeries[f"journal {value}"] = meta | {"journal": [[name, value] for name, _ in meta["journal"]]}, arrays
        for name in meta["numbers"]:
            forgeries[f"{name} {value}"] = meta | {"numbers": meta["numbers"] | {name: value}}, arrays
        forgeries |= {f"{name} as {value}": (meta | {name: value}, arrays) for name in ("seed", "numbers", "fit")}
    forgeries["n_topics"] = meta | {"numbers": meta["numbers"] | {"n_topics": 1}}, arrays
    forgeries["seed"] = meta | {"seed": -1}, arrays
    for name, forged in forgeries.items():
        tmp_path.mkdir(exist_ok=True)
        storage.save(path, "checkpoint", *forged)
        try:
            np.testing.assert_array_equal(model.fit(counts, checkpoint=tmp_path).doc_topic_, expected)
        except InputError as error:
            assert str(tmp_path) in str(error)
            refused.add(name)
    assert refused >= {
        name for name in forgeries if name.startswith(("n_topics", "seed", "journal")) or "/counts" in name
    }
    assert refused >= forgeries.keys() & {"equations/kept"}


def test_the_fingerprint_tells_counts_with_the_same_margins_apart(counts, tmp_path):
    def fingerprint(matrix, where=None):
        backend = open_backend(where, checked_rows(matrix), matrix.shape[1], 5, Threads(1))
        return Checkpoint(tmp_path).fingerprint(backend)

    assert fingerprint(np.array([[2, 1], [1, 2]])) != fingerprint(np.array([[1, 2], [2, 1]]))
    assert fingerprint(counts / 3) == fingerprint(counts / 3, Disk("300kB", tmp_path))
