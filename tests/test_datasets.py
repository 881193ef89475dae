import re
import shutil

import numpy as np
import pandas as pd
import pytest

from pdlib import datasets
from pdlib.datasets import Cohort, DataUnavailableError


@pytest.mark.parametrize(
    ("load", "shape", "n_ill", "n_people"),
    [
        (datasets.load_oxford, (195, 22), 147, 32),
        (datasets.load_cleveland, (303, 13), 139, 303),
        (datasets.load_wdbc, (569, 30), 212, 569),
        pytest.param(
            datasets.fetch_istanbul, (756, 753), 564, 252, marks=pytest.mark.needs("istanbul")
        ),
        pytest.param(
            datasets.fetch_naranjo, (240, 45), 120, 80, marks=pytest.mark.needs("naranjo")
        ),
    ],
)
def test_sizes_and_that_one_means_disease(load, shape, n_ill, n_people):
    cohort = load()
    assert (cohort.X.shape, cohort.y.sum(), len(set(cohort.groups))) == (shape, n_ill, n_people)
    assert pd.Series(cohort.y).groupby(cohort.groups).nunique().max() == 1


@pytest.mark.sources
def test_the_shipped_tables_equal_the_uci_files(sources, oxford):
    uci = pd.read_csv(sources / "data" / "parkinsons.data")
    pd.testing.assert_frame_equal(oxford.X, uci.drop(columns=["name", "status"]), check_exact=True)
    np.testing.assert_array_equal(oxford.y, uci["status"])
    np.testing.assert_array_equal(oxford.groups - 1, pd.factorize(uci["name"].str[:-2])[0])

    uci = pd.read_csv(sources / "data" / "processed.cleveland.data", header=None, na_values="?")
    cleveland = datasets.load_cleveland()
    np.testing.assert_array_equal(cleveland.X, uci.iloc[:, :13])
    np.testing.assert_array_equal(cleveland.y, uci[13] > 0)


@pytest.mark.needs("iyer")
def test_iyer_has_each_file_with_its_own_row_of_the_sheet():
    iyer = datasets.fetch_iyer()
    assert (len(iyer.files), iyer.y.sum(), len(set(iyer.groups))) == (81, 40, 81)
    assert [path.parent.name == "PD_AH" for path in iyer.files] == list(iyer.y)
    assert iyer.covariates["age"].groupby(iyer.y).mean().round().tolist() == [48, 67]


@pytest.mark.needs("italian")
def test_italian_people_are_neither_split_nor_merged():
    italian = datasets.fetch_italian()
    people = italian.covariates.assign(y=italian.y).groupby(italian.groups)
    assert len(italian.files) == 99
    assert people["y"].first().value_counts().to_dict() == {1: 25, 0: 22}
    assert people[["y", "sex"]].nunique().max().max() == 1
    assert (people["day"].nunique() == 2).sum() == 3
    assert italian.covariates["day"].dt.year.isin([2016, 2017]).all()


@pytest.fixture
def unpacked(tmp_path, monkeypatch):
    """The Italian cohort as its archive unpacks: a top folder, other tasks and other names."""
    italian = datasets.fetch_italian()
    top = tmp_path / "italian" / "Italian Parkinson's Voice and speech"
    for path in italian.files:
        group = next(part for part in path.parts if part[:3] in ("22 ", "28 "))
        within = path.parts[path.parts.index(group) : -2]
        folder = top.joinpath(*within, f"Secret {path.parent.name[::-1]}")
        folder.mkdir(parents=True, exist_ok=True)
        name = re.sub(r"(?<=^VA\d)\D+", "SECRET", path.name)
        shutil.copyfile(path, folder / name)
        for other in (f"._{name}", name.replace("VA", "VE", 1), "notes.xlsx"):
            (folder / other).write_text("not a vowel /a/")
    (top / "15 Young Healthy Control" / "Secret").mkdir(parents=True)
    (top / "15 Young Healthy Control" / "Secret" / "VA1SECRET94M100120171010.wav").touch()
    monkeypatch.setenv("PDLIB_DATA", str(tmp_path))
    return italian


@pytest.mark.needs("italian")
def test_italian_is_the_same_under_other_names_and_shows_none(unpacked):
    renamed = datasets.fetch_italian()
    assert [p.read_bytes() for p in renamed.files] == [p.read_bytes() for p in unpacked.files]
    np.testing.assert_array_equal(renamed.y, unpacked.y)
    np.testing.assert_array_equal(renamed.groups, unpacked.groups)
    pd.testing.assert_frame_equal(renamed.covariates, unpacked.covariates)
    assert "secret" not in (repr(renamed) + renamed.covariates.to_csv()).lower()


@pytest.mark.needs("italian")
@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda path: path.unlink(), "98 of its vowels"),
        (lambda path: path.write_bytes(b"RIFF"), "checksum"),
        (lambda path: path.rename(path.with_stem("VA1SECRET")), "renamed"),
        (lambda path: path.with_stem("VA1SECRET").mkdir(), "cannot be opened"),
    ],
)
def test_a_damaged_italian_cohort_is_refused_without_a_name(damage, cause, unpacked):
    damage(datasets.fetch_italian().files[0])
    with pytest.raises(DataUnavailableError, match=cause) as error:
        datasets.fetch_italian()
    assert "secret" not in str(error.value).lower()


@pytest.mark.parametrize("column_name", ["sex", "Sex", "SEX", " Gender "])
def test_cohort_voice_drops_column_named_sex(column_name):
    X = pd.DataFrame({"jitter": [0.1, 0.2], column_name: [0, 1], 3: [0, 1]})
    assert list(Cohort(X, np.array([0, 1]), np.array([0, 1])).voice) == ["jitter", 3]


@pytest.mark.parametrize("sex", [[0, 1], ["F", "M"]])
def test_cohort_voice_drops_column_equal_to_sex_attribute(sex):
    X = pd.DataFrame({"jitter": [0.1, 0.2], "Geschlecht": sex})
    cohort = Cohort(X, np.array([0, 1]), np.array([0, 1]), sex=np.array(sex))
    assert list(cohort.voice) == ["jitter"]
