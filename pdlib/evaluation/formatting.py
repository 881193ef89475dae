"""The result of `compare` as a table of text, for a manuscript."""

import pandas as pd

from pdlib.evaluation.scores.metrics import title_of


def format_comparison(result: pd.DataFrame) -> pd.DataFrame:
    """Write the result of :func:`compare` as text in percent, with 95% intervals in brackets.

    The heads name the metric and the reference, whose own row has no difference. Several metrics
    stand one below the other, each under a row with its name, so that the table fits a page.
    ``to_latex(escape=True)`` needs the packages ``booktabs`` and ``multirow``, and ``fontenc``
    with ``T1`` for the sign in "<0.001".

    Examples
    --------
    >>> from pdlib.datasets import load_oxford
    >>> from pdlib.evaluation import compare, format_comparison, make_model
    >>> models = {"KELM": make_model("kelm"), "KNN": make_model("knn")}
    >>> result = compare(models, {"Oxford": load_oxford()}, metric="f1", repeats=1)
    >>> format_comparison(result).columns.tolist()
    [('F1 (%)', 'score'), ('F1 (%)', 'minus KELM'), ('F1 (%)', 'p')]
    """
    names = result.index.names
    has_metric = "metric" in names or isinstance(result.attrs.get("metric"), str)
    if not has_metric or list(names[-2:]) != ["cohort", "model"]:
        raise ValueError(
            "format_comparison needs the result of compare, with every level of its index. "
            'Pick rows by a list, as in result.loc[["f1"]].'
        )
    reference = result.attrs["reference"]
    if "metric" in names:
        metrics = result.index.unique("metric")
        tables = {title_of(metric): _as_text(result.loc[metric], reference) for metric in metrics}
    else:
        tables = {title_of(result.attrs["metric"]): _as_text(result, reference)}

    if len(tables) == 1:
        ((title, table),) = tables.items()
        return pd.concat({f"{title} (%)": table}, axis=1)
    blocks = []
    for title, table in tables.items():
        nowhere = pd.MultiIndex.from_tuples([("", "")], names=table.index.names)
        blocks += [pd.DataFrame([[title, "", ""]], nowhere, table.columns), table]
    return pd.concat({"Percent": pd.concat(blocks)}, axis=1)


def _as_text(lines: pd.DataFrame, reference: str) -> pd.DataFrame:
    scores = lines[["estimate", "low", "high"]].to_numpy()
    differences = lines[["difference", "difference_low", "difference_high"]].to_numpy()
    table = pd.DataFrame(index=lines.index)
    table["score"] = [_in_percent(*row) for row in scores]
    table[f"minus {reference}"] = [_in_percent(*row) for row in differences]
    table["p"] = lines["p_value"].map(_p_value)
    table.loc[lines.index.get_level_values("model") == reference, table.columns[1:]] = ""
    return table


def _in_percent(estimate: float, low: float, high: float) -> str:
    return f"{100 * estimate:z.1f} ({100 * low:z.1f}, {100 * high:z.1f})"


def _p_value(p: float) -> str:
    if p < 0.001:
        return "<0.001"
    return f"{p:.3f}" if p < 0.1 else f"{p:.2f}"
