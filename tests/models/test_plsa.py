import tracemalloc

import numpy as np
import pytest
import scipy.sparse as sp
from scipy.optimize import linear_sum_assignment
from sklearn.decomposition import NMF

from plsakit import PLSA, InputError
from tests.reference import plsa as reference

COUNTS, THETA, PHI = reference.planted()
SMALL = np.random.default_rng(0).poisson(1.0, (30, 25))
TEXTBOOK = {"accelerate": False, "tol": 0}


def parameters(model):
    return model.doc_topic_.astype(float), model.components_.astype(float)


def halves(counts, share):
    held = np.random.default_rng(0).binomial(counts, share)
    return counts - held, held


@pytest.fixture(scope="module")
def model():
    return PLSA(5).fit(COUNTS)


@pytest.mark.parametrize("priors", [(0, 0), (0.3, 0.05)])
@pytest.mark.parametrize("betas", [(1.0, 1.0), (0.8, 0.8), (0.7, 0.95)])
def test_steps_match_the_equations(betas, priors):
    model = PLSA(11, beta=betas, doc_topic_prior=priors[0], topic_word_prior=priors[1], max_iter=3, **TEXTBOOK)
    theta, phi = parameters(model.fit(SMALL))
    for _ in range(4):
        theta, phi = reference.step(SMALL, theta, phi, betas, priors)
    model.set_params(warm_start=True, max_iter=4).fit(SMALL)
    order = np.argsort(-SMALL.sum(axis=1) @ theta)
    assert model.n_iter_ == 4
    np.testing.assert_allclose(model.doc_topic_, theta[:, order], rtol=1e-4)
    np.testing.assert_allclose(model.components_, phi[order], rtol=1e-4)


@pytest.mark.parametrize(
    "settings", [{"beta": 1.0}, {"beta": 0.8}, {"beta": 0.9, "doc_topic_prior": 0.5, "topic_word_prior": 0.1}]
)
def test_em_never_lowers_its_objective(settings):
    objectives = [step.objective for step in PLSA(7, max_iter=60, **settings, **TEXTBOOK).fit(COUNTS).history_]
    assert len(objectives) == 60 and np.diff(objectives).min() > -1e-6 and objectives[-1] > objectives[0] + 0.1


def test_the_history_holds_the_log_likelihood():
    before, after = (PLSA(4, beta=1.0, max_iter=n, **TEXTBOOK).fit(SMALL) for n in (5, 6))
    wanted = reference.log_likelihood(SMALL, *parameters(before))
    assert before.log_likelihood(SMALL) == pytest.approx(wanted, rel=1e-6)
    assert after.history_[-1].objective == pytest.approx(wanted / SMALL.sum(), rel=1e-6)


def test_free_energy_matches_its_equation_and_falls():
    fits = [PLSA(4, beta=0.8, max_iter=n, **TEXTBOOK).fit(SMALL) for n in (1, 2, 3, 10)]
    energies = [fit.free_energy(SMALL) for fit in fits]
    assert energies == sorted(energies, reverse=True)
    assert energies[-1] == pytest.approx(reference.free_energy(SMALL, *parameters(fits[-1]), 0.8), rel=1e-6)


def test_plain_em_rests_where_kl_nmf_does():
    fit = PLSA(5, beta=1.0, tol=1e-8, max_iter=2000).fit(COUNTS)
    theta, phi = parameters(fit)
    nmf = NMF(5, init="custom", beta_loss="kullback-leibler", solver="mu", max_iter=50, tol=0)
    rates = nmf.fit_transform(COUNTS.astype(float), W=theta * 60, H=phi.copy()) @ nmf.components_
    np.testing.assert_allclose(rates, 60 * theta @ phi, atol=0.05)


def test_acceleration_saves_iterations():
    fast, slow = (PLSA(5, beta=0.9, accelerate=on, max_iter=12, tol=0).fit(COUNTS) for on in (True, False))
    assert fast.free_energy(COUNTS) < slow.free_energy(COUNTS)


@pytest.mark.parametrize("beta", ["auto", "hofmann", 0.9])
def test_planted_topics_are_recovered(beta):
    fit = PLSA(5, beta=beta).fit(COUNTS)
    distances = np.abs(PHI[:, None] - fit.components_).sum(axis=2) / 2
    planted, found = linear_sum_assignment(distances)
    assert distances[planted, found].max() < 0.12
    assert np.abs(fit.doc_topic_[:, found] - THETA).mean() < 0.05
    assert fit.converged_ and np.all(np.diff(fit.topic_shares_) <= 0)


def test_tempering_beats_early_stopping_which_beats_plain_em():
    train, test = halves(reference.planted(200, 500, 10, 40)[0], 0.15)
    kinds = [{}, {"beta": "hofmann"}, {"beta": 1.0, "early_stopping": True}, {"beta": 1.0}]
    auto, hofmann, early, plain = (PLSA(64, **kind).fit(train).token_perplexity(test) for kind in kinds)
    assert max(auto, hofmann) < 0.97 * early and early < plain / 2


def test_beta_follows_the_noise_in_the_data():
    betas = [PLSA(10).fit(reference.planted(400, 300, 10, length)[0]).beta_ for length in (8, 60, 2000)]
    assert 0.55 < betas[0] < betas[1] < betas[2] <= 1


def test_restarts_keep_the_best():
    one, many = (PLSA(9, beta=1.0, n_init=n).fit(SMALL) for n in (1, 8))
    assert many.log_likelihood(SMALL) > one.log_likelihood(SMALL)


def test_a_warm_start_on_other_documents_keeps_the_topics(model):
    again = PLSA(5, warm_start=True).fit(COUNTS).set_params(max_iter=2).fit(COUNTS[:400])
    assert np.abs(model.components_[:, None] - again.components_).sum(axis=2).min(axis=1).max() < 0.15
    with pytest.raises(InputError, match="previous fit's 5 topics"):
        again.set_params(n_components=6).fit(COUNTS)


@pytest.mark.parametrize("beta", ["auto", "hofmann"])
def test_a_warm_start_does_not_judge_beta_by_tokens_that_it_has_seen(beta):
    cold = PLSA(12, beta=beta, n_init=1).fit(COUNTS)
    again = PLSA(12, beta=beta, n_init=1, warm_start=True).fit(COUNTS).fit(COUNTS).fit(COUNTS[:-20])
    overfitted = PLSA(12, beta=1.0, warm_start=True).fit(COUNTS).set_params(beta=beta).fit(COUNTS)
    grown = PLSA(12, beta=beta, n_init=1, warm_start=True).fit(COUNTS[:60]).fit(COUNTS)
    assert again.betas_ == overfitted.betas_ == grown.betas_ == cold.betas_ and cold.beta_ < 1


def test_one_seed_gives_the_same_bits_for_any_threads_and_any_form(monkeypatch):
    monkeypatch.setattr("plsakit.backends.memory._BLOCK_BYTES", 200_000)  # several blocks, several runs in each
    counts = reference.planted(4000, 800, 8)[0]
    fits = [
        PLSA(33, n_jobs=n_jobs).fit(form(counts))
        for n_jobs, form in ((1, np.array), (2, sp.csr_array), (7, sp.coo_matrix))
    ]
    for fit in fits[1:]:
        assert np.array_equal(fit.components_, fits[0].components_) and np.array_equal(
            fit.doc_topic_, fits[0].doc_topic_
        )
    assert not np.array_equal(PLSA(33, random_state=1).fit(counts).components_, fits[0].components_)


@pytest.mark.parametrize("settings", [{}, {"beta": 1.0, "doc_topic_prior": 0.2}, {"beta": 0.85}])
def test_folding_in_matches_the_equations(settings):
    fit = PLSA(5, **settings).fit(COUNTS)
    new = COUNTS[:20] * (fit.word_counts_ > 0)
    weights = fit.topic_shares_**fit.betas_.sizes
    wanted = reference.fold_in(new, parameters(fit)[1], fit.betas_, weights, fit.doc_topic_prior)
    np.testing.assert_allclose(fit.transform(new), wanted, atol=2e-3)
    np.testing.assert_allclose(fit.doc_topic_[:20], wanted, atol=2e-2)


def test_a_mixture_does_not_depend_on_its_batch(model):
    whole = model.transform(COUNTS)
    assert np.array_equal(model.transform(COUNTS[::-1])[::-1], whole)
    assert all(np.array_equal(model.transform(COUNTS[[row]])[0], whole[row]) for row in range(0, 600, 50))


def test_both_forms_are_one_model(model):
    u, sigma, vt = model.decomposition()
    np.testing.assert_allclose(
        u * sigma @ vt, model.doc_shares_[:, None] * model.inverse_transform(model.doc_topic_), rtol=1e-5
    )
    np.testing.assert_allclose([*u.sum(axis=0), sigma.sum(), *vt.sum(axis=1)], 1, rtol=1e-5)
    np.testing.assert_allclose(
        model.posterior(3, [0, 5]), reference.posterior(*parameters(model))[3, [0, 5]], rtol=1e-6
    )


def test_perplexities_match_their_definitions(model):
    fresh = np.random.default_rng(5).multinomial(30, THETA @ PHI) * (model.word_counts_ > 0)
    wanted = np.exp(-reference.log_likelihood(fresh, *parameters(model)) / fresh.sum())
    assert model.token_perplexity(fresh) == pytest.approx(wanted, rel=1e-5)
    assert wanted < model.perplexity(fresh) < 1.3 * wanted  # half of a short document says less than all of a long one
    with pytest.raises(InputError, match="fitted to 600 documents"):
        model.token_perplexity(fresh[:10])


def test_samples_follow_the_model(model):
    assert np.array_equal(model.sample().sum(axis=1), COUNTS.sum(axis=1))
    np.testing.assert_allclose(
        model.sample(length=3000)[:20].toarray() / 3000, model.inverse_transform(model.doc_topic_[:20]), atol=0.03
    )
    assert model.sample(7, length=5).sum(axis=1).tolist() == [5] * 7


def test_empty_rows_and_unknown_words_get_the_corpus_shares():
    counts = np.pad(COUNTS, ((1, 0), (0, 1)))
    fit = PLSA(5).fit(counts)
    unknown = np.zeros((2, 201))
    unknown[1, -1] = 4
    np.testing.assert_allclose([fit.doc_topic_[0], *fit.transform(unknown)], [fit.topic_shares_] * 3, rtol=1e-6)


@pytest.mark.parametrize("beta", ["auto", "hofmann", 1.0])
@pytest.mark.parametrize(
    ("counts", "n_topics"),
    [
        (SMALL, 1),
        (SMALL[:3], 40),
        (SMALL[:1], 2),
        (SMALL[:, :1], 2),
        (np.eye(2), 2),
        (SMALL * 10**8, 3),
        (SMALL * 1e-9, 3),
        (SMALL * 1e13, 3),
    ],
)
def test_extreme_shapes_and_sizes(counts, n_topics, beta):
    fit = PLSA(n_topics, beta=beta).fit(counts)
    for table in (fit.components_, fit.doc_topic_, fit.transform(counts)):
        np.testing.assert_allclose(table.sum(axis=1), 1, rtol=1e-5)
    np.testing.assert_allclose(fit.topic_shares_ @ fit.components_, counts.sum(axis=0) / counts.sum(), atol=2e-3)


@pytest.mark.parametrize(
    ("counts", "settings", "cause"),
    [
        ([[1, -2]], {}, "Negative"),
        ([[1, np.nan]], {}, "NaN"),
        ([[1, np.inf]], {}, "infinity"),
        ([[0, 0]], {}, "every count is zero"),
        ([[1, 1e20]], {}, "rescale"),
        (SMALL, {"beta": 1.5}, "beta must be"),
        (SMALL, {"n_components": 0}, "n_components must be"),
    ],
)
def test_bad_input_gets_one_line(counts, settings, cause):
    with pytest.raises(InputError, match=cause) as caught:
        PLSA(**settings).fit(counts)
    assert "\n" not in str(caught.value)


def test_an_interrupted_fit_leaves_the_model_as_it_was():
    def interrupt(step):
        raise KeyboardInterrupt

    fit = PLSA(3).fit(SMALL)
    before = fit.transform(SMALL)
    with pytest.raises(KeyboardInterrupt):
        fit.fit(COUNTS, progress=interrupt)
    assert np.array_equal(fit.transform(SMALL), before)


@pytest.mark.parametrize("settings", [{}, {"beta": "hofmann"}])
@pytest.mark.parametrize(
    ("shape", "density", "n_topics"), [((3000, 2000), 0.15, 8), ((2000, 9000), 0.003, 128), ((30000, 500), 0.01, 64)]
)
def test_memory_stays_within_three_copies_and_eight_tables(shape, density, n_topics, settings):
    counts = sp.random_array(shape, density=density, format="csr", dtype=np.float32, rng=0).ceil()
    PLSA(n_topics, max_iter=9, **settings).fit(counts[:300])  # load the kernels
    tracemalloc.start()
    PLSA(n_topics, max_iter=9, **settings).fit(counts)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    one_copy = 8 * counts.nnz
    assert one_copy + peak < 3 * one_copy + 8 * sum(shape) * n_topics * 4
