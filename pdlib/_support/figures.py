"""One look for every figure, and a way to show figures that nbval can check."""

import base64
import io
import math
import textwrap
from collections.abc import Mapping
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from IPython.display import display
from matplotlib.axes import Axes
from matplotlib.figure import Figure, FigureBase

from pdlib._support.checksum import describe, seal

COLORS = sns.color_palette("colorblind")
BLUE, ORANGE = COLORS[:2]
GREY = "0.35"
CLASS_COLORS = {"healthy": BLUE, "Parkinson's": ORANGE}
MARKERS = "osD^vP*X<>"
ROC_X, ROC_Y = "100 − specificity (%)", "Sensitivity (%)"


def use_theme() -> None:
    """Replace all style settings, including those of a user's matplotlibrc, by the book's theme."""
    plt.rcdefaults()
    layout = {"figure.figsize": (6.8, 3.4), "figure.constrained_layout.use": True}
    text = {"font.sans-serif": ["DejaVu Sans"], "axes.titlesize": 10.5, "legend.fontsize": 9}
    sns.set_theme("paper", "whitegrid", COLORS, font_scale=1.1, rc=layout | text)


def show_figure(figure: Figure, extra: Mapping[str, Any] | None = None) -> None:
    """Display a PNG, with a line of text that nbval can check."""
    description, png = describe(figure), io.BytesIO()
    figure.savefig(png, format="png", dpi=140, metadata={"Software": None})
    plt.close(figure)
    encoded = base64.b64encode(png.getvalue()).decode()
    bundle = {"image/png": encoded, "text/plain": description, **(extra or {})}
    display(bundle, raw=True, metadata={"pdlib": {"seal": seal(encoded, description)}})


def draw_roc(axes: Axes, curves: Mapping[str, pd.DataFrame]) -> None:
    """Draw up to ten models' ROC curves, each with a colour and a marker of its own.

    The curves of similar models overlap, so for more than four prefer ``roc_panels``.
    """
    for number, (name, curve) in enumerate(curves.items()):
        first_mark = 0.05 + 0.25 * number / len(curves)  # staggered, so that none hides another
        marks: dict[str, Any] = {"markevery": (first_mark, 0.25), "ms": 6, "mec": "k", "mew": 0.5}
        axes.plot(*_in_percent(curve), label=name, marker=MARKERS[number % len(MARKERS)], **marks)
    axes.plot([0, 100], [0, 100], ":", color=GREY, label="chance")
    axes.set(xlabel=ROC_X, ylabel=ROC_Y, aspect="equal")


def roc_panels(curves: Mapping[str, pd.DataFrame], figure: FigureBase) -> None:
    """A panel for each model's ROC curve, with the others in grey."""
    n_rows = math.ceil(len(curves) / 4)
    n_columns = math.ceil(len(curves) / n_rows)
    for number, (name, curve) in enumerate(curves.items()):
        axes = figure.add_subplot(n_rows, n_columns, number + 1)
        for other in curves.values():
            axes.plot(*_in_percent(other), color="0.8", lw=0.8)
        axes.plot([0, 100], [0, 100], ":", color=GREY)
        axes.plot(*_in_percent(curve), color=BLUE, lw=2)
        axes.set_title(textwrap.fill(name, 20), size=9.5, parse_math=False)
        axes.set(xticks=[0, 50, 100], yticks=[0, 50, 100], aspect="equal")
        axes.tick_params(labelleft=number % n_columns == 0)
    figure.supxlabel(ROC_X, size=10.5)
    figure.supylabel(ROC_Y, size=10.5)


def _in_percent(curve: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
    return 100 * (1 - curve["specificity"]), 100 * curve["sensitivity"]


def draw_intervals(axes: Axes, rows: pd.DataFrame, offset: float = 0, **style: Any) -> None:
    """Draw each row's estimate as a dot and its interval as a bar, with the first row on top."""
    heights = np.arange(len(rows)) + offset
    (dots,) = axes.plot(rows["estimate"], heights, **{"marker": "o", "ls": "", **style})
    axes.hlines(heights, rows["low"], rows["high"], color=dots.get_color())
    axes.set_yticks(range(len(rows)), rows.index, parse_math=False)
    axes.set_ylim(len(rows) - 0.4, -0.6)
