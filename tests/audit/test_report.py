"""The audit's folder: the page, the notebook and the files for a paper."""

import ast
import csv
import hashlib
import io
import json
import re
import shutil
import subprocess
import sys
import warnings
from pathlib import Path
from xml.etree import ElementTree

import matplotlib
import nbformat
import numpy as np
import pandas as pd
import pytest
from matplotlib.image import imread
from sklearn.naive_bayes import GaussianNB

from pdlib._support.notebooks import execute, read_notebook
from pdlib._support.output import files_under
from pdlib.audit import InputError, audit, run
from pdlib.audit.report.files import FILES
from pdlib.audit.report.tables import as_csv
from pdlib.cli import main

pytestmark = pytest.mark.cost(35)

MARKUP = '=1+1 <img src=x onerror="alert(1)"> $x^$ {{7*7}} \\ """\'); print(1) #'
BAYES = {"bayes": GaussianNB()}
QUICK = {"label": "status", "subject": "name", "permutations": 0, "jobs": 1}
A4_TEXT_WIDTH = 657  # pixels, between margins of 18 mm
BROKEN_WORDS = """[...document.querySelectorAll('td.name')].flatMap(cell =>
    [...cell.firstChild.data.matchAll(/[a-z]+/gi)].filter(word => {
        const range = new Range();
        range.setStart(cell.firstChild, word.index);
        range.setEnd(cell.firstChild, word.index + word[0].length);
        return range.getClientRects().length > 1;
    }).map(word => word[0]))"""


def contents(folder):
    return {name: path.read_bytes() for name, path in files_under(folder).items()}


def is_shaded_on_the_right(box):
    red, _, blue = np.median(imread(io.BytesIO(box.screenshot()))[:, -3, :3], axis=0)
    return blue - red > 0.2


def shown(notebook):
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    return [output.data["text/html"] for output in outputs]


def run_cells(notebook, **parameters):
    """What each cell would show, without the seconds that a kernel takes to start."""
    variables, sections = {}, []
    for cell in (cell for cell in notebook.cells if cell.cell_type == "code"):
        if isinstance(ast.parse(cell.source).body[0], ast.Expr):
            sections.append(eval(cell.source, variables)._repr_html_())
        else:
            exec(cell.source, variables)
        if "parameters" in cell.metadata.get("tags", []):
            variables |= parameters
    return sections


@pytest.mark.slow
def test_the_command_from_file_to_browser(voices, tmp_path, browser):
    odd = voices.assign(status=voices.status.map({0: "well", 1: MARKUP}), name="Ann" + voices.name)
    odd = odd.rename(columns={"jitter": MARKUP, "sex": "@<b>$\\sex$ 性"})
    odd["room"] = ["-2+3", "=cmd|' /C calc'!A0"] * 18
    odd.to_csv(source := tmp_path / "my <i>{voices}.csv", index=False)
    before, out = source.read_bytes(), tmp_path / "report"
    command = [sys.executable, "-m", "pdlib", "audit", source, "--label", "status", "--out", out]
    command += ["--subject", "name", "--positive", MARKUP, "--covariate", "room", "--jobs", "1"]
    command += ["--models", "knn", "--permutations", "3"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr, source.read_bytes()) == (0, "", before)

    results = json.loads((out / "results.json").read_text())
    assert (results["format"], results["n_rows"], results["n_subjects"]) == (1, 36, 12)
    assert results["features"] == [MARKUP, "shimmer", "größe", "pitch"]
    headline = f"{results['models']['knn']['per_subject']['balanced_accuracy']:.1%}"
    assert done.stdout.index("....") < done.stdout.index(f"balanced accuracy of {headline}")

    written = {name: text for name, text in contents(out).items() if not name.startswith(".")}
    assert set(FILES) - set(written) == {"test_predictions.csv", "tables/external.csv"}
    assert set(written) < set(FILES)
    for content in written.values():
        assert b"anns0" not in content.lower() and str(tmp_path).encode() not in content
        assert str(voices["pitch"][0]).encode() not in content

    cells = []
    for table in out.rglob("*.csv"):
        with table.open(encoding="utf-8-sig", newline="") as file:
            cells += [c for row in csv.reader(file, quoting=csv.QUOTE_NONNUMERIC) for c in row]
    assert f"'{MARKUP}" in cells
    assert not [c for c in cells if isinstance(c, str) and c.startswith(("=", "+", "-", "@"))]
    labels = "".join(ElementTree.parse(out / "figures" / "subgroups.svg").getroot().itertext())
    assert "@<b>$\\sex$ 性: " in labels

    page, requests = browser.new_page(viewport={"width": A4_TEXT_WIDTH, "height": 800}), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((out / "report.html").as_uri())
    assert requests == [page.url]
    assert source.name in page.locator("h1").inner_text()
    assert headline in page.locator("p").first.inner_text()
    assert page.locator(".answer").bounding_box()["height"] < 600
    assert MARKUP in page.locator("code").all_inner_texts()
    images = page.evaluate("[...document.images].map(i => i.naturalWidth > 0 && i.alt != '')")
    assert images == [True] * 4
    assert page.locator("figcaption").count() == 4
    page.set_viewport_size({"width": 320, "height": 800})
    assert page.evaluate(BROKEN_WORDS) == []
    scores = page.locator(".wide").first
    assert is_shaded_on_the_right(scores)
    scores.evaluate("box => box.scrollTo(box.scrollWidth, 0)")
    assert not is_shaded_on_the_right(scores)
    page.set_viewport_size({"width": A4_TEXT_WIDTH, "height": 800})
    page.emulate_media(media="print")
    assert page.locator(".features code").first.is_visible()
    warning = page.get_by_text("Do not report these scores")
    together = (
        "p => getComputedStyle(p.parentNode).breakInside + p.parentNode.querySelector('table')"
    )
    assert warning.evaluate(together) == "avoid[object HTMLTableElement]"
    edges = "[...document.querySelectorAll('table')].map(t => t.getBoundingClientRect().right)"
    assert max(page.evaluate(edges)) <= A4_TEXT_WIDTH


@pytest.mark.slow
def test_the_notebook_reruns_after_a_move_and_refuses_another_table(voices, tmp_path, monkeypatch):
    (study := tmp_path / "study").mkdir()
    voices.to_csv(study / "voices.csv", index=False)
    audit(study / "voices.csv", out=study / "report", models="knn", **QUICK)
    moved = Path(shutil.move(study, tmp_path / "moved"))

    notebook = read_notebook(moved / "report" / "report.ipynb")
    nbformat.validate(notebook)
    assert nbformat.writes(notebook) + "\n" == (moved / "report/report.ipynb").read_text("utf-8")
    assert shown(execute(notebook, "report", {}, moved / "report")) == shown(notebook) != []

    voices.assign(pitch=voices.pitch + 1).to_csv(moved / "voices.csv", index=False)
    monkeypatch.chdir(moved / "report")
    with pytest.raises(InputError, match="'voices.csv' is not what this report was made from"):
        run_cells(notebook)

    (moved / "voices.csv").unlink()
    with pytest.raises(InputError, match="move the two together, or correct the path") as error:
        run_cells(notebook)
    assert error.value._render_traceback_() == [f"pdlib: {error.value}"]


@pytest.mark.parametrize("jobs", [1, 2])
def test_like_warnings_of_many_fits_are_one(jobs, voices, capfd):
    class Grumbler(GaussianNB):
        def fit(self, X, y):
            warnings.warn(f"Only {len(y)} rows.", RuntimeWarning, stacklevel=1)
            return super().fit(X, y)

    with pytest.warns(RuntimeWarning, match=r"Only \d+ rows") as caught:
        audit(voices, models={"mine": Grumbler()}, **QUICK | {"jobs": jobs})
    assert len(caught) == 1 and "Only" not in capfd.readouterr().err


def test_the_report_explains_the_shuffles_score_and_gives_the_majority_no_gap(voices, tmp_path):
    results = audit(voices, out=tmp_path, models="kelm", **QUICK | {"permutations": 19})
    headline = results["models"]["kelm"]["per_subject"]["balanced_accuracy"]
    assert f"differ from the headline's {headline:.1%}" in (tmp_path / "report.html").read_text(
        "utf-8"
    )
    assert set(map(tuple, results["models"]["majority"]["gap"]["intervals"].values())) == {(0, 0)}


@pytest.mark.slow
def test_a_notebook_marks_what_it_cannot_store(voices, tmp_path):
    audit(voices, out=tmp_path, models=BAYES, **QUICK)
    notebook = read_notebook(tmp_path / "report.ipynb")
    with pytest.raises(InputError, match="came from a DataFrame"):
        run_cells(notebook)
    with pytest.raises(InputError, match=re.escape("Set models['bayes'] to a scikit-learn")):
        run_cells(notebook, source=voices)
    assert run_cells(notebook, source=voices, models=BAYES) == shown(notebook)


@pytest.mark.slow
def test_a_folder_of_release_0_1_0_reruns_and_can_be_replaced(voices, tmp_path):
    voices.to_csv(source := tmp_path / "voices.csv", index=False)
    (out := tmp_path / "report").mkdir()
    shutil.copy(Path(__file__).with_name("notebook_0.1.0.json"), out / "report.ipynb")
    (out / "report.html").write_text("<p>An earlier answer</p>")
    (out / "results.json").write_text('{"format": 1}')
    digests = {name: hashlib.sha256(text).hexdigest() for name, text in contents(out).items()}
    (out / ".pdlib-audit.json").write_text(json.dumps({"format": 1, "files": digests}))

    old = run_cells(read_notebook(out / "report.ipynb"), source=source, models=["knn"], **QUICK)
    audit(source, out=out, models="knn", **QUICK)
    new = shown(read_notebook(out / "report.ipynb"))
    assert len(old) == 9 and old[0] == new[0] and "balanced accuracy of" in old[0]


@pytest.mark.parametrize("release", ["0.2.0", "0.3.0"])
def test_a_notebook_of_an_earlier_release_reruns_and_points_to_no_file(release, voices, tmp_path):
    voices.to_csv(source := tmp_path / "voices.csv", index=False)
    notebook = read_notebook(Path(__file__).with_name(f"notebook_{release}.json"))
    sections = run_cells(notebook, source=source, checksum=None)
    assert len(sections) == 13 and "balanced accuracy of" in sections[0]
    assert not re.search(r"methods\.txt|predictions\.csv|tables/", "".join(sections))


def test_predictions_lead_back_to_the_lines_and_give_the_headline(voices, tmp_path):
    shuffled = voices.sample(frac=1, random_state=0).reset_index(drop=True)
    shuffled.to_csv(tmp_path / "voices.csv", index=False)
    results = audit(tmp_path / "voices.csv", out=tmp_path, models=BAYES, **QUICK)
    found = pd.read_csv(tmp_path / "predictions.csv").query("model == 'bayes'")
    assert len(found) == 36 * results["repeats"] and found["probability"].between(0, 1).all()
    rows = shuffled.iloc[found["line"] - 2].set_axis(found.index)  # the header is line 1
    assert (rows["status"] == found["y"]).all()
    assert (rows.groupby(found["person"])["name"].nunique() == 1).all()

    people = found.groupby(["repeat", "person"])[["y", "score"]].mean()
    balanced = ((people["score"] > 0) == people["y"]).groupby(people["y"]).mean().mean()
    assert results["models"]["bayes"]["per_subject"]["balanced_accuracy"] == pytest.approx(balanced)
    scores = pd.read_csv(tmp_path / "tables" / "scores.csv", index_col="model")
    assert scores.loc["bayes", "balanced_accuracy"] == pytest.approx(balanced)


def test_no_split_is_shown_twice_when_each_person_has_one_row(voices, tmp_path):
    settings = dict(matplotlib.rcParams)
    audit(voices[::3], one_row_per_subject=True, out=tmp_path, models=BAYES, **QUICK)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert page.count("Majority class") == 1 and "over recordings" not in page
    assert dict(matplotlib.rcParams) == settings


def test_a_lack_of_memory_gets_advice_and_leaves_the_report_whole(
    voices, tmp_path, monkeypatch, capsys
):
    voices.to_csv(source := tmp_path / "voices.csv", index=False)
    results = audit(source, out=tmp_path, models=BAYES, **QUICK)
    before = contents(tmp_path)
    assert results == json.loads(before["results.json"]) and results["permutation"] is None

    def exhausted(*arguments, **options):
        raise MemoryError

    command = ["audit", str(source), "--label=status", "--subject=name", f"--out={tmp_path}"]
    for step, advice in {"analyse": "--models logistic", "read_sources": "fewer rows"}.items():
        monkeypatch.setattr(run, step, exhausted)
        assert main(command) == 2
        assert advice in capsys.readouterr().err
    assert contents(tmp_path) == before


@pytest.mark.parametrize("name", ["results.json", "tables/subgroups.csv"])
def test_a_file_of_the_user_stops_the_audit_before_the_work(voices, tmp_path, monkeypatch, name):
    (tmp_path / "tables").mkdir()
    (tmp_path / name).write_text("mine")
    monkeypatch.delattr(run, "read_sources")
    with pytest.raises(InputError, match="is in the way"):
        audit(voices, out=tmp_path, **QUICK)
    assert contents(tmp_path) == {name: b"mine"}


def test_predictions_csv_keeps_tiny_scores():
    table = pd.DataFrame({"score": [1e-200, -3e-15], "probability": [1 / 3, 0.5]})
    assert as_csv(table).splitlines()[1:] == ["1e-200,0.3333333333", "-3e-15,0.5"]
