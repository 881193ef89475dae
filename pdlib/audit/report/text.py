"""The audit's answer in plain text, for the report and for the terminal.

A sentence claims a difference only where the interval of that difference excludes zero.
"""

import pandas as pd

from pdlib.audit.analysis.findings import Confounding, Findings, Scores
from pdlib.audit.table import Table
from pdlib.audit.table.people import by_class
from pdlib.tables.cells import listing

# With fewer people in a class, sensitivity or specificity is uncertain by about 20 points.
FEW_PEOPLE = 25
HEADLINE = "balanced_accuracy"


def percent(row: pd.Series, unit: str = "%") -> str:
    return f"{100 * row.estimate:z.1f}{unit} ({100 * row.low:z.1f} to {100 * row.high:z.1f})"


def fraction(row: pd.Series) -> str:
    return f"{row.estimate:z.2f} ({row.low:z.2f} to {row.high:z.2f})"


def answer(findings: Findings) -> list[str]:
    """Return the summary's paragraphs. The first can be quoted alone without misleading."""
    lead, confounding = findings.models[findings.headline], findings.confounding
    scores = _three_scores(findings.scores[findings.headline])
    paragraphs = [
        [
            *suspects(findings.table),
            f"For people it has not seen, {lead.phrase} has {scores}.",
            *_people_lost(findings.table),
            *asserted_people(findings),
            _strongest_features(findings),
            *([_covariates(findings, confounding)] if confounding else []),
        ],
        [chance(findings), *([likeness(findings, confounding)] if confounding else [])],
        _elsewhere(findings),
        _leak(findings),
        [_caution(findings)],
    ]
    return [" ".join(sentences) for sentences in paragraphs if sentences]


def omissions(table: Table) -> list[str]:
    """What was left out of a table, in brief."""
    counts = {
        "Exact repeats of a row dropped": table.n_repeats,
        "Rows without a label dropped": table.n_unlabelled,
        "Columns left out": len(table.left_out),
    }
    return [f"{what}: {count}." for what, count in counts.items() if count] + table.notes


def suspects(table: Table) -> list[str]:
    if not table.suspects:
        return []
    names = listing(table.suspects, 5)
    return [f"{names} alone separates the classes, or nearly: the scores may show only that."]


def asserted_people(findings: Findings) -> list[str]:
    if findings.table.overruled:
        return [
            "That these are separate people was only asserted, and the checks on it were overruled."
        ]
    if findings.one_row_each:
        return ["That each recording is from a separate person was only asserted."]
    return []


def chance(findings: Findings) -> str:
    above = findings.scores[findings.headline]["per_subject"].loc[HEADLINE, "low"] > 0.5
    guessing = "Guessing scores 50%" + ("." if above else ", which the score is not shown to beat.")
    if not (test := findings.permutation):
        return guessing
    p, floor = f"p = {test.p_value:.3g}", f"p cannot fall below {test.smallest_p:.3g}"
    if test.verdict == "better" and not above:
        return (
            f"Shuffled labels seldom score as well ({p}), but the interval reaches the 50% of "
            "guessing, so the evidence is weak."
        )
    outcomes = {
        "better": f"The true labels do better than shuffled ones ({p}).",
        "not better": f"The true labels cannot be told from shuffled ones ({p}).",
        "too few shuffles": f"With {len(test.null)} shuffles {floor}: they are too few to reach "
        "0.05. Raise --permutations.",
        "too few people": f"With {sum(findings.people.values())} people {floor}: they are too "
        "few for a permutation test to reach 0.05.",
    }
    return f"{guessing} {outcomes[test.verdict]}"


def added_value(confounding: Confounding) -> str:
    added = confounding.added.loc[HEADLINE]
    if added.low > 0:
        verdict = "so the measurements add something"
    elif added.high < 0:
        verdict = "so they only get in this model's way"
    else:
        verdict = f"so no gain is shown, and one above {100 * added.high:.1f} points is ruled out"
    return (
        "Adding the measurements to the covariates changes balanced accuracy by "
        f"{percent(added, ' points')}, {verdict}."
    )


def likeness(findings: Findings, confounding: Confounding) -> str:
    if not findings.headline_has_scores:
        return "The model gives only labels, so it has no AUC among people of like covariates."
    alike = confounding.auc_among_alike
    if not alike.people:
        return (
            "Too few people of the two classes have like covariates to tell the measurements from "
            "them."
        )
    verdict = "above" if alike.low > 0.5 else "which is not shown to be above"
    return (
        f"Among people of like covariates the measurements' AUC is {fraction(alike)}, "
        f"{verdict} the 0.5 of chance."
    )


def _people_lost(table: Table) -> list[str]:
    if not len(table.lost):
        return []
    return [f"That leaves out {by_class(table.lost)} people, of whom nothing could be measured."]


def _strongest_features(findings: Findings) -> str:
    columns = findings.column_auc.query("role == 'feature'")["column"]
    return f"The features that tell most on their own: {listing(columns[:3])}."


def _three_scores(scores: Scores) -> str:
    balanced, sensitivity, specificity = (
        percent(scores["per_subject"].loc[name])
        for name in (HEADLINE, "sensitivity", "specificity")
    )
    return (
        f"a balanced accuracy of {balanced}, with sensitivity {sensitivity} and specificity "
        f"{specificity}"
    )


def _most_telling_first(findings: Findings) -> list[str]:
    columns = findings.column_auc.query("role == 'covariate'")["column"]

    def rank(name: str) -> int:
        # A covariate of text has a column for each category, named "covariate = category".
        own = (n for n, column in enumerate(columns) if f"{column} = ".startswith(f"{name} = "))
        return next(own, len(columns))

    return sorted(findings.table.covariates, key=rank)


def _covariates(findings: Findings, confounding: Confounding) -> str:
    alone = findings.baselines["covariates"]["per_subject"].loc[HEADLINE]
    lead = confounding.lead.loc[HEADLINE]
    subject = f"The covariates alone ({listing(_most_telling_first(findings), 3)})"
    if lead.low > 0:
        return f"{subject} do worse, at {percent(alone)}."
    warning = ", so the score may reflect them and not the disease" if alone.low > 0.5 else ""
    if lead.high < 0:
        return f"{subject} do better than the measurements, at {percent(alone)}{warning}."
    if alone.low <= 0.5:
        return f"{subject} score {percent(alone)}, which is not shown to beat guessing."
    return (
        f"{subject} score {percent(alone)}. The measurements are not shown to do better{warning}."
    )


def _elsewhere(findings: Findings) -> list[str]:
    if not (findings.test and (external := findings.external)):
        return []
    scores = external.models[findings.headline]
    start = f"On the test table, {findings.test.source_name} ({external.n_subjects} people), it"
    if 0 in external.people.values():
        metric = "sensitivity" if external.people["positive"] else "specificity"
        return [
            f"{start} has a {metric} of {percent(scores['per_subject'].loc[metric])}. That table "
            "has one class only, so a model that always gave that answer would score 100%."
        ]
    sentences = [f"{start} has {_three_scores(scores)}."]
    if alone := external.baselines.get("covariates"):
        score = percent(alone["per_subject"].loc[HEADLINE])
        sentences.append(f"There the covariates alone score {score}.")
    return sentences


def _leak(findings: Findings) -> list[str]:
    if findings.one_row_each:
        return []
    scores = {key: each.loc[HEADLINE] for key, each in findings.scores[findings.headline].items()}
    return [
        "A split over recordings, with the same people in training and test, gives a balanced "
        f"accuracy of {scores['record_wise'].estimate:.1%}. Do not report that as the score for "
        "new people. Scored likewise on single recordings, the split by person gives "
        f"{scores['subject_wise'].estimate:.1%}: a gap of {percent(scores['gap'], ' points')}."
    ]


def _caution(findings: Findings) -> str:
    positive, negative = findings.people.values()
    rough = f" With {positive} positive and {negative} negative people, all figures are rough."
    return "Brackets give 95% intervals." + rough * (min(positive, negative) < FEW_PEOPLE)
