"""Every EM model gives the same fit on every back end, and resumes from a checkpoint to the same bits."""

import numpy as np
import pytest

from plsakit import Checkpoint, Disk, DiskCounts, models
from plsakit.models.em import EMModel

EM_MODELS = [name for name in models.MODELS.values() if issubclass(getattr(models, name), EMModel)]
SHORT = {"max_iter": 4, "tol": 0, "init": "random", "beta": 0.9}


def make(name, **settings):
    model = getattr(models, name)(5)
    return model.set_params(**{key: value for key, value in settings.items() if key in model.get_params()})


@pytest.fixture(params=["disk", "dask"])
def backend(request):
    return Disk("300kB") if request.param == "disk" else request.getfixturevalue("client")


def assert_same(fitted, expected, tolerance):
    assert fitted.n_iter_ == expected.n_iter_
    for name, array in expected.state()[1].items():
        np.testing.assert_allclose(getattr(fitted, name), array, rtol=tolerance, atol=tolerance / 10, err_msg=name)


@pytest.mark.parametrize("name", EM_MODELS)
def test_a_few_iterations_match_memory_to_rounding(name, backend, counts):
    fitted, expected = make(name, backend=backend, **SHORT).fit(counts), make(name, **SHORT).fit(counts)
    assert_same(fitted, expected, 2e-4)
    objectives = [[step.objective for step in model.history_] for model in (fitted, expected)]
    np.testing.assert_allclose(*objectives, rtol=1e-6)


def test_a_default_fit_ends_at_the_same_perplexity(backend, counts):
    train, test = counts[:1300], counts[1300:]
    fitted, expected = make("PLSA", backend=backend).fit(train), make("PLSA").fit(train)
    assert fitted.perplexity(test) == pytest.approx(expected.perplexity(test), rel=0.005)


def test_seed_words_and_a_warm_start_on_other_documents(backend, counts):
    def fit(where):
        model = make("PLSA", backend=where, seed_words={"first": [int(counts.sum(axis=0).argmax())]}, **SHORT)
        return model.fit(counts[:900]).set_params(warm_start=True).fit(counts[600:])

    assert_same(fit(backend), fit(None), 2e-3)


@pytest.mark.parametrize("name", EM_MODELS)
def test_counts_on_disk_give_the_same_bits(name, counts):
    stored = DiskCounts([counts[:700], counts[700:700], counts[700:].toarray()])
    assert_same(make(name, **SHORT).fit(stored), make(name, **SHORT).fit(counts), 0)


def interrupt(model, counts, folder, after):
    steps = []

    def progress(step):
        steps.append(step)
        if len(steps) == after:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        model.fit(counts, progress=progress, checkpoint=Checkpoint(folder, every=0))


@pytest.mark.parametrize(
    ("name", "settings"),
    [(name, {"n_init": 2, "max_iter": 8}) for name in EM_MODELS if name != "Unigram"]
    + [("PLSA", {"beta": "hofmann", "max_iter": 40}), ("PLSA", {"doc_topic_prior": 0.1, "topic_word_prior": 0.1})],
)
def test_an_interrupted_fit_ends_with_the_same_bits(name, settings, counts, tmp_path):
    counts, steps = counts[:300], []
    expected = make(name, **settings).fit(counts, progress=steps.append)
    for after in (len(steps) // 4, len(steps) - 1):
        interrupt(make(name, **settings), counts, tmp_path / "saved", after)
    resumed = make(name, **settings).fit(counts, checkpoint=tmp_path / "saved")
    assert_same(resumed, expected, 0)
    assert resumed.history_ == expected.history_
    assert not (tmp_path / "saved").exists()


def test_a_checkpoint_moves_between_back_ends(backend, counts, tmp_path):
    interrupt(make("PLSA", **SHORT), counts, tmp_path, 2)
    interrupt(make("PLSA", backend=backend, **SHORT), counts, tmp_path, 3)
    assert_same(make("PLSA", **SHORT).fit(counts, checkpoint=tmp_path), make("PLSA", **SHORT).fit(counts), 2e-4)
