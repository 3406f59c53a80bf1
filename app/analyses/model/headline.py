"""The key figures of a fit, and how they moved from the version before."""

from dataclasses import dataclass

from app.analyses.model.subject import ModelOnData
from app.errors import InvalidInput, counted
from app.glm.at_estimates import deviance_of_rates
from app.glm.comparison import have_same_deviance, have_same_likelihood, have_same_target, nested_test
from app.glm.likelihood import criteria
from app.result import Heading, Result, Style, heading, p_in_words, result_of, show


@dataclass(frozen=True)
class Headline:
    aic: float | None
    validation_rows: int
    """Those that the model can rate. Zero without a split."""
    validation_deviance: float | None
    gini: float | None
    """On validation rows if there are any, else on the fitted rows."""


def headline_of(subject: ModelOnData) -> Headline:
    return subject.remember("headline", lambda: _headline(subject))


def _headline(subject: ModelOnData) -> Headline:
    model = subject.model
    found = criteria(subject.observations, model.distribution, model.fit.deviance, model.fit.parameters)
    try:
        judged = subject.judged()
    except InvalidInput:
        return Headline(found.aic if found else None, 0, None, None)
    scored, is_validated = judged.scored, "validation" in subject.parts()
    return Headline(
        found.aic if found else None,
        judged.observations.rows if is_validated else 0,
        deviance_of_rates(model, judged.observations, scored.rate) if is_validated else None,
        scored.gini(),
    )


def key_figures(subject: ModelOnData, before: ModelOnData | None) -> Result:
    """Each figure has a `_change` from the version before, null unless the two can be compared."""
    model, now = subject.model, headline_of(subject)
    old, then = (before.model, headline_of(before)) if before else (model, now)
    same_deviance = before is not None and have_same_deviance(old, model)
    same_validation = (
        before is not None and have_same_target(old, model) and then.validation_rows == now.validation_rows
    )
    figures: dict[Heading, object] = {}

    def add(name: str, label: str, style: Style, value: float | None, previous: float | None, compares: bool) -> None:
        figures[heading(name, label, style, shown=value is not None)] = value
        change = value - previous if compares and value is not None and previous is not None else None
        figures[heading(f"{name}_change", f"Change in {label}", style, shown=False)] = change

    add("parameters", "Parameters", "count", model.fit.parameters, old.fit.parameters, before is not None)
    add("deviance", "Deviance", "amount", model.fit.deviance, old.fit.deviance, same_deviance)
    add("aic", "AIC", "amount", now.aic, then.aic, before is not None and have_same_likelihood(old, model))
    validation = (now.validation_deviance, then.validation_deviance)
    add("validation_deviance", "Validation deviance", "amount", *validation, same_validation and same_deviance)
    add("gini", "Validation Gini" if now.validation_rows else "Gini", "ratio", now.gini, then.gini, same_validation)
    test = nested_test(old, model, subject.observations) if before else None
    figures[heading("p_value", "p-value of the change", "p_value", shown=False)] = test and test.p_value
    if not test:
        return result_of("", figures)
    is_larger, is_significant = model.fit.parameters > old.fit.parameters, test.p_value < 0.05
    verdict = {
        (True, True): "A significant gain",
        (True, False): "No significant gain",
        (False, True): "A significant loss",
        (False, False): "No significant loss",
    }[is_larger, is_significant]
    fall = old.fit.deviance - model.fit.deviance
    moved = f": the deviance {'falls' if fall > 0 else 'rises'} by {show(abs(fall), 'amount')}" if same_deviance else ""
    size = f"{counted(test.df, 'parameter')} {'more' if is_larger else 'fewer'}"
    detail = f"{size}; {test.method} test, {p_in_words(test.p_value)}"
    return result_of(f"{verdict}{moved} ({detail}).", figures)
