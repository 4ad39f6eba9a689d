import numpy as np
import pytest

from plsakit import PLSA, InputError

SIZES = [200, 120, 60, 20]
SUBJECT = np.repeat(np.arange(4), SIZES)  # each document's, and subject s has the words 20s to 20s + 19
COUNTS = np.random.default_rng(0).poisson(0.005 + 0.8 * (np.arange(80) // 20 == SUBJECT[:, None]))
SEEDS = {"rare": [60, 61], "common": [0, 1, 2]}


def subjects(model):
    return dict(zip(model.topic_names_, (model.components_.argmax(axis=1) // 20).tolist(), strict=True))


@pytest.mark.parametrize("settings", [{}, {"beta": 1.0, "accelerate": False}, {"beta": "hofmann"}, {"n_init": 2}])
def test_a_small_subject_gets_its_topic_and_keeps_its_name_when_sorted(settings):
    model = PLSA(3, seed_words=SEEDS, **settings).fit(COUNTS)
    assert model.topic_names_[-1] == "rare" and subjects(model).items() >= {"rare": 3, "common": 0}.items()
    assert (model.components_[:2, 60:62] < 1e-8).all()


def test_without_seeds_that_subject_has_no_topic():
    assert 3 not in PLSA(3).fit(COUNTS).components_.argmax(axis=1) // 20


def test_steps_are_em_with_the_handicap_and_with_seed_words_barred_from_other_topics():
    settings = {"seed_words": {"a": [60, 5], "b": [5]}, "beta": 1.0, "accelerate": False, "tol": 0}
    before, after = (PLSA(3, max_iter=n, **settings).fit(COUNTS) for n in (30, 31))
    theta, phi = before.doc_topic_.astype(float), before.components_.astype(float)
    for name, words in settings["seed_words"].items():
        theta[COUNTS[:, words].sum(axis=1) == 0, before.topic_names_.index(name)] /= 2
    expected = phi * (theta.T @ (COUNTS / (theta @ phi).clip(1e-300)))
    assert after.components_ == pytest.approx(expected / expected.sum(axis=1, keepdims=True), abs=1e-5)
    assert after.components_[after.topic_names_.index(None), [5, 60]].max() < 1e-8
    assert (np.diff([step.objective for step in after.history_]) > -1e-6).all()


def test_names_survive_a_warm_start_and_saving():
    model = PLSA(4, seed_words=SEEDS, warm_start=True).fit(COUNTS).fit(COUNTS[::-1])
    assert subjects(PLSA.from_state(*model.state())).items() >= {"rare": 3, "common": 0}.items()


@pytest.mark.parametrize(
    ("seeds", "cause"),
    [
        ({"a": [1], "b": [2], "c": [3]}, "only 2 topics"),
        ({"a": [80]}, "no such column"),
        ({"a": ["word"]}, "column numbers"),
        ({"a": []}, "column numbers"),
        ([[1, 2]], "each named topic"),
    ],
)
def test_refuses(seeds, cause):
    with pytest.raises(InputError, match=cause):
        PLSA(2, seed_words=seeds).fit(COUNTS)
