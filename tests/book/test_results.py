import re

import numpy as np
import pandas as pd
import pytest

from pdlib.book.chapters import Book
from pdlib.book.collect import gather
from pdlib.papers.published import published_table
from pdlib.papers.results import compare
from pdlib.papers.verdicts import MISPRINT, SCALE, TUNED, WEIGHTED, verdict


@pytest.fixture(scope="module")
def results(root):
    return gather(Book(root))


@pytest.mark.parametrize(
    ("published", "ours", "kind", "expected"),
    [
        ("95.89", 96.89, "percent", "replicated"),
        ("95.89", 94.88, "percent", "close"),
        ("95.89", 92.88, "percent", "not replicated"),
        ("0.9724", 0.95, "fraction", "close"),
        ("0.003", 0.0034, "value", "replicated"),
        ("0.01", 0.0047, "value", "not replicated"),
        ("200", 240, "value", "not replicated"),
        ("0", 0.01, "value", "not replicated"),
        ("4.66", 4.66, "spread", "not comparable"),
        ("141", 139, "count", "replicated"),
        ("0.001", 0.005, "p", "replicated"),
        ("1e-17", 0.01, "p", "close"),
        ("0.04", 0.06, "p", "not replicated"),
        ("90", np.nan, "percent", "not comparable"),
    ],
)
def test_the_rule(published, ours, kind, expected):
    assert verdict(published, ours, kind) == expected


@pytest.mark.parametrize(
    ("prefix", "item", "group", "quantity", "statistic"),
    [
        ("ma", "Table 7", "elm original", "f_measure", "mean"),
        ("ma", "Table 9", "linear", "accuracy", "min"),
        ("ma", "Table 10", "poly", "accuracy", "mean"),
        ("olivares", "Section 6", "tests", "wilcoxon_loss", "p"),
    ],
)
def test_an_impossible_value_is_not_judged(prefix, item, group, quantity, statistic):
    (result,) = compare(prefix, item, group, {(quantity, statistic): 0.9}, leak=TUNED)
    assert (result.verdict, result.note) == (f"not comparable ({TUNED})", MISPRINT)


def test_a_mean_is_judged_beside_a_misprinted_spread():
    (result,) = compare("ma", "Table 9", "linear", {("accuracy", "mean"): 93})
    assert result.verdict == "replicated"


def test_all_30_items_have_a_result(results):
    papers = results[results["paper"] != "beyond"]
    counts = {"ma2014": (10, 8, 2), "olivares2020": (1, 8, 1)}
    items = {
        (paper, f"{kind} {number + 1}")
        for paper in counts
        for kind, count in zip(("Table", "Figure", "Algorithm"), counts[paper], strict=True)
        for number in range(count)
    }
    assert items <= set(zip(papers["paper"], papers["item"], strict=True))
    assert results.index.is_unique


def test_the_documented_ids_hold_percentages(results):
    names = """ma.kelm ma.scfw_kelm_classwise ma.scfw_kelm_label_free olivares.elm olivares.ba_elm
    beyond.shuffled_labels beyond.shuffled_speakers beyond.oxford.kelm beyond.istanbul.kelm
    beyond.naranjo.kelm"""
    values = results["replicated"][[f"{name}.accuracy" for name in names.split()]].astype(float)
    assert values.between(50, 100).all()


def test_a_number_that_saw_test_labels_says_so(results):
    judged = results[results["verdict"].str.startswith(SCALE) & (results["item"] != "Table 4")]
    for pattern, leak in {"classwise": WEIGHTED, r"^ma\.kelm\.|label_free|reported": TUNED}.items():
        verdicts = judged["verdict"][judged.index.str.contains(pattern)]
        assert set(verdicts.str.partition(" (")[2]) == {f"{leak})"}


def test_the_simulation_of_the_intervals_came_out_well(results):
    """nbval runs that chapter again, so these are today's figures."""
    found = results["replicated"].filter(like="beyond.intervals.").astype(float)
    assert 93 < found["beyond.intervals.coverage"] < 99
    assert found["beyond.intervals.false_differences"] < 7 and found["beyond.intervals.power"] > 35


def test_the_switches_pass_through_the_ladder(results):
    pairs = {"on_on_on": "classwise", "off_off_on": "nested", "off_off_off": "new_speaker"}
    values = results["replicated"]
    assert len(values.filter(like="beyond.switches.")) == 8
    for switches, rung in pairs.items():
        expected = values[f"beyond.ladder.ma_{rung}.accuracy"]
        assert values[f"beyond.switches.{switches}.accuracy"] == expected


def printed_cells(text, item):
    """The tab-separated rows that follow an item's title, each as its numbers."""
    after = re.split(rf"(?m)^{item}(?:$|\. Statistical)", text.replace("−", "-"))[1]
    block = re.search(r"(?m)(^.*\t.*\n)+", after).group()
    values = r"(?:^|(?<=\t)|(?<=± )|(?<=\)))\s*(-?\d+(?:\.\d+)?)(?=$|\t| [±(])"
    return list(filter(None, (re.findall(values, line) for line in block.splitlines())))


@pytest.mark.sources
@pytest.mark.parametrize("number", [1, *range(3, 11)])
def test_a_transcribed_table_equals_the_text_in_order(number, sources):
    paper = "olivares2020" if number == 1 else "ma2014"
    text = (sources / "papers" / f"{paper}.txt").read_text(encoding="utf-8")
    rows = printed_cells(text, f"Table {number}")
    ours = published_table().query(f"paper == @paper and item == 'Table {number}'")
    # Ours are stored by group. These tables print their groups side by side.
    side_by_side = {
        1: [ours["statistic"], ours["quantity"]],
        4: [ours["quantity"]],
        7: [ours["group"].str.split().str[0], ours["quantity"]],
    }
    ranks = [pd.factorize(key)[0] for key in side_by_side.get(number, [ours["item"]])]
    assert ours["value"].iloc[np.lexsort(ranks[::-1])].tolist() == sum(rows, [])


@pytest.mark.sources
def test_each_value_from_the_prose_is_in_the_text(sources):
    for row in published_table().query("not item.str.startswith('Table')").itertuples():
        text = (sources / "papers" / f"{row.paper}.txt").read_text(encoding="utf-8")
        digits = re.escape(row.value.partition("e")[0])
        assert re.search(rf"(?<![\d.]){digits}(?!\d)", text), row


def test_the_readme_repeats_the_ladder(results, root):
    table = re.findall(r"(?m)\| ([\d.]+) \| ([\d.]+) \|$", (root / "README.md").read_text("utf-8"))
    rungs = """ma_classwise olivares_reported ma_nested olivares_training ma_new_speaker
    olivares_new_speaker majority majority"""
    expected = [
        *results["published"][["ma.scfw_kelm_classwise.accuracy", "olivares.ba_elm.accuracy"]],
        *results["replicated"][[f"beyond.ladder.{rung}.accuracy" for rung in rungs.split()]],
    ]
    assert np.ravel(table).tolist() == [f"{float(value):.1f}" for value in expected]
