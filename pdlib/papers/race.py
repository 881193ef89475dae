"""Find the setting that tests best, without finishing those that can no longer win."""

from collections.abc import Callable, Sequence

import numpy as np

from pdlib._base import Split
from pdlib._tuning import TIE, first_best

Setting = tuple[float, float]  # gamma and C
Outputs = Callable[[Split, np.ndarray], np.ndarray]


class Race:
    """The best setting so far on one run's folds, with its mean `error` and held-out `scores`.

    Errors only add up from fold to fold, so a setting is dropped once it has more than the leader
    has in all. The winner is that of the full grid, in whatever order the settings are entered:
    of tied settings, the smallest.
    """

    def __init__(self, y: np.ndarray, splits: Sequence[Split]) -> None:
        self.y, self.splits = y, splits
        self.setting: Setting = (np.inf, np.inf)
        self.error, self.scores = np.inf, np.full(len(y), np.nan)
        self._hardness = np.zeros(len(splits))

    def enter(self, settings: Sequence[Setting], outputs: Outputs) -> None:
        """Try some settings, given in ascending order.

        ``outputs(split, which)`` gives the test rows' scores, as (settings[which], test rows).
        """
        wins_a_tie = np.array([setting < self.setting for setting in settings])
        limits = self.error + np.where(wins_a_tie, TIE, -TIE)
        errors, scores = np.zeros(len(settings)), np.full((len(settings), len(self.y)), np.nan)
        for fold in np.argsort(-self._hardness).tolist():  # hard ones first, to drop settings early
            running, test = np.flatnonzero(errors < limits), self.splits[fold][1]
            if not running.size:
                return
            scores[running[:, None], test] = found = outputs(self.splits[fold], running)
            share_wrong = ((found > 0) != self.y[test]).mean(axis=1)
            errors[running] += share_wrong / len(self.splits)
            self._hardness[fold] = share_wrong.mean()
        if (errors < limits).any():
            best = first_best(np.where(errors < limits, -errors, np.nan))
            self.setting, self.error, self.scores = settings[best], errors[best], scores[best]
