"""One model minus another: a paired t interval, with the person as the unit."""

import numpy as np
import pandas as pd
from scipy import stats

from pdlib._base import check_count
from pdlib.evaluation.scores.confusion import FROM_RATES, SIGNED
from pdlib.evaluation.scores.lines import is_cross_validated, people_in_classes, scored_lines
from pdlib.evaluation.scores.metrics import METRICS, estimates
from pdlib.evaluation.scores.roc import is_scored, placements

# A score on a test set varies with who is tested. A cross-validated score also varies with who is
# in the training set, which depends on the size of the smaller class. With equal classes, this
# constant multiplies the variance by 1.25.
TRAINING_LUCK = 0.25
# The training sample also moves the threshold of a model that favours one class. These metrics move
# with the threshold, so they get more variance.
FOLLOW_THE_THRESHOLD = ["balanced_accuracy", "sensitivity", "specificity", *FROM_RATES]
# In a small sample two models can agree by chance, so the variance has a floor. It is the variance
# if this many people had changed from right to wrong or, for AUC, dropped half way down the
# ranking.
UNSEEN = 0.5
NO_DIFFERENCE = {"estimate": 0.0, "error": 0.0, "freedom": np.inf}


def paired_difference(
    predictions: pd.DataFrame,
    reference: pd.DataFrame,
    unit: str = "recording",
    *,
    n_resamples: int = 2000,
    seed: int = 0,
) -> pd.DataFrame:
    """As :func:`summarize`, for one model minus another on the same people, with a ``p_value``.

    The method is a paired t on each person's difference, within each class, with Welch's degrees
    of freedom for the two together. For AUC a person's value is their DeLong placement. The
    variances of MCC, precision, F1 and kappa come from `n_resamples` bootstrap samples of people.

    Repeats are not averaged first, since that would hide the luck of the folds, and
    cross-validation adds a quarter to the variance, or more if one class is rare. Except for
    accuracy and AUC, each model also adds the square of the gap between its sensitivity and its
    specificity, as a share of the variance.

    The p-value is two-sided, and below 0.05 exactly where the interval excludes zero. Models with
    the same scores differ by exactly zero.
    """
    return t_interval(difference_and_error(predictions, reference, unit, n_resamples, seed))


def difference_and_error(
    predictions: pd.DataFrame,
    reference: pd.DataFrame,
    unit: str,
    n_resamples: int = 2000,
    seed: int = 0,
) -> pd.DataFrame:
    """For each metric, the ``estimate``, its standard ``error`` and the degrees of ``freedom``."""
    check_count("n_resamples", n_resamples)
    if _diagnoses(predictions) != _diagnoses(reference):
        raise ValueError("A paired difference needs predictions for the same people.")
    first, second = (_numbered(scored_lines(each, unit)) for each in (predictions, reference))
    scores = estimates(first), estimates(second)
    estimate = scores[0] - scores[1]
    if np.allclose(estimate.dropna(), 0, atol=1e-12) and _same_scores(first, second):
        return pd.DataFrame(NO_DIFFERENCE | {"estimate": 0 * estimate})

    people = people_in_classes(first)
    share_ill = np.average(first["y"], weights=first["weight"])
    right = _paired(first, second)
    if is_scored(first) and is_scored(second):
        in_order = _paired(placements(first), placements(second))
    else:
        in_order = right.iloc[:0]  # no pairs, so the variance of the AUC is NaN
    variances = pd.DataFrame(index=METRICS, columns=[0, 1], data=0.0)  # of one person, by class
    for label in np.flatnonzero(people).tolist():
        variance, floor = _variance(right[right["y"] == label], people[label])
        drawn = _bootstrap_variances(
            right, label, round(people[label]), share_ill, n_resamples, seed
        )
        share = share_ill if label else 1 - share_ill
        per_patient = share / share_ill if share_ill else np.nan
        variances[label] = {
            "accuracy": variance * share**2,
            "balanced_accuracy": variance / 4,
            "sensitivity": variance * label,
            "specificity": variance * (1 - label),
            "mcc": max(drawn["mcc"], floor),
            "kappa": max(drawn["kappa"], floor),
            # A person of either class moves these two by about one over the number of patients.
            "precision": max(drawn["precision"], floor * per_patient**2),
            "f1": max(drawn["f1"], floor * per_patient**2),
            "auc": _variance(in_order[in_order["y"] == label], people[label], step=0.5)[0],
        }

    freedom = np.where(people > 0, people - 1, np.inf).clip(1e-9)
    parts = variances / freedom
    if is_cross_validated(first):
        parts += variances * TRAINING_LUCK / freedom.min()
        lean = np.nansum([(each["sensitivity"] - each["specificity"]) ** 2 for each in scores])
        parts.loc[FOLLOW_THE_THRESHOLD] += variances.loc[FOLLOW_THE_THRESHOLD] * lean / freedom
    return estimate.to_frame().assign(**welch_satterthwaite(parts.to_numpy(), freedom))


def welch_satterthwaite(variances: np.ndarray, freedom: np.ndarray) -> dict[str, np.ndarray]:
    """Return the standard error and Welch-Satterthwaite degrees of freedom of a sum.

    `variances` holds those of the sum's independent terms, along the last axis.
    """
    total = np.nansum(variances, axis=-1)
    spread = np.nansum(variances**2 / freedom, axis=-1)
    return {"error": np.sqrt(total), "freedom": (total**2).clip(1e-300) / spread.clip(1e-300)}


def t_interval(differences: pd.DataFrame) -> pd.DataFrame:
    """The 95% interval and the p-value of each row of :func:`difference_and_error`."""
    estimate, error = differences["estimate"], differences["error"]
    freedom, largest = differences["freedom"], np.where(estimate.index.isin(SIGNED), 2, 1)
    margin = stats.t.ppf(0.975, freedom) * error
    return estimate.to_frame().assign(
        low=np.maximum(estimate - margin, -largest),
        high=np.minimum(estimate + margin, largest),
        p_value=2 * stats.t.sf(estimate.abs() / error.clip(lower=1e-300), freedom),
    )


def _diagnoses(predictions: pd.DataFrame) -> dict[int, int]:
    return predictions.groupby("person")["y"].first().to_dict()


def _numbered(lines: pd.DataFrame) -> pd.DataFrame:
    """Add two columns, by which one model's lines are paired with another's.

    ``value`` is 1 where the prediction is right. ``turn`` counts the earlier tests of that row.
    """
    lines = lines.sort_values(["person", "row", "repeat"], ignore_index=True)
    right = (lines["y"] == lines["predicted"]).astype(float)
    return lines.assign(value=right, turn=lines.groupby(["person", "row"]).cumcount())


def _same_scores(first: pd.DataFrame, second: pd.DataFrame) -> bool:
    """Whether each row gets the same predictions from both, and the same scores but for rounding.

    The two may have been tested a different number of times.
    """
    one, other = (
        lines.groupby(["person", "row"])[["predicted", "score"]].mean() for lines in (first, second)
    )
    if not np.array_equal(one["predicted"], other["predicted"]):
        return False
    return np.allclose(one["score"], other["score"], rtol=1e-6, atol=0, equal_nan=True)


def _paired(first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
    """For each person and turn, the two models' mean values as ``first`` and ``second``."""
    sums = []
    for lines in (first, second):
        weighted = lines.assign(value=lines["value"] * lines["weight"])
        sums.append(weighted.groupby(["y", "person", "turn"])[["value", "weight"]].sum())
    one, other = sums[0].align(sums[1], join="inner")
    means = {"first": one["value"] / one["weight"], "second": other["value"] / other["weight"]}
    return pd.DataFrame(means | {"weight": one["weight"] + other["weight"]}).reset_index()


def _variance(pairs: pd.DataFrame, n_people: float, step: float = 1) -> tuple[float, float]:
    """The variance of one person's difference, and the floor below which it may not fall.

    The floor is the variance if `UNSEEN` people's values had differed by `step`.
    """
    if pairs.empty:
        return np.nan, np.nan
    differences = pairs["first"] - pairs["second"]
    mean = np.average(differences, weights=pairs["weight"])
    floor = UNSEEN * (step * (1 + abs(mean))) ** 2 / n_people
    return max(np.average((differences - mean) ** 2, weights=pairs["weight"]), floor), floor


def _bootstrap_variances(
    right: pd.DataFrame, label: int, n_people: int, share_ill: float, n_resamples: int, seed: int
) -> dict[str, float]:
    """How much the difference in each of `FROM_RATES` varies when one class's people are redrawn.

    The variances are multiplied by the number of people, so that they are those of one person.
    """
    classes = [right[right["y"] == each] for each in (0, 1)]
    if any(part.empty for part in classes):
        return dict.fromkeys(FROM_RATES, np.nan)
    rates = [np.average(part[["first", "second"]], 0, part["weight"]) for part in classes]
    kinds = classes[label].groupby(["first", "second"])["weight"].sum()
    counts = np.random.default_rng(seed).multinomial(n_people, kinds / kinds.sum(), n_resamples)
    rates[label] = counts @ kinds.index.to_frame().to_numpy() / n_people
    differences = {name: np.diff(metric(rates, share_ill)) for name, metric in FROM_RATES.items()}
    return {name: drawn.var() * n_people for name, drawn in differences.items()}
