"""A file as people save it gives the table of the clean file, or a message with the cause."""

import hashlib
import re
import tracemalloc
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

from pdlib.audit import InputError
from pdlib.audit.table import read_table
from pdlib.tables import sheet, text
from pdlib.tables.header import locate
from pdlib.tables.reading import read_sheets


def assert_same(found, clean, names=True):
    expected = clean.X if names else clean.X.set_axis(found.X.columns, axis=1)
    pd.testing.assert_frame_equal(found.X, expected, check_exact=True)
    np.testing.assert_array_equal(found.covariates, clean.covariates)
    np.testing.assert_array_equal(found.y, clean.y)
    np.testing.assert_array_equal(found.groups, clean.groups)


def csv(table, **options):
    return table.to_csv(**{"index": False, "lineterminator": "\n"} | options)


def untidy(table):
    name = [f" {n.lower()} " if row % 2 else n for row, n in enumerate(table["name"])]
    status = [
        [" No", "YES "][s] if row % 2 else ["no", "yes"][s] for row, s in table.status.items()
    ]
    return table.assign(name=name, status=status).rename(
        columns={"status": " Status", "name": "NAME"}
    )


def written_once(table, *names):
    return table.astype(object).assign(**{n: table[n].mask(table.name.duplicated()) for n in names})


def as_r_writes(table, sep):
    return csv(table, sep=sep, index=True, index_label=False, quoting=2, na_rep="NA")


def as_arff(table):
    names = "".join(f"@ATTRIBUTE '{name}' string\n" for name in table)
    rows = csv(table, header=False, na_rep="?", quotechar="'", quoting=2)
    return f"% A comment\n@RELATION voices\n{names}\n@DATA\n% Another, too\n{rows}"


def with_summary(table, *statistics):
    rows = [
        table.groupby("status", as_index=False).agg(statistic, numeric_only=True).assign(name=name)
        for statistic, name in statistics
    ]
    return pd.concat([table, *rows])


SAVED = {
    "tabs": lambda t: csv(t, sep="\t").encode(),
    "semicolons and decimal commas": lambda t: csv(t, sep=";", decimal=",").encode(),
    "quoted decimal commas": lambda t: csv(t, decimal=",").encode(),
    "all quoted": lambda t: csv(t, quoting=1).encode(),
    "byte-order mark": lambda t: csv(t).encode("utf-8-sig"),
    "UTF-16": lambda t: csv(t, sep="\t", lineterminator="\r\n").encode("utf-16"),
    "UTF-16 without a mark": lambda t: csv(t).encode("utf-16-be"),
    "Windows-1252": lambda t: csv(t).encode("cp1252"),
    "true minus signs": lambda t: csv(t).replace(",-", ",−").encode(),
    "CR": lambda t: csv(t, lineterminator="\r").encode(),
    "CR CR LF": lambda t: csv(t, lineterminator="\r\r\n").encode(),
    "title": lambda t: f"Voices; study 2, final\nstatus\n\n{csv(t)}".encode(),
    "separator hint": lambda t: f"sep=;\n{csv(t, sep=';')}".encode(),
    "empty rows": lambda t: csv(t).replace("\nS05", "\n\n,,,,,,\nS05").encode(),
    "empty columns": lambda t: re.sub("(?m)^(.+)$", r",\1,,", csv(t)).encode(),
    "question mark": lambda t: csv(t, na_rep="?").encode(),
    "NA": lambda t: csv(t, na_rep="NA").encode(),
    "case and spaces": lambda t: csv(untidy(t)).replace(",", ", ").encode(),
    "true and false": lambda t: csv(t.astype({"status": bool})).encode(),
    "labels as floats": lambda t: csv(t.astype({"status": float})).encode(),
    "saved index": lambda t: csv(t.sample(frac=1, random_state=0), index=True).encode(),
    "row counter": lambda t: csv(t.assign(line=range(1, 37))).encode(),
    "take counter": lambda t: csv(t.assign(take=[1, 2, 3] * 12)).encode(),
    "rows doubled": lambda t: csv(pd.concat([t, t])).encode(),
    "rows doubled, then counted": lambda t: csv(pd.concat([t, t]).assign(n=range(72))).encode(),
    "R, with tabs": lambda t: as_r_writes(t, "\t").encode(),
    "R, with spaces": lambda t: as_r_writes(t, " ").encode(),
    "ARFF": lambda t: as_arff(t).encode(),
    "Praat's undefined": lambda t: csv(t, na_rep="--undefined--").encode(),
    "footnote": lambda t: f"{csv(t)}\nLittle et al., 2008\nin Hz\n".encode(),
    "footnote without a gap": lambda t: f"{csv(t)}Note: 1, if ill, else 0, as usual\n".encode(),
    "subheading": lambda t: csv(t).replace("\nS07", "\nSecond day\nS07", 1).encode(),
    "label written once": lambda t: csv(written_once(t, "status")).encode(),
    "all written once": lambda t: csv(written_once(t, "name", "status", "sex")).encode(),
    "summary rows": lambda t: csv(with_summary(t, ("mean", "Mean"), ("std", "SD"))).encode(),
    "percent signs": lambda t: csv(t.assign(jitter=t.jitter.map("{:.2%}".format))).encode(),
    "file names": lambda t: csv(t.assign(file=[f"{n}_0.1.wav" for n in range(36)])).encode(),
    "two files joined": lambda t: (csv(t[:9]) + csv(t[9:])).encode(),
}


@pytest.mark.parametrize("kind", SAVED)
def test_text_files(kind, voices, tmp_path):
    (tmp_path / "t.csv").write_bytes(SAVED[kind](voices))
    clean = read_table(voices, "status", "name")
    assert list(clean.X) == ["jitter", "shimmer", "größe", "pitch"]
    assert (len(clean.y), clean.y.sum(), clean.X["pitch"].isna().sum()) == (36, 18, 1)
    assert_same(read_table(tmp_path / "t.csv", "status", "name"), clean)


def test_a_workbook_with_a_title_and_other_sheets(voices, tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        pd.DataFrame({"notes": ["none"]}).to_excel(book, sheet_name="notes")
        voices.to_excel(book, sheet_name="data", index=False, startrow=2, startcol=1)
        book.sheets["data"]["A1"] = "Voices"
    assert_same(*(read_table(s, "status", "name") for s in (tmp_path / "t.xlsx", voices)))


def test_a_hidden_sheet_is_the_table_only_if_no_other_could_be(voices, tmp_path):
    for shown in (voices, voices[["name"]]):
        with pd.ExcelWriter(tmp_path / "book.xlsx", engine="openpyxl") as book:
            voices[:30].to_excel(book, sheet_name="old", index=False)
            shown.to_excel(book, sheet_name="new", index=False)
            book.book["old"].sheet_state = "hidden"
        found = read_table(tmp_path / "book.xlsx", "status", "name")
        assert found.sheet_name == ("new" if "status" in shown else "old")


def test_bands_of_age_are_categories(voices):
    table = voices.assign(age_band=np.repeat(["<=50", "51-60", ">60"], 12))
    assert set(read_table(table, "status", "name").covariates["age_band"]) == {
        "<=50",
        "51-60",
        ">60",
    }


def test_merged_cells_hold_their_value_in_every_row(voices, tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx", engine="openpyxl") as book:
        voices.to_excel(book, index=False, startrow=1, startcol=1)
        page = book.sheets["Sheet1"]
        page["B1"], page["C1"], page["H1"] = "name", "Measures", "status"
        merged = [f"{column}{row}:{column}{row + 2}" for column in "BGH" for row in range(3, 39, 3)]
        for cells in ["B1:B2", "C1:F1", "H1:H2", *merged]:
            page.merge_cells(cells)
    found = read_table(tmp_path / "t.xlsx", "status", "name")
    assert_same(found, read_table(voices, "status", "name"))
    assert sorted(found.lines) == list(range(3, 39))


@pytest.mark.parametrize("stored", [b"", b"0"])
def test_formulas_without_values_stop_only_on_the_tables_sheet(stored, voices, tmp_path):
    def saved(page, value):
        voices.to_excel(tmp_path / "t.xlsx", index=False)
        book = openpyxl.load_workbook(tmp_path / "t.xlsx")
        book.create_sheet("sums")
        book[page]["C5"] = "=1/2"
        book.save(tmp_path / "t.xlsx")
        with zipfile.ZipFile(tmp_path / "t.xlsx") as old, zipfile.ZipFile(copy, "w") as new:
            for name in old.namelist():
                xml = re.sub(rb"</f><v ?/>|</f><v></v>", b"</f><v>%b</v>" % value, old.read(name))
                new.writestr(name, xml)
        return copy

    copy = tmp_path / "copy.xlsx"
    with pytest.raises(InputError, match="formulas have no values.*C5.*save it"):
        read_table(saved("Sheet1", stored), "status", "name")
    assert len(read_table(saved("sums", stored), "status", "name").y) == 36
    assert 0.5 in read_table(saved("Sheet1", b"0.5"), "status", "name").X["shimmer"].to_numpy()


def test_a_workbooks_error_is_no_blank(voices, tmp_path):
    voices.to_excel(tmp_path / "t.xlsx", index=False, na_rep="#DIV/0!")
    with pytest.raises(InputError, match="'pitch', line 6: '#DIV/0!'"):
        read_table(tmp_path / "t.xlsx", "status", "name")


def test_another_sheet_may_be_over_the_limit(voices, tmp_path, monkeypatch):
    monkeypatch.setattr(sheet, "MAX_ROWS", 40)
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        pd.DataFrame({"raw": range(300)}).to_excel(book, sheet_name="raw")
        voices.to_excel(book, sheet_name="data", index=False)
    assert len(read_table(tmp_path / "t.xlsx", "status", "name").y) == 36


def test_text_under_the_name_of_a_workbook(voices, tmp_path):
    (tmp_path / "t.xls").write_text(csv(voices, sep="\t"), encoding="utf-8")
    found = read_table(tmp_path / "t.xls", "status", "name")
    assert_same(found, read_table(voices, "status", "name"))
    checksum = hashlib.sha256((tmp_path / "t.xls").read_bytes()).hexdigest()
    assert (found.source_name, found.checksum) == ("t.xls", checksum)
    np.testing.assert_array_equal(found.X["jitter"], voices["jitter"][found.lines - 2])


def test_another_encoding_is_named_as_the_cause(voices, tmp_path):
    (tmp_path / "t.csv").write_text(csv(voices).replace("status", "tanı"), encoding="cp1254")
    with pytest.raises(InputError, match="encoding is not UTF-8"):
        read_table(tmp_path / "t.csv", "tanı", "name")


@pytest.mark.parametrize("marks", [",.", ".,", " ,"])
def test_grouped_thousands(marks, voices, tmp_path):
    voices["pitch"] = (1000 + voices["pitch"].fillna(0)).round(3)
    grouped = [f"{value:,}".translate(str.maketrans(",.", marks)) for value in voices["pitch"]]
    content = csv(voices.assign(pitch=grouped), sep=";", decimal=marks[1])
    (tmp_path / "t.csv").write_text(content, encoding="utf-8")
    assert_same(*(read_table(s, "status", "name") for s in (tmp_path / "t.csv", voices)))


@pytest.mark.parametrize("marks", [",.", ".,"])
def test_whole_thousands_where_the_decimal_mark_is_known(marks, voices, tmp_path):
    voices["pitch"] = (7 * voices["pitch"].fillna(150)).round()
    grouped = [f"{value:,.0f}".replace(",", marks[0]) for value in voices["pitch"]]
    content = csv(voices.assign(pitch=grouped), sep=";", decimal=marks[1])
    (tmp_path / "t.csv").write_text(content, encoding="utf-8")
    assert_same(*(read_table(s, "status", "name") for s in (tmp_path / "t.csv", voices)))


def test_sheets_and_labels_are_named_as_the_user_wrote_them(voices, tmp_path):
    voices["status"] = voices["status"].map({0: "HC", 1: "PwPD"})
    voices.to_excel(tmp_path / "t.xlsx", sheet_name="Visit 1", index=False)
    found = read_table(tmp_path / "t.xlsx", "status", "name", positive=["pwpd"])
    assert (found.sheet_name, found.positive) == ("Visit 1", ["PwPD"])
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        voices.drop(columns="name").to_excel(book, sheet_name="Voices", index=False)
        voices.drop(columns="status").to_excel(book, sheet_name="People", index=False)
    with pytest.raises(InputError, match="'Voices' holds 'status'.*'People' holds 'name'"):
        read_table(tmp_path / "t.xlsx", "status", "name")


@pytest.mark.parametrize("code", ["-999", "9999", "-999.0"])
def test_a_missing_code_stops_until_it_is_declared(code, voices, tmp_path):
    (tmp_path / "t.csv").write_text(csv(voices, na_rep=code), encoding="utf-8")
    declared = code.removesuffix(".0")
    with pytest.raises(InputError, match=f"'pitch', line 6: {declared} .*--missing={declared}"):
        read_table(tmp_path / "t.csv", "status", "name")
    found = read_table(tmp_path / "t.csv", "status", "name", missing=[declared])
    assert_same(found, read_table(voices, "status", "name"))


def test_a_missing_code_may_also_be_a_label_or_a_true_value(voices):
    found = read_table(voices.fillna(0), "status", "name", missing=["0"])
    assert_same(found, read_table(voices, "status", "name"))
    assert 99 in read_table(voices.fillna(99), "status", "name").X["pitch"].to_numpy()


def test_a_column_that_starts_late_or_ends_early_keeps_its_rows(tmp_path):
    values = np.random.default_rng(0).normal(size=(700, 3)).round(4)
    table = pd.DataFrame({"status": [0, 1] * 350} | dict(zip("abc", values.T, strict=True)))
    table.loc[:250, "b"] = table.loc[:250, "c"] = table.loc[390:620, "c"] = np.nan
    found = read_table(table, "status", one_row_per_subject=True)
    np.testing.assert_array_equal(found.X, table.iloc[found.lines - 2, 1:])


def test_the_cells_take_little_more_memory_than_the_file(tmp_path):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(4000, 30)).round(6))
    table.assign(status=1).to_csv(tmp_path / "t.csv", index=False)
    sheets = read_sheets(tmp_path / "t.csv")
    tracemalloc.start()
    grid = locate(sheets, "status", None, no_header=False)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    # A string for each cell takes seven times the file.
    assert len(grid.lines) == 4000 and peak < 4 * (tmp_path / "t.csv").stat().st_size


def test_columns_by_number(voices, tmp_path):
    (tmp_path / "t.csv").write_text(csv(voices, header=False), encoding="utf-8")
    found = read_table(tmp_path / "t.csv", "7", "1", no_header=True)
    assert list(found.X) == ["2", "3", "4", "5"]
    assert_same(found, read_table(voices, "status", "name"), names=False)


@pytest.mark.parametrize(
    "value", ["11.999.200", "1,5", "12 Hz", "<0.1", "#DIV/0!", "inf", "1e99", "1-2", "1;2"]
)
def test_a_damaged_number_is_named(value, voices, tmp_path):
    voices = voices.fillna(150).astype({"pitch": object})
    voices.loc[7, "pitch"] = value
    (tmp_path / "t.csv").write_text(f"A title\n\n{csv(voices)}", encoding="utf-8")
    with pytest.raises(InputError, match=re.escape(f"'pitch', line 11: '{value}'")):
        read_table(tmp_path / "t.csv", "status", "name")


@pytest.mark.parametrize("value", ["1.200.000", "about 1.5", "1.5 decibels", "âˆ’1.5", "1.Mai.20"])
def test_a_wholly_damaged_column_is_not_taken_for_categories(value, voices):
    with pytest.raises(InputError, match=f"'pitch', line 2: '{value}'"):
        read_table(voices.assign(pitch=[value, value.replace("1", "2")] * 18), "status", "name")


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_an_accent_far_down_a_file_changes_nothing(encoding, voices, tmp_path):
    voices = voices.rename(columns={"größe": "size"}).assign(sex=["f", "m"] * 17 + ["é", "è"])
    content = csv(voices).replace("\nS12", "\n" * 300_000 + "S12", 1)
    (tmp_path / "t.csv").write_text(content, encoding=encoding)
    found = read_table(tmp_path / "t.csv", "status", "name")
    assert set(found.covariates["sex"]) == {"f", "m", "é", "è"}


@pytest.mark.parametrize("digits", [0, 4])
def test_the_order_of_rows_does_not_change_the_folds(digits, voices):
    shuffled = (voices := voices.round(digits)).sample(frac=1, random_state=0)
    assert_same(read_table(shuffled, "status", "name"), read_table(voices, "status", "name"))


def test_nor_does_the_order_of_columns(voices):
    found, clean = (read_table(t, "status", "name") for t in (voices.iloc[:, ::-1], voices))
    np.testing.assert_array_equal(found.groups, clean.groups)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", b"", "empty"),
        ("t.csv", bytes(range(256)) * 9, "not a text table"),
        ("t.xlsx", b"a,b\n1,2\n", "not a readable xlsx"),
        ("t.csv", b"name,status,x\n", "no rows"),
        ("t.csv", b"name,status,x\na,1,2\nb,0,2,5\nc,1,3\n", "Line 3 has 4 cells"),
        ("t.csv", b"name,status,x\na,1,2\nb,0,2\nc,1", "Line 4 has 2 cells"),
    ],
)
def test_a_broken_file_is_named(name, content, message, tmp_path):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_table(tmp_path / name, "status", "name")


@pytest.mark.parametrize(
    ("n_rows", "n_columns", "limit"),
    [(500_000, 3, "20,000 rows"), (3, 500_000, "10,000 columns"), (8_000, 8_000, "000 cells")],
)
def test_an_oversized_table_is_refused_before_decoding(
    n_rows, n_columns, limit, tmp_path, monkeypatch
):
    monkeypatch.delattr(text, "chardet")
    (tmp_path / "t.csv").write_text((",".join("1" * n_columns) + "\n") * n_rows)
    with pytest.raises(InputError, match=limit):
        read_table(tmp_path / "t.csv", "status", "name")


def test_an_oversized_file_is_refused_unread(tmp_path):
    with open(tmp_path / "t.csv", "wb") as sparse:
        sparse.truncate(sheet.MAX_BYTES + 1)
    with pytest.raises(InputError, match="1,000 MB"):
        read_table(tmp_path / "t.csv", "status", "name")


@pytest.mark.sources
class TestPublicCopies:
    @pytest.fixture
    def read(self, sources):
        return lambda name, pattern=r"S\d+": read_table(sources / name, "status", "name", pattern)

    @pytest.mark.parametrize(
        "name",
        [
            "excel_bom.csv",
            "crcrlf.data",
            "title_row.data",
            "workbook2.xlsx",
            "renamed_duplicate_headers.data",
            "numeric_name.csv",
        ],
    )
    def test_oxford_as_resaved(self, name, read):
        found = read(f"inputs/oxford_{name}", None if "numeric" in name else r"S\d+")
        assert (found.X.shape, len(set(found.groups))) == ((195, 22), 32)
        assert_same(found, read("data/parkinsons.data"), names=False)

    def test_oxford_as_damaged(self, read):
        with pytest.raises(InputError, match="no column 'name'.*MDVP:Fo"):
            read("inputs/oxford_no_name.csv")
        with pytest.raises(InputError, match=r"'MDVP:Fo\(Hz\)', line 2: '11.999.200'"):
            read("inputs/oxford_semicolon_thousands_dots.csv")

    def test_the_small_table_however_saved(self, sources):
        folder = sources / "inputs/small"
        stops = {"formulas": "formulas have no values", "minus": "--missing", "turkish": "encoding"}
        stops["split"] = "'Response' holds 'status'"
        clean = read_table(folder / "clean.csv", "status", "subject")
        assert (clean.X.shape, len(set(clean.groups))) == ((48, 5), 16)
        for path in folder.iterdir():
            kind = path.name.split("_")[0]
            if kind in stops:
                with pytest.raises(InputError, match=stops[kind]):
                    read_table(path, "status", "subject")
            elif kind == "praat":
                assert read_table(path, "status", "subject").X.isna().sum().sum() == 1
            else:
                found = read_table(path, "status", "subject")
                pd.testing.assert_frame_equal(found.X, clean.X, obj=path.name)
                np.testing.assert_array_equal(found.groups, clean.groups)

    @pytest.mark.parametrize(
        ("name", "covariates"),
        [("stage_one_exception", ["HY"]), ("date_follows_class", ["date"]), ("S01_and_S1", [])],
    )
    def test_oxford_with_a_trap(self, name, covariates, read, sources):
        found = read_table(sources / f"inputs/oxford_{name}.csv", "status", "subject", r"S\d+")
        clean = read("data/parkinsons.data")
        pd.testing.assert_frame_equal(found.X, clean.X)
        np.testing.assert_array_equal(found.groups, clean.groups)
        assert list(found.covariates) == covariates

    def test_iyer(self, sources):
        options = {"label": "Label", "one_row_per_subject": True, "positive": ["PwPD"]}
        found = read_table(sources / "inputs/iyer_with_age.csv", **options)
        assert (found.X.shape, list(found.covariates)) == ((81, 21), ["Age", "Sex"])
        with pytest.raises(InputError, match="rounded copies of another person's: 20"):
            read_table(sources / "inputs/iyer_rounded_copies.csv", **options)

    def test_naranjo_doubled(self, sources):
        found = read_table(sources / "inputs/naranjo_rows_doubled.csv", "Status", "ID")
        assert (len(set(found.groups)), found.n_repeats, list(found.left_out)) == (
            80,
            240,
            ["Recording"],
        )

    def test_istanbul_with_its_row_of_families(self, sources):
        found = read_table(sources / "data/pd_speech_features.csv", "class", "id")
        assert (found.X.shape, len(set(found.groups)), found.n_repeats) == ((755, 752), 252, 1)
