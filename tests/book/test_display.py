"""What the tables of comparisons, their plots and the list of items tell their reader."""

from dataclasses import replace

import pytest

from pdlib.book import display
from pdlib.book.chapters import Book
from pdlib.book.collect import recorded
from pdlib.book.plots import against_published
from pdlib.book.summary import item_verdicts
from pdlib.papers.results import Result
from pdlib.papers.verdicts import MISPRINT, TUNED

MEAN = Result("ma.a", "Table 1", "accuracy", "92", "90", f"close ({TUNED})", "mean", "RBF", "plain")


@pytest.fixture
def shown(monkeypatch):
    outputs = []
    monkeypatch.setattr(display, "display", lambda bundle, raw: outputs.append(bundle))
    return outputs


def test_a_comparison_says_its_leak_once_and_keeps_every_value(shown):
    spread = [replace(MEAN, statistic=s, replicated=v) for s, v in [("sd", "3"), ("min", "81")]]
    misprint = replace(MEAN, subject="Linear", note=MISPRINT, verdict=f"not comparable ({TUNED})")
    display.comparison([MEAN, *spread, replace(MEAN, statistic="max"), misprint], "Caption.")
    for form in ("text/markdown", "text/html"):
        text = shown[0][form].replace("\N{NO-BREAK SPACE}", "&nbsp;")
        assert text.startswith("<details") and text.count(TUNED) == 1
        assert "≈&nbsp;90</span> ±3 <small>(81–90)" in text
        assert f"92<br>{MISPRINT}" in text and text.count('class="verdict') == 1


def test_the_plot_has_the_means_and_the_limits_of_their_verdicts():
    (axes,) = against_published([MEAN, replace(MEAN, statistic="sd", replicated="3")]).axes
    assert [list(line.get_xdata()) for line in axes.lines] == [[92], [90]]
    assert [(bar.get_x(), bar.get_width()) for bar in axes.patches] == [(89, 6), (91, 2)]


def test_olivares_table_is_judged_by_its_accuracies_alone(root):
    results = recorded(Book(root))
    table = results[(results["paper"] == "olivares2020") & (results["item"] == "Table 1")]
    assert set(table["quantity"][~table["verdict"].str.startswith("not comparable")]) == {
        "accuracy"
    }
    (lines,) = item_verdicts(results, "olivares2020", {"Table 1": ""})["verdicts"]
    (line,) = (line for line in lines.split("<br>") if line.startswith("reported rows"))
    assert results["verdict"]["olivares.ba_elm_reported.accuracy"].split(" (")[0] in line
