import logging

import numpy as np
import pytest
import scipy.sparse as sp


@pytest.fixture(scope="session")
def counts():
    """Planted topics, with some empty documents and some unused words."""
    rng = np.random.default_rng(0)
    rates = rng.dirichlet([0.15] * 5, 1500) @ rng.dirichlet([0.05] * 300, 5)
    rates[::97], rates[:, ::41] = 0, 0
    return sp.csr_array(rng.poisson(rng.uniform(10, 80, (1500, 1)) * rates))


@pytest.fixture(scope="session")
def texts(counts):
    """The same documents as text."""
    words = np.array([f"w{a}{b}x" for a in "bcdfghjklmnpqrstvw" for b in "bcdfghjklmnpqrstvw"])
    return [" ".join(np.repeat(words[: len(row)], row)) for row in counts.toarray()]


@pytest.fixture(scope="session")
def late_changes(texts):
    """Texts that begin in another language, with a phrase that is too rare to be found in any one part."""
    heads = ["der und die mit das nicht ist"] * 400 + ["the of and with that was have"] * 1100
    return [
        f"{head} {text[:200]}" + " new york" * (d % 250 == 1)
        for d, (head, text) in enumerate(zip(heads, texts, strict=True))
    ]


@pytest.fixture(scope="package")
def cluster():
    """Three worker processes on loopback, which is the fewest that make the sum a tree."""
    distributed = pytest.importorskip("distributed")
    settings = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(
        n_workers=3,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs=settings,
        silence_logs=logging.CRITICAL,
    ) as cluster:
        yield cluster


@pytest.fixture
def client(cluster):
    with cluster.get_client() as client:
        client.wait_for_workers(3)
        yield client
