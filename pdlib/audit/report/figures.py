"""The report's figures, as SVG, drawn without touching the caller's matplotlib settings."""

import io
import textwrap
import warnings
from collections.abc import Callable
from functools import wraps
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from pdlib._support.figures import BLUE, GREY, ORANGE, draw_intervals, draw_roc, use_theme
from pdlib.audit.analysis.findings import Findings
from pdlib.audit.report import tables
from pdlib.evaluation import roc_curve

# Labels stay editable text, and "$" does not start a formula. The salt makes the SVG ids the same
# on every run.
SVG_SETTINGS: Any = {
    "svg.fonttype": "none",
    "text.parse_math": False,
    "svg.hashsalt": "pdlib",
}
MAX_CURVES = 10


def _as_svg(draw: Callable[[Findings], Figure]) -> Callable[[Findings], str]:
    @wraps(draw)
    def svg(findings: Findings) -> str:
        with matplotlib.rc_context(), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")  # the viewer's fonts draw it
            use_theme()
            matplotlib.rcParams.update(SVG_SETTINGS)
            text = io.StringIO()
            draw(findings).savefig(text, format="svg", metadata={"Date": None, "Creator": None})
        return text.getvalue()

    return svg


def _label(text: str) -> str:
    """Wrap a label to two short lines, and replace the characters that XML cannot hold."""
    printable = "".join(letter if letter.isprintable() else " " for letter in text)
    return textwrap.fill(printable, 36, max_lines=2, placeholder="…")


@_as_svg
def roc(findings: Findings) -> Figure:
    omitted = ["majority", *findings.unscored_models]
    names = [name for name in findings.models if name not in omitted][:MAX_CURVES] or ["majority"]
    figure = Figure((6.4, 3.4))
    axes = figure.subplots()
    draw_roc(axes, {name: roc_curve(findings.predictions[name], "person") for name in names})
    titles = [_label(findings.models[name].title) for name in names]
    figure.legend(axes.lines, [*titles, "chance"], loc="outside right center")
    return figure


@_as_svg
def permutation(findings: Findings) -> Figure:
    assert findings.permutation is not None
    figure = Figure((6.4, 2.6))
    axes = figure.subplots()
    axes.hist(100 * findings.permutation.null, bins=20, color=BLUE, label="shuffled labels")
    axes.axvline(100 * findings.permutation.observed, color=ORANGE, lw=2.5, label="true labels")
    axes.set(xlabel="Balanced accuracy for each person (%)", ylabel="Shuffles")
    figure.legend(loc="outside upper center", ncols=2)
    return figure


@_as_svg
def calibration(findings: Findings) -> Figure:
    curve = 100 * tables.calibration(findings)
    figure = Figure((6.4, 3.4))
    axes = figure.subplots()
    axes.plot([0, 100], [0, 100], ":", color=GREY, label="perfect calibration")
    axes.plot(curve["predicted"], curve["observed"], "o-", color=BLUE, label="held-out people")
    axes.vlines(curve["predicted"], curve["observed_low"], curve["observed_high"], color=BLUE)
    axes.set(xlabel="Predicted probability (%)", ylabel="Share who are positive (%)")
    axes.set(aspect="equal")
    figure.legend(loc="outside right center")
    return figure


@_as_svg
def subgroups(findings: Findings) -> Figure:
    table = tables.subgroups(findings)
    figure = Figure((6.4, 1.1 + 0.36 * len(table)))
    panels = figure.subplots(1, 2, sharey=True)
    for axes, metric in zip(panels, ("sensitivity", "specificity"), strict=True):
        rows = 100 * table[[metric, f"{metric}_low", f"{metric}_high"]].astype(float)
        rows.columns, rows.index = ["estimate", "low", "high"], table["subgroup"].map(_label)
        draw_intervals(axes, rows, color=BLUE)
        overall = findings.scores[findings.headline]["per_subject"].loc[metric, "estimate"]
        everyone = axes.axvline(100 * overall, ls=":", color=GREY)
        axes.set(xlabel=f"{metric.capitalize()} (%)", xlim=(-3, 103))
    figure.legend([everyone], ["all people"], loc="outside upper right")
    return figure
