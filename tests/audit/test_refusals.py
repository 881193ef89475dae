"""Whatever would give a flattering number stops with one message, which names the way out."""

import errno
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from pdlib.audit.table import read_table
from pdlib.cli import main

USUAL = "--label status --subject name"


def takes(table):
    return table.assign(name=table["name"] + ["_1", "_2", "_3"] * 12)


def copied(table):
    return pd.concat([table, table[:1].assign(name="S13", sex="masculin")])


CASES = {
    "no subject": (lambda t: t, "--label status", "--subject COL.*--one-row-per-subject"),
    "all rows differ": (takes, USUAL, "--subject-pattern.*--one-row-per-subject"),
    "pattern misses": (takes, USUAL + r" --subject-pattern S0\d", "'S10_1' on line 29"),
    "broken pattern": (takes, USUAL + " --subject-pattern S(", "not a regular expression"),
    "nobody named": (lambda t: t.replace({"S02": ""}), USUAL, "Line 5 names no person"),
    "severity": (
        lambda t: t.assign(u=t.jitter + 20 * t.status),
        USUAL,
        "'u' alone.*--drop.*--keep",
    ),
    "both labels": (lambda t: t.replace({"S02": "S01"}), USUAL, "both labels, on lines 2 and 5"),
    "copied row": (copied, USUAL, "Lines 2 and 38 hold the same measurements.*--subject"),
    "few people": (lambda t: t[:15], USUAL, "3 positive and 2 negative"),
    "one and two": (lambda t: t.assign(status=t.status + 1), USUAL, "'1', '2'.*--positive"),
    "unknown positive": (lambda t: t, USUAL + " --positive PD", "not 'PD'"),
    "a row of totals": (lambda t: pd.concat([t, t[:1].assign(status=18)]), USUAL, "'18'.*line 38"),
    "one class": (lambda t: t.assign(status=1), USUAL, "one class"),
    "unknown column": (lambda t: t, USUAL + " --drop age", "no column 'age'.*'jitter'"),
    "unknown model": (lambda t: t, USUAL + " --models kelm,gpt", "'gpt'.*logistic"),
    "negative count": (lambda t: t, USUAL + " --permutations -1", "--permutations"),
}


@pytest.mark.parametrize("case", CASES)
def test_the_command_stops(case, voices, tmp_path, capsys, monkeypatch):
    change, options, message = CASES[case]
    monkeypatch.chdir(tmp_path)
    change(voices).to_csv("t.csv", index=False)
    assert main(["audit", "t.csv", *options.split()]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert re.search(message, line), line
    assert [path.name for path in tmp_path.iterdir()] == ["t.csv"]


def test_the_named_options_settle_it(voices):
    def read(table, **options):
        return read_table(table, "status", "name", **options)

    assert len(set(read(takes(voices), subject_pattern=r"S\d+").groups)) == 12
    assert len(set(read(takes(voices), one_row_per_subject=True).groups)) == 36
    assert "u" not in read(voices.assign(u=voices.status), drop=["U"]).X
    assert read(voices.assign(u=voices.status), keep=["u"]).suspects == ["u"]
    recoded = read(voices.assign(status=2 - voices.status), positive=["1"])
    np.testing.assert_array_equal(recoded.y, read(voices).y)


def test_a_known_person_stays_whole_even_with_one_row_per_subject(voices):
    assert len(set(read_table(voices, "status", "name", one_row_per_subject=True).groups)) == 12


def test_identifiers_are_left_out_but_ages_are_not(voices):
    age = np.repeat([61, 70, 55, 64, 58, 73, 66, 59, 80, 62, 57, 71], 3)
    found = read_table(voices.assign(file=takes(voices)["name"], age=age), "status", "name")
    assert list(found.left_out) == ["file"]
    assert "age" in found.covariates


def test_a_second_number_for_each_person_is_left_out(oxford):
    extra = {"code": oxford.groups * 7 + 100, "Patient ID": oxford.groups + 7}
    table = oxford.X.assign(status=oxford.y, name=oxford.groups, **extra)
    assert list(read_table(table, "status", "name").left_out) == list(extra)
    assert "code" in read_table(table, "status", "name", keep=["code"]).X


def test_people_may_share_coarse_values(voices):
    coarse = voices[["name", "status", "sex"]].assign(grade=[0, 0, 2, 5] * 9)
    assert len(set(read_table(coarse, "status", "name").groups)) == 12


def test_a_missing_file_is_refused_before_the_slow_imports():
    program = (
        "import sys; from pdlib.cli import main; main(['audit', 'nowhere.csv', '--label', 'y']);"
        "assert not {'numpy', 'pandas', 'sklearn'} & set(sys.modules)"
    )
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (run.returncode, run.stderr) == (0, "pdlib: There is no file or folder 'nowhere.csv'.\n")


def test_a_full_disk_gets_a_plain_message(voices, tmp_path, capsys, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.chdir(tmp_path)
    voices.to_csv("t.csv", index=False)
    monkeypatch.setattr("pathlib.Path.write_bytes", full)
    assert main(f"audit t.csv {USUAL} --models knn --permutations 0 --jobs 1".split()) == 1
    assert capsys.readouterr().err.startswith("pdlib: The disk is full.")
