"""How the model does on fitted rows that it is made to forget."""

from dataclasses import asdict

from pydantic import Field

from app.analyses.analysis import Analysis
from app.analyses.model.subject import ModelOnData
from app.errors import counted, listed
from app.frozen import Frozen
from app.glm.cross_validation import cross_validate, mean_and_error, refitter
from app.glm.folds import deal_folds
from app.result import Notice, Result, heading, result_of, show, table_of_rows


class Options(Frozen):
    folds: int = Field(default=5, ge=2, le=20, title="Folds")


def cross_validation(subject: ModelOnData, options: Options) -> Result:
    """k-fold cross-validation of the fitted rows, each policy in one fold: deviance and Gini with standard errors."""
    model, observations, policy_id = subject.model, subject.observations, subject.roles.policy_id
    scores = cross_validate(observations, deal_folds(observations.data, options.folds, policy_id), refitter(model))
    deviance, deviance_error = mean_and_error([fold.deviance for fold in scores])
    gini, gini_error = mean_and_error([fold.gini for fold in scores])
    gain, gain_error = mean_and_error([fold.null_deviance - fold.deviance for fold in scores])
    fitted_gini = subject.judged("training").scored.gini()
    if not model.terms:
        verdict = "With no terms, this is the mark for other models to beat."
    elif gain > 2 * gain_error:
        verdict = "On held-out rows the model clearly beats one with no terms."
    elif gain > 0:
        verdict = "On held-out rows the model is not clearly better than one with no terms."
    else:
        verdict = "On held-out rows the model does no better than one with no terms: it is fitting noise."
    conclusion = (
        f"{verdict} Over {options.folds} folds its Gini is {show(gini, 'ratio')} (standard error "
        f"{show(gini_error, 'ratio')}), against {show(fitted_gini, 'ratio')} on the rows that it was fitted on."
    )
    figures = {
        heading("deviance", "Mean deviance"): deviance,
        heading("deviance_std_error", "Standard error of deviance"): deviance_error,
        heading("fitted_deviance", "Deviance when fitted"): model.fit.deviance / model.fit.exposure,
        heading("gini", "Mean Gini", "ratio"): gini,
        heading("gini_std_error", "Standard error of Gini", "ratio"): gini_error,
        heading("fitted_gini", "Gini when fitted", "ratio"): fitted_gini,
    }
    columns = [
        heading("fold", "Fold", "count"),
        heading("rows", "Rows held out", "count"),
        heading("exposure", subject.volume_name, "amount"),
        heading("unrated_rows", "Not rated", "count"),
        heading("deviance", "Deviance"),
        heading("null_deviance", "Deviance with no terms"),
        heading("gini", "Gini", "ratio"),
        heading("actual_over_expected", "Actual ÷ expected", "ratio"),
    ]
    together = f"Rows with the same {policy_id} share a fold." if policy_id else "With no policy id, rows go singly."
    note = (
        f"Deviances are per unit of {subject.volume_name}. {together} The terms were chosen on all these rows, so "
        "validation rows remain the fairer judge."
    )
    notices = []
    if unrated := sum(fold.unrated_rows for fold in scores):
        message = (
            f"The folds' models could not rate {counted(unrated, 'row')}, as when a level is in no other fold. "
            "Those are judged at the rate of a model with no terms."
        )
        notices.append(Notice(code="unrated_rows", message=message))
    if subject.fixed_terms:
        message = (
            f"The fixed relativities in {listed(subject.fixed_terms)} are the same in every fold. If they came from "
            "these rows, as zones do, the figures here are flattered: judge on validation rows."
        )
        notices.append(Notice(code="fixed_levels", message=message))
    rows = [{"fold": number, **asdict(fold)} for number, fold in enumerate(scores, 1)]
    return result_of(conclusion, figures, {"folds": table_of_rows("Folds", columns, rows, note)}, notices)


CROSS_VALIDATION = Analysis("cross-validation", "Cross-validation", Options, cross_validation, group="Stability")
