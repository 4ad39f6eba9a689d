import pytest

import plsakit
from plsakit.report import plots
from tests.reviews import reviews

pytest.importorskip("matplotlib")


@pytest.fixture(scope="module")
def topics():
    return plsakit.fit(reviews(), 3, text="text").label({0: r"$\nonsense{$"})


def test_figures_show_the_models_figures(topics):
    assert [bar.get_width() for bar in plots.shares(topics).axes[0].patches] == pytest.approx(topics.shares)
    (panel,) = plots.words(topics, [2], top=4).axes
    assert [label.get_text() for label in panel.get_yticklabels()] == topics.words(4)[2]
    assert len(plots.topic_map(topics).axes[0].patches) == 3
    table = topics.analyse().prevalence(date="day")
    assert plots.prevalence(table).axes[1].lines[0].get_ydata() == pytest.approx(table.filter(topic=1)["share"])


def test_dollars_in_a_label_are_no_formula(topics, tmp_path):
    plots.save(plots.prevalence(topics.analyse().prevalence("subject"), [0]), tmp_path / "a.svg")
    plots.save(plots.shares(topics), tmp_path / "b.svg")
    assert all("nonsense" in (tmp_path / name).read_text() for name in ("a.svg", "b.svg"))


def test_refuses(topics, tmp_path):
    with pytest.raises(plsakit.InputError, match="from 0 to 2"):
        plots.words(topics, [3])
    with pytest.raises(plsakit.InputError, match=".png, .svg, .pdf"):
        plots.check_output(tmp_path / "figure.doc")
