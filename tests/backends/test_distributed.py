import os
import pickle
import sys
import time
from types import SimpleNamespace

import numpy as np
import psutil
import pytest
from sklearn.base import clone

import plsakit
from plsakit import LDA, PLSA, Checkpoint, InputError
from plsakit.backends import distributed
from plsakit.cli import main
from plsakit.pipeline import streaming

SHORT = {"beta": 0.9, "max_iter": 8, "tol": 0}


def killing(client, at):
    """A progress callback that kills a worker after one iteration, and lists the iterations that it sees."""
    victim, seen = max(client.run(os.getpid).items())[1], []

    def progress(step):
        seen.append(step.iteration)
        if len(seen) == at:
            psutil.Process(victim).kill()

    progress.seen = seen
    return progress


@pytest.fixture
def shards(texts, tmp_path):
    (folder := tmp_path / "shards").mkdir()
    for part in range(5):
        rows = [f"{d},{texts[d]}\n" for d in range(300 * part, 300 * part + 300)]
        (folder / f"part-{part}.csv").write_text("id,text\n" + "".join(rows))
    return folder


def assert_same(topics, expected):
    assert topics.vocabulary == expected.vocabulary
    assert topics.notes == expected.notes
    np.testing.assert_allclose(topics.components, expected.components, atol=1e-5)
    np.testing.assert_allclose(topics.model.doc_topic_, expected.model.doc_topic_, atol=1e-4)


def test_workers_read_their_own_shards(client, shards, tmp_path):
    address, saved = client.scheduler.address, str(tmp_path / "m")
    settings = [part for name, value in SHORT.items() for part in ("--set", f"{name}={value}")]
    with pytest.raises(SystemExit, match="0"):
        main(["fit", str(shards), "-k", "5", "--scheduler", address, "-o", saved, *settings])
    np.testing.assert_allclose(plsakit.load(saved).components, plsakit.fit(shards, 5, **SHORT).components, atol=1e-5)


def test_one_input_is_dealt_out_in_chunks(client, texts, monkeypatch):
    monkeypatch.setattr(streaming, "CHUNK_BYTES", 50_000)
    topics = plsakit.fit(iter(texts), 5, backend=client, **SHORT)
    assert topics.corpus is None
    assert_same(topics, plsakit.fit(texts, 5, **SHORT))


def test_every_shard_has_a_say_in_the_language_and_the_phrases(client, late_changes, tmp_path):
    for part in range(4):
        (tmp_path / f"{part}.csv").write_text("\n".join(["text", *late_changes[375 * part : 375 * part + 375]]))
    whole, sharded = (plsakit.fit(tmp_path, 2, backend=where, phrases=True, **SHORT) for where in (None, client))
    assert sharded.corpus is None and sharded.encoder == whole.encoder and "new york" in whole.vocabulary


def test_a_workers_error_reaches_the_user(client, shards, monkeypatch):
    monkeypatch.setattr(streaming, "CHUNK_BYTES", 10_000)
    (shards / "part-4.csv").write_text("id,other\n1,words\n")
    with pytest.raises(InputError, match="part-4.csv"):
        plsakit.fit(shards, 5, backend=client)
    with pytest.raises(InputError, match="one machine"):
        LDA(2, method="gibbs", backend=client).fit(np.eye(3))


@pytest.mark.parametrize(
    ("other", "found"), [(None, "no plsakit"), (SimpleNamespace(__version__="0.0"), "plsakit 0.0")]
)
def test_a_worker_with_another_plsakit_or_none_is_named(client, other, found):
    def swap(module):
        sys.modules["plsakit"] = module

    worker = min(client.nthreads())
    client.run(lambda: sys.modules.update(real=__import__("plsakit")), workers=[worker])
    client.run(swap, other, workers=[worker])
    try:
        with pytest.raises(InputError, match=f"{worker} has {found}; install plsakit {plsakit.__version__}"):
            PLSA(2, backend=client).fit(np.eye(3))
    finally:
        client.run(lambda: swap(sys.modules.pop("real")), workers=[worker])


def test_a_client_that_cannot_reach_the_workers_goes_through_the_scheduler(client, counts, monkeypatch):
    monkeypatch.setattr(client, "direct_to_workers", False)
    monkeypatch.setattr(client, "rpc", None)
    fitted = PLSA(5, backend=client, **SHORT).fit(counts)
    monkeypatch.undo()
    np.testing.assert_allclose(fitted.components_, PLSA(5, **SHORT).fit(counts).components_, atol=1e-5)


def test_more_workers_than_documents(client):
    counts = np.array([[3, 0, 1], [0, 2, 2]])
    fitted = PLSA(2, backend=client, **SHORT).fit(counts)
    np.testing.assert_allclose(fitted.components_, PLSA(2, **SHORT).fit(counts).components_, atol=1e-5)


def test_a_model_with_a_client_is_cloned_and_pickled_and_leaves_nothing_behind(client, counts):
    model = clone(PLSA(5, backend=client, **SHORT))
    assert model.backend is client
    assert pickle.loads(pickle.dumps(model.fit(counts))).backend is None
    deadline = time.monotonic() + 20
    while any(client.has_what().values()) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not any(client.has_what().values())


def test_a_killed_worker_costs_only_the_work_since_the_last_snapshot(client, counts, monkeypatch):
    progress, sweeps, sweep = killing(client, 5), [], distributed.DaskBackend.sweep

    def counting(backend, visit):
        sweeps.append(getattr(visit, "func", visit).__name__)
        return sweep(backend, visit)

    monkeypatch.setattr(distributed.DaskBackend, "sweep", counting)
    fitted = PLSA(5, backend=client, **SHORT).fit(counts, progress=progress, checkpoint=Checkpoint(None, every=0))
    np.testing.assert_allclose(fitted.components_, PLSA(5, **SHORT).fit(counts).components_, atol=1e-5)
    assert progress.seen == [1, 2, 3, 4, 5, *range(1, 9)]
    assert sweeps.count("_iterate") <= 10


def test_a_killed_workers_shards_are_read_again(client, shards):
    progress = killing(client, 3)
    assert_same(plsakit.fit(shards, 5, backend=client, progress=progress, **SHORT), plsakit.fit(shards, 5, **SHORT))
    assert progress.seen == [1, 2, 3, *range(1, 9)]
