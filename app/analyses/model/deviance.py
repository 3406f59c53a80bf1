"""What each term adds: in the model's order, and when dropped alone."""

import numpy as np

from app.analyses.analysis import Analysis, NoOptions
from app.analyses.model.subject import ModelOnData
from app.charts.chart import ACCENT, FITTED, MUTED, Chart, axis, bars, chart, level_axis, positions
from app.errors import listed
from app.glm.fitted import FittedModel
from app.glm.likelihood import criteria
from app.glm.nested import Submodel, deviance_test, refit_with
from app.progress import tracked
from app.result import Heading, Result, Row, heading, result_of, show, table_of_rows

SIGNIFICANCE = 0.05
_SIGNIFICANT, _WEAK, _FIXED = "Significant at 5%", "Not significant", "Fixed, so not tested"


def deviance(subject: ModelOnData, _: NoOptions) -> Result:
    """Sequential and drop-one deviance tables, with the log-likelihood, AIC and BIC."""
    model, observations = subject.model, subject.observations
    every = tuple(range(len(model.terms)))
    built_on = {name for term in model.spec.terms for name in term.builds_on}
    pairs = {
        "sequential": [(index, every[:index], every[: index + 1]) for index in every],
        "drop_one": [
            (index, every[:index] + every[index + 1 :], every)
            for index in every
            if model.terms[index].name not in built_on
        ],
    }
    needed = list(dict.fromkeys(kept for each in pairs.values() for _, *both in each for kept in both))
    fits = {kept: refit_with(model, observations, kept) for kept in tracked(needed, "Refitting without each term")}

    def row(index: int, smaller: Submodel, larger: Submodel, shown: Submodel) -> dict[str, object]:
        df, change = larger.parameters - smaller.parameters, smaller.deviance - larger.deviance
        found = criteria(observations, model.distribution, shown.deviance, shown.parameters)
        return {
            "term": model.terms[index].name,
            "df": df,
            "deviance_change": change,
            "deviance": shown.deviance,
            "aic": found and found.aic,
            "p_value": deviance_test(change, df, model),
        }

    test = "Chi-square tests." if model.distribution.family.fixed_dispersion else "F tests on Pearson's dispersion."
    columns = [
        heading("term", "Term", "text"),
        heading("df", "Parameters", "count"),
        heading("deviance_change", "Change in deviance", "money"),
        heading("deviance", "Deviance after", "money"),
        heading("aic", "AIC after", "money", shown=model.distribution.family.has_likelihood),
        heading("p_value", "p-value", "p_value"),
    ]
    drop_one = table_of_rows(
        "Dropping one term",
        columns,
        (row(index, fits[without], fits[full], fits[without]) for index, without, full in pairs["drop_one"]),
        f"What the model loses without each term, all the others refitted. {test}"
        + " Terms in an interaction cannot be dropped alone." * bool(built_on),
    )
    sequential = table_of_rows(
        "Adding terms in order",
        columns,
        (row(index, fits[before], fits[after], fits[after]) for index, before, after in pairs["sequential"]),
        f"What each term adds to those above it. {test}",
    )
    found = criteria(observations, model.distribution, model.fit.deviance, model.fit.parameters)
    figures = {
        heading("null_deviance", "Null deviance", "money"): model.fit.null_deviance,
        heading("deviance", "Residual deviance", "money"): model.fit.deviance,
        heading("df_residual", "Residual df", "count"): model.fit.df_residual,
        heading("log_likelihood", "Log-likelihood", "money"): found and found.log_likelihood,
        heading("aic", "AIC", "money"): found and found.aic,
        heading("bic", "BIC", "money"): found and found.bic,
    }
    figures |= _least_squares(model) if model.distribution.is_least_squares else {}
    return result_of(_conclusion(subject, drop_one.rows), figures, {"drop_one": drop_one, "sequential": sequential})


def _least_squares(model: FittedModel) -> dict[Heading, float | None]:
    fit, df = model.fit, model.fit.parameters - 1
    unexplained, gain = fit.deviance / (fit.null_deviance or np.nan), fit.null_deviance - fit.deviance
    return {
        heading("r_squared", "R²", "ratio"): 1 - unexplained,
        heading("adjusted_r_squared", "Adjusted R²", "ratio"): 1 - unexplained * (fit.rows - 1) / fit.df_residual,
        heading("f_statistic", "F", "money"): gain / df / fit.dispersion if df and fit.dispersion else None,
        heading("f_p_value", "p-value of F", "p_value"): deviance_test(gain, df, model),
    }


def _verdict(row: Row) -> str:
    if isinstance(row["p_value"], float):
        return _SIGNIFICANT if row["p_value"] < SIGNIFICANCE else _WEAK
    # With no parameters, a term either repeats the others and changes nothing, or has fixed relativities.
    is_fixed = not row["df"] and abs(float(row["deviance_change"] or 0)) > 1e-6 * float(row["deviance"] or 1)
    return _FIXED if is_fixed else _WEAK


def _conclusion(subject: ModelOnData, rows: list[Row]) -> str:
    fit = subject.model.fit
    if not subject.model.terms:
        return "The model has no terms, so there is nothing to test."
    explained = (
        f"Together the terms explain {show(1 - fit.deviance / (fit.null_deviance or 1), 'percent')} of the deviance."
    )
    weak, fixed = ([row["term"] for row in rows if _verdict(row) == verdict] for verdict in (_WEAK, _FIXED))
    if fixed:
        explained = f"There is no test of the fixed relativities in {listed(fixed)}. {explained}"
    if len(fixed) == len(rows):
        return explained
    if not weak:
        return f"Every {'estimated ' * bool(fixed)}term is significant at 5%, given the others. {explained}"
    return f"Given the others, {listed(weak, 8)} {'is' if len(weak) == 1 else 'are'} not significant at 5%. {explained}"


def draw(result: Result) -> list[Chart]:
    rows = sorted(result.tables["drop_one"].rows, key=lambda row: row["deviance_change"] or 0)
    traces = []
    for name, colour in ((_SIGNIFICANT, ACCENT), (_WEAK, MUTED), (_FIXED, FITTED)):
        chosen = [row for row in rows if _verdict(row) == name]
        changes, terms = [row["deviance_change"] for row in chosen], positions(row["term"] for row in chosen)
        traces.append(bars(name, changes, terms, colour, orientation="h", xhoverformat=",.1f"))
    terms_axis = level_axis("", [str(row["term"]) for row in rows])
    more = {"hovermode": "y", "height": 130 + 24 * len(rows), "barmode": "overlay"}
    return (
        [chart("Deviance lost without each term", traces, axis("Change in deviance"), terms_axis, is_wide=True, **more)]
        if rows
        else []
    )


DEVIANCE = Analysis("deviance", "Deviance", NoOptions, deviance, draw)
