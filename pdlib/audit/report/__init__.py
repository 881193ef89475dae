"""The sections of the report. Saved notebooks call these, so their names and arguments stay."""

from collections.abc import Sequence

import pandas as pd

from pdlib.audit.analysis.candidates import built_in
from pdlib.audit.analysis.covariates import MAX_COVARIATES_SPLIT
from pdlib.audit.analysis.findings import Findings
from pdlib.audit.report import figures, tables, text
from pdlib.audit.report.methods import methods
from pdlib.audit.report.page import Section, section
from pdlib.audit.table import Table

COLUMNS_SHOWN = 8  # this many covariates, and this many features


def show_answer(table: Table, findings: Findings) -> Section:
    return section("answer", text.answer(findings), text.omissions(table))


def show_input(table: Table) -> Section:
    roles = {"covariate": table.covariate_reasons, "left out": table.left_out}
    rows = [(name, role, why) for role, reasons in roles.items() for name, why in reasons.items()]
    reasons = pd.DataFrame(rows, columns=["column", "role", "why"])
    return section("input", table, len(set(table.groups)), table.X.isna().sum().sum(), reasons)


def show_scores(findings: Findings, key: str, metrics: Sequence[str] = ()) -> Section:
    """Every model's scores under one key of results.json, such as "per_subject"."""
    if findings.one_row_each and key != "per_subject":
        return section("note", "Each person has one row, so the decisions by person say it all.")
    return section("scores", tables.scores(findings, key, metrics), key)


def show_covariates(findings: Findings) -> Section:
    comparison = None
    if confounding := findings.confounding:
        comparison = {
            "model": built_in(confounding.model).phrase,
            "scores": tables.baselines(findings, confounding),
            "added": text.added_value(confounding),
            "alike": text.likeness(findings, confounding),
            "people": round(confounding.auc_among_alike.people),
        }
    columns = tables.column_auc(findings)
    shown = columns.groupby("role").head(COLUMNS_SHOWN)
    return section("covariates", tables.participants(findings), shown, len(columns), comparison)


def show_subgroups(findings: Findings) -> Section:
    if not (count := findings.table.covariates.shape[1]):
        return section("note", "Subgroups come from covariates, and this table has none.")
    table, svg = tables.subgroups(findings), figures.subgroups(findings)
    return section("subgroups", table, svg, min(count, MAX_COVARIATES_SPLIT), count)


def show_calibration(findings: Findings) -> Section:
    brier, reference, strict, _ = findings.calibration
    return section(
        "calibration",
        brier=text.fraction(brier),
        reference=reference,
        has_scores=findings.headline_has_scores,
        sensitivity=None if strict.isna().any() else text.percent(strict),
        frame=tables.calibration(findings),
        svg=figures.calibration(findings),
    )


def show_external(findings: Findings) -> Section:
    if not ((test := findings.test) and (external := findings.external)):
        return section("note", "Not tested. Give a table of other people with --test FILE.")
    brier, scores = text.fraction(external.calibration.brier), tables.external(findings, external)
    return section("external", test, external.people, brier, scores, text.omissions(test))


def show_errors(findings: Findings) -> Section:
    return section(
        "errors", figures.roc(findings), tables.confusion(findings), findings.unscored_models
    )


def show_permutation(findings: Findings) -> Section:
    if not (test := findings.permutation):
        return section("note", "The permutation test was not run.")
    headline = findings.scores[findings.headline]["per_subject"]["estimate"][text.HEADLINE]
    other_headline = headline if findings.shuffles_at_once else None
    svg = figures.permutation(findings)
    return section("permutation", test, other_headline, text.chance(findings), svg)


def show_method(findings: Findings) -> Section:
    return section("method", methods(findings))
