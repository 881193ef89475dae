"""Flowcharts and network diagrams, drawn from a few words."""

from collections.abc import Sequence

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import FancyBboxPatch

from pdlib._support.figures import BLUE, GREY, ORANGE

ARROW = {"arrowstyle": "-|>", "color": GREY, "lw": 1.2, "shrinkA": 0, "shrinkB": 0}


def flowchart(
    steps: Sequence[str], loop: tuple[int, int, str] | None = None, marked: Sequence[int] = ()
) -> Figure:
    """Boxes from top to bottom. `loop` is (from, back to, label); `marked` boxes are dashed."""
    figure, axes = plt.subplots(figsize=(6.4, 0.72 * len(steps)))
    for number, step in enumerate(steps):
        color, line = (ORANGE, "--") if number in marked else (BLUE, "-")
        corner, shape = (0, number - 0.33), "round,pad=0,rounding_size=0.08"
        axes.add_patch(FancyBboxPatch(corner, 7, 0.66, shape, fc=(*color, 0.12), ec=color, ls=line))
        axes.text(3.5, number, step, ha="center", va="center", size=10.5)
        if number:
            axes.annotate("", (3.5, number - 0.33), (3.5, number - 0.67), arrowprops=ARROW)
    if loop:
        start, end, label = loop
        axes.plot([7, 7.5, 7.5], [start, start, end], color=GREY)
        axes.annotate("", (7, end), (7.5, end), arrowprops=ARROW)
        axes.text(7.65, (start + end) / 2, label, va="center", size=10)
    axes.set(xlim=(-0.1, 9.2 if loop else 7.1), ylim=(len(steps) - 0.55, -0.45))
    axes.set_axis_off()
    return figure


def network(layers: dict[str, Sequence[str]], links: Sequence[str]) -> Figure:
    """Fully connected layers of named nodes, where "⋮" stands for the nodes left out."""
    figure, axes = plt.subplots(figsize=(6.4, 3.8))
    previous: list[float] = []
    for x, (title, nodes) in enumerate(layers.items()):
        heights = np.arange(len(nodes)) - (len(nodes) - 1) / 2
        drawn = [float(y) for y, node in zip(heights, nodes, strict=True) if node != "⋮"]
        for y in drawn:
            for source in previous:
                axes.plot([x - 1, x], [source, y], color=ORANGE if x > 1 else BLUE, lw=0.8)
        axes.plot([x] * len(drawn), drawn, "o", ms=30, mfc="white", mec=GREY, zorder=3)
        for y, node in zip(heights, nodes, strict=True):
            axes.text(x, y, node, ha="center", va="center", size=11, zorder=4)
        axes.text(x, -2.8, title, ha="center", weight="bold", size=10.5)
        previous = drawn
    for x, link in enumerate(links):
        axes.text(x + 0.5, 2.8, link, ha="center", va="center", size=10.5)
    axes.set(xlim=(-0.3, len(layers) - 0.7), ylim=(3.2, -3.1))
    axes.set_axis_off()
    return figure
