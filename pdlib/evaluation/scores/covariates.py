"""Scores that show whether covariates, such as age or sex, explain a model's performance."""

from functools import partial

import numpy as np
import pandas as pd
from narwhals.dependencies import is_polars_dataframe
from numpy.typing import ArrayLike
from sklearn.linear_model import LogisticRegression

from pdlib._validation import check_index_order
from pdlib.evaluation.people import label_of_each_person
from pdlib.evaluation.scores.intervals import Interval, auc_interval
from pdlib.evaluation.scores.lines import by_person, is_cross_validated
from pdlib.evaluation.scores.roc import auc_within_folds, check_scores

MAX_CATEGORIES = 20
# A person whose covariates are equally likely in both classes weighs 0.5, so this is three people.
MIN_WEIGHT_PER_CLASS = 1.5
# The ridge penalty is set by scaling the columns, since its parameter's name depends on the version
# of scikit-learn. The linear terms are barely penalised, because the classes' means must balance.
# The squares are noisier, and are shrunk more.
MEAN_SCALE, SQUARE_SCALE = 30.0, 1.0
NOBODY_ALIKE = pd.Series(Interval()._asdict() | {"people": 0.0})


def auc_among_alike(predictions: pd.DataFrame, covariates: pd.DataFrame) -> pd.Series:
    """The AUC for each person, among people whose covariates occur in both classes.

    People are weighted so that both classes have the same covariates: each counts by the
    chance that someone with their covariates is in the other class. A score that only tracks
    the covariates then gets about 0.5. That chance comes from a logistic regression on the
    covariates and their squares, so a difference in some combination of them can remain.
    Where days or sites keep the classes apart, only those that hold both count.

    Parameters
    ----------
    predictions : DataFrame
        From :func:`evaluate`, split by person, or from :func:`evaluate_external`.
    covariates : DataFrame
        Numbers, dates or text, with a row for each row of the `X` that was scored.

    Returns
    -------
    Series
        ``estimate``, the 95% limits ``low`` and ``high``, and ``people``: the number of equally
        weighted people that the estimate is worth. If the classes have too few people alike,
        ``people`` is 0 and the rest NaN.

    References
    ----------
    The overlap weights of Li, Morgan and Zaslavsky (2018), doi:10.1080/01621459.2016.1260466.
    """
    check_scores(predictions["score"])
    covariates = _to_pandas(covariates)
    rows = predictions.drop_duplicates("row")
    described = _as_numbers(covariates).iloc[rows["row"]].groupby(rows["person"].to_numpy()).mean()
    y = rows.groupby("person")["y"].first()
    if y.nunique() < 2:
        return NOBODY_ALIKE.copy()
    chance_ill = _chance_ill(described, y)
    weight = (y - chance_ill).abs() * y.value_counts().min() / y.map(y.value_counts())
    given = covariates.iloc[rows["row"]].groupby(rows["person"].to_numpy()).first()
    for _, levels in given.items():
        weight = weight.mask(_kept_apart(levels, y, chance_ill), 0)

    people = by_person(predictions)
    auc = auc_within_folds(people.assign(weight=people["person"].map(weight)))
    if np.isnan(auc) or weight.groupby(y).sum().min() < MIN_WEIGHT_PER_CLASS:
        return NOBODY_ALIKE.copy()

    worth = weight.groupby(y).sum() ** 2 / (weight**2).groupby(y).sum()  # Kish's sample size
    interval = auc_interval(auc, worth[1], worth[0], is_cross_validated(people))
    return pd.Series(interval._asdict() | {"people": worth.sum()})


def column_aucs(X: pd.DataFrame, y: ArrayLike, groups: ArrayLike) -> pd.DataFrame:
    """Each column's own AUC, from each person's mean, with a 95% interval.

    Below 0.5, the column is lower in disease. Text gives a row for each common category, and
    people who lack a value are left out. The intervals do not allow for the number of columns.

    Examples
    --------
    >>> import pandas as pd
    >>> from pdlib.evaluation import column_aucs
    >>> ages = pd.DataFrame({"age": [50, 70, 60, 80]})
    >>> column_aucs(ages, [0, 0, 1, 1], range(4))["estimate"].to_dict()
    {'age': 0.75}
    """
    check_index_order(X=X, y=y, groups=groups)
    person, labels = label_of_each_person(y, groups)
    ranks = _as_numbers(_to_pandas(X)).groupby(person).mean().rank()
    n_healthy, n_ill = (ranks[labels == label].count().replace(0, np.nan) for label in (0, 1))
    auc = (ranks[labels == 1].sum() - n_ill * (n_ill + 1) / 2) / (n_ill * n_healthy)
    intervals = map(partial(auc_interval, padded=False), auc, n_ill, n_healthy)
    return pd.DataFrame(intervals, auc.index, Interval._fields)


def _to_pandas(table: pd.DataFrame) -> pd.DataFrame:
    if is_polars_dataframe(table):  # its own to_pandas needs pyarrow
        return pd.DataFrame({column.name: column.to_numpy() for column in table.get_columns()})
    return table


def _as_numbers(table: pd.DataFrame) -> pd.DataFrame:
    """Convert dates to days, and text to a 0/1 column for each common category. NaN stays NaN."""
    columns = {}
    for name, column in table.items():
        if pd.api.types.is_datetime64_any_dtype(column):
            columns[name] = (column - column.min()) / pd.Timedelta(days=1)
        elif pd.api.types.is_numeric_dtype(column):
            columns[name] = column.astype(float)
        else:
            common = sorted(column.value_counts().index[:MAX_CATEGORIES], key=str)
            for value in common[1:] if len(common) == 2 else common:
                columns[f"{name} = {value}"] = (column == value).astype(float).where(column.notna())
    return pd.DataFrame(columns, table.index)


def _kept_apart(levels: pd.Series, y: pd.Series, chance_ill: pd.Series) -> pd.Series:
    """Mark the people whose level of a covariate, such as a day or a site, has only one class.

    Nobody is marked unless the levels mix the classes far less than the propensity model expects.
    """
    counts = pd.crosstab(levels, y).reindex(columns=[0, 1], fill_value=0)
    ill = chance_ill * y.mean() / (chance_ill * y.mean() + (1 - chance_ill) * (1 - y.mean()))
    sums = pd.DataFrame({"ill": ill, "well": 1 - ill, "own": ill * (1 - ill)}).groupby(levels).sum()
    expected_pairs = (sums["ill"] * sums["well"] - sums["own"]).sum()
    is_segregated = expected_pairs >= 5 and (counts[0] * counts[1]).sum() < expected_pairs / 4
    return levels.isin(counts.index[counts.min(axis=1) == 0]) & is_segregated


def _chance_ill(described: pd.DataFrame, y: pd.Series) -> pd.Series:
    """Return each person's propensity score: P(disease | covariates) with balanced classes."""
    gaps = described.isna().to_numpy(float)
    values = ((described - described.mean()) / described.std()).fillna(0).to_numpy()
    design = np.hstack([MEAN_SCALE * values, MEAN_SCALE * gaps, SQUARE_SCALE * values**2])
    # Without balanced classes, everyone in the larger class would get an overlap weight near zero.
    model = LogisticRegression(class_weight="balanced", max_iter=5000).fit(design, y)
    return pd.Series(model.predict_proba(design)[:, 1], y.index)
