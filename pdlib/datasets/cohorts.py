"""The cohorts that come as tables of measurements."""

from dataclasses import dataclass
from importlib.resources import files

import numpy as np
import pandas as pd
from sklearn.datasets import load_breast_cancer

from pdlib.datasets.downloads import fetch_file


@dataclass(frozen=True, eq=False)
class Cohort:
    """A table of measurements with a diagnosis and a person for each row.

    Attributes
    ----------
    X : DataFrame
        The features.
    y : ndarray
        1 for disease, 0 for healthy.
    groups : ndarray
        The person that each row comes from.
    sex : ndarray or None
        The source's 0/1 code for sex, where it has one. It is also a column of `X`.
    families : Series or None
        The family of each feature, where the source names them.
    voice : DataFrame
        `X` without the speaker's sex, which is no measure of the voice. It lacks every column that
        equals `sex`, and every column named "sex" or "gender", in upper or lower case.
    """

    X: pd.DataFrame
    y: np.ndarray
    groups: np.ndarray
    sex: np.ndarray | None = None
    families: pd.Series | None = None

    @property
    def voice(self) -> pd.DataFrame:
        return self.X[[name for name in self.X.columns if not self._is_sex_column(name)]]

    def _is_sex_column(self, column_name: object) -> bool:
        if str(column_name).strip().casefold() in ("sex", "gender"):
            return True
        return self.sex is not None and pd.Index(self.X[column_name]).equals(pd.Index(self.sex))


def _shipped(name: str) -> pd.DataFrame:
    with (files("pdlib.datasets") / "data" / name).open(encoding="utf-8") as table:
        return pd.read_csv(table)


def load_oxford() -> Cohort:
    """The Oxford voice recordings, which both papers use.

    Examples
    --------
    >>> from pdlib.datasets import load_oxford
    >>> oxford = load_oxford()
    >>> oxford.X.shape, int(oxford.y.sum()), len(set(oxford.groups))
    ((195, 22), 147, 32)
    """
    table = _shipped("oxford.csv")
    y, speakers = np.array(table.pop("status")), np.array(table.pop("speaker"))
    return Cohort(table, y, speakers)


def load_cleveland() -> Cohort:
    """The Cleveland heart disease table. Its six missing values stay NaN."""
    table = _shipped("cleveland.csv")
    y = np.array(table.pop("num") > 0, dtype=int)
    return Cohort(table, y, np.arange(len(y)), np.array(table["sex"]))


def load_wdbc() -> Cohort:
    """The Wisconsin diagnostic breast cancer table, with 1 for malignant."""
    X, benign = load_breast_cancer(return_X_y=True, as_frame=True)
    return Cohort(X, 1 - benign.to_numpy(), np.arange(len(X)))


def fetch_istanbul() -> Cohort:
    """The Istanbul voice recordings: 252 people, three recordings each, 753 features.

    The file is read from the folder that ``PDLIB_DATA`` names, by default the user's cache, and
    downloaded there if missing, unless ``PDLIB_OFFLINE=1``. Raises `DataUnavailableError`, with
    instructions, when it cannot be had.
    """
    path = fetch_file("istanbul")
    table = pd.read_csv(path, header=1)
    titles = pd.read_csv(path, header=None, nrows=1, dtype=str).iloc[0].set_axis(table.columns)
    X = table.drop(columns=["id", "class"])
    families = titles.ffill().fillna("Sex").str.strip()[X.columns].rename("family")
    return Cohort(X, np.array(table["class"]), np.array(table["id"]), np.array(X.gender), families)


def fetch_naranjo() -> Cohort:
    """The Naranjo voice recordings: 80 people, three each. Found as in `fetch_istanbul`."""
    table = pd.read_csv(fetch_file("naranjo"))
    X = table.drop(columns=["ID", "Recording", "Status"])
    return Cohort(X, np.array(table["Status"]), np.array(table["ID"], str), np.array(X.Gender))
