"""What every model promises."""

import functools
import pickle

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.utils.estimator_checks import check_estimator

import plsakit
from plsakit import InputError, Unigram, models
from plsakit.backends import rows
from plsakit.backends.checking import checked_rows
from plsakit.cli import main
from plsakit.inference import gibbs

KINDS = {name: (name, {}) for name in models.MODELS} | {"gibbs": ("lda", {"method": "gibbs", "max_iter": 40})}
SAMPLERS = ("gibbs", "btmm")
EMPTY, UNSEEN = 3, 7  # a document and a word without tokens

every_model = pytest.mark.parametrize("kind", KINDS)
probabilistic = pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "lsa"])


def make(kind, n_topics=4, **settings):
    name, own = KINDS[kind]
    return getattr(models, models.MODELS[name])(n_topics, **own | settings)


def corpus(seed, n_documents=150):
    topics, rng = np.random.default_rng(0).dirichlet(np.full(80, 0.1), 4), np.random.default_rng(seed)
    counts = rng.poisson(60 * rng.dirichlet(np.full(4, 0.15), n_documents) @ topics)
    counts[EMPTY] = counts[:, UNSEEN] = 0
    return counts


TRAIN, TEST = corpus(1), corpus(2, 40)


@functools.cache
def fitted(kind):
    return make(kind).fit(sp.csr_array(TRAIN))


def assert_same(model, other):
    (meta, arrays), (other_meta, other_arrays) = model.state(), other.state()
    assert meta["history"] == other_meta["history"]
    for name, array in arrays.items():
        assert_array_equal(array, other_arrays[name], name)


def assert_distributions(table):
    assert (table >= 0).all()
    assert_allclose(table.sum(axis=-1), 1, atol=1e-4)


@every_model
def test_shapes_and_order(kind):
    model, n_topics = fitted(kind), 1 if kind == "unigram" else 4
    assert model.components_.shape == (n_topics, 80) and model.doc_topic_.shape == (150, n_topics)
    assert model.transform(TEST).shape == (40, n_topics) and model.transform(TEST[:0]).shape == (0, n_topics)
    assert (np.diff(model.topic_shares_) <= 0).all() and model.n_iter_ >= 1
    assert_distributions(model.topic_shares_)


@probabilistic
def test_results_are_distributions(kind):
    model = fitted(kind)
    for table in (model.components_, model.doc_topic_, model.transform(TEST), model.posterior([[0], [1]], [2, 5, 9])):
        assert_distributions(table)
    assert np.abs(model.transform(TRAIN) - model.doc_topic_).mean() < 0.015


@probabilistic
def test_rows_without_a_known_word_get_the_topics_shares(kind):
    model = fitted(kind)
    found = [model.doc_topic_[EMPTY], *model.transform([np.zeros(80), 5 * np.eye(80)[UNSEEN]])]
    assert_allclose(found, np.tile(model.topic_shares_, (3, 1)), rtol=1e-5)


@every_model
def test_one_seed_gives_the_same_bits_for_any_threads_and_input_form(kind, monkeypatch):
    monkeypatch.setattr(rows, "_SMALLEST_PART", 500)
    monkeypatch.setattr(gibbs, "_BLOCK_COST", 5000)
    before = TRAIN.copy()
    assert_same(make(kind, n_jobs=1).fit(TRAIN), make(kind, n_jobs=3).fit(sp.coo_matrix(TRAIN.astype(float))))
    assert_array_equal(TRAIN, before)


@every_model
def test_a_mixture_does_not_depend_on_its_batch(kind):
    model = fitted(kind)
    assert_array_equal(np.vstack([model.transform(TEST[[row]]) for row in range(12)]), model.transform(TEST)[:12])


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "unigram"])
def test_perplexity_beats_the_unigram_model(kind):
    assert 1 < fitted(kind).perplexity(TEST) < 0.75 * Unigram().fit(TRAIN).perplexity(TEST)


@probabilistic
def test_perplexity_has_one_definition(kind):
    model = fitted(kind)
    known = checked_rows(TEST * TRAIN.any(axis=0))
    shown, hidden = (half.matrix(80).toarray() for half in known.split(0.5, seed=0))
    logs = np.log(model.transform(shown).astype(float) @ model.components_)
    assert model.perplexity(TEST) == pytest.approx(np.exp(-(hidden * logs).sum() / hidden.sum()), rel=1e-4)


@probabilistic
def test_samples_have_the_models_words(kind):
    model = fitted(kind)
    assert_array_equal(model.sample().sum(axis=1), TRAIN.sum(axis=1))
    drawn = model.sample(2000, 50, random_state=1)
    assert drawn.shape == (2000, 80) and (drawn != model.sample(2000, 50, random_state=1)).nnz == 0
    assert np.abs(drawn.sum(axis=0) / drawn.sum() - TRAIN.sum(axis=0) / TRAIN.sum()).sum() < 0.12


@every_model
def test_state_and_pickles_give_the_same_model(kind):
    model = fitted(kind)
    for copy in (type(model).from_state(*model.state()), pickle.loads(pickle.dumps(model))):
        assert_same(model, copy)
        assert_array_equal(copy.transform(TEST), model.transform(TEST))


@every_model
@pytest.mark.parametrize(
    ("counts", "n_topics"),
    [([[3]], 2), ([[1, 2, 0]], 3), (np.eye(4), 2), (np.ones((5, 3)), 9), (TRAIN[:20], 1), ([[1, 0], [0, 0]], 2)],
    ids=["one word", "one document", "one token each", "all alike", "one topic", "one token"],
)
def test_degenerate_corpora_give_numbers(kind, counts, n_topics):
    model = make(kind, n_topics).fit(counts)
    for table in (model.components_, model.doc_topic_, model.transform(counts)):
        assert np.isfinite(table).all()
        if kind != "lsa":
            assert_distributions(table)
    assert np.isfinite([step.objective for step in model.history_]).all()


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind not in (*SAMPLERS, "lsa")])
@pytest.mark.parametrize("scale", [1e-6, 0.37, 1e9])
def test_counts_may_be_fractional_or_huge(kind, scale):
    model = make(kind).fit(TRAIN * scale)
    for table in (model.components_, model.doc_topic_, model.transform(TEST * scale)):
        assert_distributions(table)


@every_model
@pytest.mark.parametrize(("value", "cause"), [(-1, "Negative"), (np.nan, "NaN"), (0, "every count is zero")])
def test_a_refused_fit_leaves_the_model_as_it_was(kind, value, cause):
    model = pickle.loads(pickle.dumps(fitted(kind)))
    with pytest.raises(InputError, match=cause):
        model.fit(np.full((3, 5), value))
    assert_array_equal(model.transform(TEST), fitted(kind).transform(TEST))


@every_model
def test_the_command_line_fits_saves_and_ranks(kind, tmp_path):
    texts = [" ".join(np.repeat([f"w{chr(97 + j // 9)}{chr(97 + j % 9)}x" for j in range(80)], row)) for row in TRAIN]
    (tmp_path / "texts.csv").write_text("\n".join(["text", *filter(None, texts)]))
    name, settings = KINDS[kind]
    options = [f"--set={key}={value}" for key, value in settings.items()]
    with pytest.raises(SystemExit) as stop:
        main(["fit", str(tmp_path / "texts.csv"), "-k", "4", "--model", name, *options, "-o", str(tmp_path / "m")])
    assert not stop.value.code
    loaded, direct = plsakit.load(tmp_path / "m"), plsakit.fit(tmp_path / "texts.csv", 4, model=name, **settings)
    assert type(loaded.model) is type(make(kind))
    assert_array_equal(loaded.mixtures(texts[:3]), direct.mixtures(texts[:3]))
    if kind != "lsa":
        index = plsakit.Index.build(tmp_path / "texts.csv", model=make(kind))
        assert index.search(texts[0], ranker="likelihood")[0].id == index.ids[0]


@every_model
def test_scikit_learns_checks(kind, monkeypatch):
    model = clone(make(kind, 2))
    if kind in SAMPLERS:
        # The checks feed fractions, which a sampler must refuse. Rounding them up lets every check run all the same.
        training = type(model)._training

        def rounded(self, X):
            found = training(self, X)
            return found._replace(counts=np.ceil(found.counts))

        monkeypatch.setattr(type(model), "_training", rounded)
    check_estimator(model, on_skip=None)


def test_a_saved_model_without_themes_or_with_whole_numbers_is_refused():
    meta, arrays = fitted("ttmm").state()
    no_themes = {"themes_": np.zeros((0, 4)), "weights_": np.zeros(0), "doc_theme_": np.zeros((150, 0))}
    for forged in (no_themes, {"components_": np.ones((4, 80), int)}):
        with pytest.raises(InputError, match="no topics, words or themes|wrong shape or type"):
            models.TTMM.from_state(meta, arrays | forged)


@every_model
def test_a_pickle_that_names_the_plain_class_holds_an_estimator(kind):
    name, own = KINDS[kind]
    copy = pickle.loads(pickle.dumps(models.plain(name)(4, **own).fit(TRAIN)))
    assert type(copy) is type(fitted(kind)) and copy.__doc__ == models.plain(name).__doc__
    assert_array_equal(copy.set_output(transform="pandas").transform(TEST).to_numpy(), fitted(kind).transform(TEST))


@every_model
def test_settings_may_be_narrow_numpy_numbers(kind):
    counts = np.tile(TRAIN, (2, 4))
    plain = {"n_components": 120, "max_iter": 127 if kind == "plsa" else 3, "n_jobs": 2, "random_state": 100}
    plain = {name: value for name, value in plain.items() if name in make(kind).get_params()}
    narrow = {name: np.int8(value) for name, value in plain.items()}
    model = make(kind).set_params(**narrow).fit(counts)
    assert_same(model, make(kind).set_params(**plain).fit(counts))
    assert all(model.get_params()[name] is value for name, value in narrow.items())
    assert np.isfinite(model.transform(counts[:2])).all()
