"""The numbers that the papers print, kept as text so that their digits survive."""

from functools import cache
from importlib.resources import files

import pandas as pd

PAPERS = {"ma": "ma2014", "olivares": "olivares2020", "beyond": "beyond", "audio": "audio"}


@cache
def published_table() -> pd.DataFrame:
    with (files("pdlib.papers") / "published.csv").open(encoding="utf-8") as table:
        return pd.read_csv(table, dtype=str, keep_default_na=False)


def printed(paper: str, item: str) -> pd.Series:
    """One item's values, indexed by group, quantity and statistic."""
    rows = published_table().query("paper == @paper and item == @item")
    if rows.empty:
        raise KeyError(f"No published values for {item} of {paper}.")
    return rows.set_index(["group", "quantity", "statistic"])["value"]
