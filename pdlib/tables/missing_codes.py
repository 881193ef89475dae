"""Numbers that stand for a missing value."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from pdlib._support.errors import InputError
from pdlib.tables.columns import is_text

CODES = [-1, -9, 999.9, -999.9, 99.9, -99.9, 99.99, -99.99]
CODES += [sign * (10**digits - 1) for digits in range(2, 8) for sign in (1, -1)]


def check_missing_codes(X: pd.DataFrame, unchecked: Collection[str]) -> None:
    """Stop at a usual code, such as -999, that lies far outside the rest of its column."""
    for name, column in X.items():
        if name in unchecked or is_text(column):
            continue
        coded = np.isin(column.to_numpy(), CODES)
        if not coded.any():
            continue
        low, high = column[~coded].min(), column[~coded].max()
        codes = column[coded]
        far = (low - codes > 2 * (high - low)) | (codes - high > 2 * (high - low))
        far |= (codes <= -99) & (low >= 0)
        if high > low and far.any():
            line = far.idxmax()
            raise InputError(
                f"Column {name!r}, line {line}: {codes[line]:.10g} is far from the other values, "
                f"like a code for a missing one. If it is, give --missing={codes[line]:.10g}. If "
                "it is true, name the column with --keep or --covariate."
            )
