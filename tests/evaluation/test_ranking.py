import math

import pytest

from plsakit import InputError
from plsakit.evaluation.ranking import align, measure, plot_precision


def test_measures_of_a_small_case():
    run = {"1": {"a": 4.0, "b": 3.0, "c": 2.0, "d": 1.0}, "2": {}, "unjudged": {"a": 1.0}}
    found = measure(run, {"1": {"a": 1, "b": -1, "c": 2}, "2": {"a": 1}})
    assert found.n_queries == 2 and found.map == pytest.approx((1 + 2 / 3) / 2 / 2)
    assert found.ndcg == pytest.approx((1 + 2 / 2) / (2 + 1 / math.log2(3)) / 2)
    assert found.precision == pytest.approx([1 / 2] * 5 + [1 / 3] * 4)
    assert found.mean_precision == pytest.approx((5 / 2 + 4 / 3) / 9)


def test_leading_zeros_and_spaces_do_not_part_ids():
    aligned = align({"1.0": {"0756": 1, "07": 1, "a b": 1}}, ["1", "2"], ["756", "7", "07", "a%20b"])
    assert aligned == ({"1": {"756": 1, "07": 1, "a%20b": 1}}, [])


def test_judgements_by_position_are_noticed():
    judgements = {"1": {"a": 1}, "2": {"b": -1}, "3": {"c": 3}}
    aligned, notes = align(judgements, ["001", "002", "004"], "abc")
    assert aligned == {"001": {"a": 1}, "002": {"b": -1}, "004": {"c": 3}}
    assert "positions" in notes[0] and "1 judgements have a negative grade" in notes[1]
    assert align(judgements, ["3", "1", "2", "9"], "abc", all_relevant=True) == (
        {"1": {"a": 1}, "2": {"b": 1}, "3": {"c": 1}},
        [],
    )
    with pytest.raises(InputError, match="do not match"):
        align(judgements, ["001", "004"], "abc")


def test_judgements_of_something_else_are_refused():
    with pytest.raises(InputError, match="query ids"):
        align({"q7": {"a": 1}}, ["7"], ["a"])
    with pytest.raises(InputError, match="document ids"):
        align({"7": {"doc-1": 1}}, ["7"], ["1"])


def test_the_plot_draws_the_precisions():
    pytest.importorskip("matplotlib")
    found = measure({"1": {"a": 2.0, "b": 1.0}}, {"1": {"b": 1}})
    [axes] = plot_precision({"_mine $x$": found}).axes
    assert list(axes.lines[0].get_ydata()) == [0.5] * 9
    assert axes.get_legend().get_texts()[0].get_text() == "_mine $x$ (MAP 0.500)"
