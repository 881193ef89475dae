"""A cohort of sounds as the chapters use it. One run of the book measures it once at each rate."""

import os
from dataclasses import dataclass

import numpy as np
import pandas as pd
from joblib import Memory

from pdlib.book.chapters import SHARED_FOLDER
from pdlib.datasets import SoundCohort
from pdlib.voice import MEASURES, RECORDING_COLUMNS, extract


@dataclass(frozen=True)
class Vowels:
    """The files that could be measured. `left_out` gives the others' problem and diagnosis."""

    voice: pd.DataFrame
    conditions: pd.DataFrame
    covariates: pd.DataFrame
    y: np.ndarray
    people: np.ndarray
    left_out: pd.DataFrame

    @property
    def age_and_sex(self) -> pd.DataFrame:
        return self.covariates[["age"]].assign(male=1.0 * (self.covariates["sex"] == "M"))


def measure(cohort: SoundCohort, rate: int) -> Vowels:
    """Run ``extract``, and drop the files' names, which can be those of people."""
    rows = Memory(os.environ.get(SHARED_FOLDER), verbose=0).cache(extract)(cohort.files, rate=rate)
    usable = (rows["problem"] == "").to_numpy()
    parts = rows[MEASURES], rows[RECORDING_COLUMNS], cohort.covariates, cohort.y, cohort.groups
    voice, conditions, covariates, y, people = (part[usable] for part in parts)
    left_out = rows[["problem"]].assign(y=cohort.y)[~usable]
    return Vowels(voice, conditions, covariates, y, people, left_out)
