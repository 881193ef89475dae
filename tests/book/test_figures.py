"""The line of text that stands for a figure, and the plots that chapters share."""

import os
import subprocess
import sys

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

from pdlib._support.checksum import describe
from pdlib._support.figures import draw_roc, roc_panels
from pdlib.evaluation import roc_curve


@pytest.mark.parametrize("draw", ["plot", "scatter", "bar", "fill_between", "stairs", "image"])
def test_the_text_of_a_figure_follows_its_data(draw):
    def described(last):
        axes, heights = plt.Figure().subplots(), [1, 2, last]
        special = {"stairs": lambda x, y: axes.stairs(y), "image": lambda x, y: axes.imshow([y])}
        (special.get(draw) or getattr(axes, draw))([0, 1, 2], heights)
        return describe(axes.figure)

    assert described(3) == described(3 + 1e-13) != described(3.01)


def two_lines(axes):
    return [axes.plot([0, 1], [0, end])[0] for end in (1, 2)]


def legend_of_a_subfigure(axes, pair):
    axes.figure.add_subfigure(plt.GridSpec(1, 1)[0]).legend(two_lines(axes), pair)


WORDS, COLORS = ["healthy", "patients"], ["red", "blue"]
SWAPS = {
    "legend": (WORDS, lambda axes, pair: axes.legend(two_lines(axes), pair)),
    "legend's samples": ([0, 1], lambda a, pair: a.legend(np.array(two_lines(a))[pair], WORDS)),
    "figure's legend": (WORDS, lambda axes, pair: axes.figure.legend(two_lines(axes), pair)),
    "subfigure's legend": (WORDS, legend_of_a_subfigure),
    "figure's title": (WORDS, lambda axes, pair: axes.figure.suptitle(pair[0])),
    "title on the left": (WORDS, lambda axes, pair: axes.set_title(pair[0], loc="left")),
    "tick labels": (WORDS, lambda axes, pair: axes.set_yticks([0, 1], pair)),
    "tick places": ([0, 1], lambda axes, pair: axes.set_yticks(pair, WORDS)),
    "categories": (WORDS, lambda axes, pair: axes.bar(pair, [1, 2])),
    "place of a text": ([0, 1], lambda axes, pair: axes.text(*pair, "here")),
    "line colours": (COLORS, lambda axes, pair: axes.plot([0, 1], color=pair[0])),
    "bar colours": (COLORS, lambda axes, pair: axes.bar([0, 1], [1, 2], color=pair)),
    "dot colours": (COLORS, lambda axes, pair: axes.scatter([0, 1], [1, 2], c=pair)),
    "colour map": (["gray", "gray_r"], lambda axes, pair: axes.imshow([[0, 1]], cmap=pair[0])),
    "dashes": (["-", "--"], lambda axes, pair: axes.plot([0, 1], pair[0])),
    "markers": (["o", "^"], lambda axes, pair: axes.scatter([0], [1], marker=pair[0])),
    "direction": ([0, 1], lambda axes, pair: axes.set_ylim(pair)),
}


@pytest.mark.parametrize("part", SWAPS)
def test_the_text_of_a_figure_notices_a_swap(part):
    pair, draw = SWAPS[part]

    def described(order):
        axes = plt.Figure().subplots()
        draw(axes, order)
        return describe(axes.figure)

    assert described(pair) == described(pair) != described(pair[::-1])


@pytest.fixture
def ten_models():
    y, noise = np.tile([0, 1], 50), np.random.default_rng(0).normal(size=100)
    rows = pd.DataFrame({"repeat": 0, "fold": 0, "person": range(100), "y": y, "predicted": 0})
    return {
        f"model {number}": roc_curve(rows.assign(score=number * y / 3 + noise))
        for number in range(10)
    }


def test_ten_roc_curves_differ_in_marker_and_in_where_it_stands(ten_models):
    axes = plt.Figure().subplots()
    draw_roc(axes, ten_models)
    curves = axes.lines[:10]
    assert len({line.get_marker() for line in curves}) == 10
    assert len({line.get_markevery() for line in curves}) == 10


def test_each_roc_panel_leads_with_the_curve_of_its_title(ten_models):
    together = plt.Figure().subplots()
    draw_roc(together, ten_models)
    roc_panels(ten_models, figure := plt.Figure())
    for panel, line in zip(figure.axes, together.lines[:10], strict=True):
        assert panel.get_title() == line.get_label()
        assert np.array_equal(panel.lines[-1].get_xydata(), line.get_xydata())


SHOW_FIGURE = """
from pdlib._support.figures import plt, show_figure, use_theme
import pdlib._support.figures

pdlib._support.figures.display = lambda bundle, **options: print(bundle)
use_theme()
figure, axes = plt.subplots()
axes.hist([1, 2, 2, 3])
axes.plot([1, 3], [0, 2])
axes.set(xlabel="Accuracy (%)")
show_figure(figure)
"""
USER_MATPLOTLIBRC = """
text.usetex: True
lines.marker: x
hist.bins: 3
savefig.bbox: tight
figure.dpi: 50
"""


def test_use_theme_overrides_user_matplotlibrc(tmp_path):
    def render_figure(matplotlibrc):
        (tmp_path / "matplotlibrc").write_text(matplotlibrc)
        environment = os.environ | {"MATPLOTLIBRC": str(tmp_path), "MPLBACKEND": "agg"}
        return subprocess.check_output([sys.executable, "-c", SHOW_FIGURE], env=environment)

    expected = render_figure("")
    assert b"image/png" in expected
    assert render_figure(USER_MATPLOTLIBRC) == expected
