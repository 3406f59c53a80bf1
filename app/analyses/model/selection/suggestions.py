"""What to add next: columns that the model lacks, and interactions of the terms that it has."""

from collections.abc import Iterable
from urllib.parse import urlencode

from app.analyses.analysis import Analysis, NoOptions
from app.analyses.model.subject import ModelOnData
from app.analyses.model.zones.analysis import ZONES
from app.analyses.model.zones.study import largest_factor
from app.errors import counted, listed
from app.glm.screening import Screen
from app.glm.suggestions import MOST_SCREENED_PARAMETERS, Suggestion, suggest_columns, suggest_interactions
from app.result import Action, Notice, Result, heading, p_in_words, result_of, show, table_of_rows

_NOTABLE_SPREAD = 1.25
_COLUMNS = [
    heading("term", "Term", "text"),
    heading("treatment", "As", "text"),
    heading("df", "Parameters", "count"),
    heading("deviance_change", "Fall in deviance", "amount"),
    heading("net_gain", "Net gain", "amount"),
    heading("p_value", "p-value", "p_value"),
    heading("exact", "Exact", "text"),
    heading("recommended", "Recommended", "text", shown=False),
    heading("verdict", "Verdict", "text"),
]
_NOTE = (
    "Net gain is the fall in deviance over the dispersion, less 2 for each parameter. Exact figures come from a refit; "
    "the others are score estimates, in which a thin cell counts for less. Verdicts allow for the number tried."
)


def column_suggestions(subject: ModelOnData, options: NoOptions) -> Result:
    """Columns that are not in the model, ranked by what each would add for the parameters that it spends."""
    screen = Screen(subject.model, subject.observations)
    found = suggest_columns(screen, subject.unused_columns())
    result = _result(screen, found, "column", [])
    too_fine = [each.spec.title for each in found if each.caution and each.is_real(len(found))]
    if too_fine and ZONES.applies(subject) and (column := largest_factor(subject)) in too_fine:
        zones = Action(label=f"Group {column} into zones", view=f"{ZONES.name}?{urlencode({'column': column})}")
        return result.replace(actions=[*result.actions, zones])
    return result


def interaction_suggestions(subject: ModelOnData, options: NoOptions) -> Result:
    """Pairs of the model's terms, ranked by what their interaction would add for the parameters that it spends."""
    screen = Screen(subject.model, subject.observations)
    found, passed_over = suggest_interactions(screen)
    message = f"Not tried, being two curves or over {MOST_SCREENED_PARAMETERS:,} cells: {listed(passed_over, 3)}."
    return _result(screen, found, "interaction", [Notice(code="not_screened", message=message)] if passed_over else [])


def _result(screen: Screen, found: list[Suggestion], noun: str, notices: Iterable[Notice]) -> Result:
    real = [each for each in found if each.is_real(len(found))]
    recommended = [each for each in real if not each.caution]
    rows = [
        {
            "term": each.spec.title,
            "treatment": each.spec.kind if noun == "column" else None,
            "df": each.gain.df,
            "deviance_change": each.gain.deviance,
            "net_gain": each.gain.net,
            "p_value": each.gain.p_value,
            "exact": each.exact is not None,
            "recommended": each.is_real(len(found)) and not each.caution,
            "verdict": _verdict(each, len(found)),
        }
        for each in found
    ]
    columns = [column for column in _COLUMNS if noun == "column" or column.name != "treatment"]
    table = table_of_rows(f"{noun.capitalize()}s not in the model", columns, rows, _NOTE)
    if screen.model.distribution.family.fixed_dispersion and screen.spread > _NOTABLE_SPREAD and found:
        message = (
            f"The response varies {screen.spread:.2f} times as much as this family allows, so these gains and tests "
            "flatter every candidate. See Overdispersion."
        )
        notices = [*notices, Notice(code="overdispersed", message=message)]
    figures = {
        heading("tried", f"{noun.capitalize()}s tried", "count", shown=False): len(found),
        heading("best", "Best", "text", shown=False): recommended[0].spec.title if recommended else None,
    }
    return result_of(
        _conclusion(found, real, noun),
        figures,
        {"suggestions": table.with_actions([_actions(each) for each in found])},
        notices,
        [_add(each, f"Add {each.spec.title}") for each in recommended[:1]],
    )


def _verdict(each: Suggestion, among: int) -> str:
    if each.is_real(among):
        return f"A signal. {each.caution}" if each.caution else "Worth adding"
    if not each.gain.df:
        return "Nothing new"
    return "Could be chance" if each.gain.net > 0 else "Not worth its parameters"


def _conclusion(found: list[Suggestion], real: list[Suggestion], noun: str) -> str:
    if not found:
        return f"There is no further {noun} to try."
    with_caution = [each.spec.title for each in real if each.caution]
    aside = f" There is a signal in {listed(with_caution)}, which would need care to use." * bool(with_caution)
    recommended = [each for each in real if not each.caution]
    if not recommended:
        return f"Of {counted(len(found), noun)} tried, none is clearly worth adding{' as it is' * bool(aside)}.{aside}"
    best, others = recommended[0], [each.spec.title for each in recommended[1:]]
    return (
        f"{best.spec.title} is the best {noun} to add: the deviance falls by {'' if best.exact else 'about '}"
        f"{show(best.gain.deviance, 'amount')} for {counted(best.gain.df, 'parameter')} "
        f"({p_in_words(best.gain.p_value)})."
        + f" Next: {listed(others, 3)}. Add one at a time, since they may overlap." * bool(others)
        + aside
    )


def _add(each: Suggestion, label: str) -> Action:
    return Action(label=label, edit={"kind": "add_term", "term": each.spec.model_dump(mode="json", exclude_none=True)})


def _actions(each: Suggestion) -> list[Action]:
    if each.spec.kind == "interaction":
        assert each.term
        by, column = each.term.columns
        view = f"actual-expected-two-way?{urlencode({'column': column, 'by': by})}"
    else:
        view = f"actual-expected?{urlencode({'column': each.spec.column})}"
    return [_add(each, "Add")] * bool(each.term and each.gain.df) + [Action(label="Actual vs expected", view=view)]


COLUMN_SUGGESTIONS = Analysis("suggestions", "Columns", NoOptions, column_suggestions, group="Suggestions")
INTERACTION_SUGGESTIONS = Analysis(
    "suggested-interactions", "Interactions", NoOptions, interaction_suggestions, group="Suggestions"
)
