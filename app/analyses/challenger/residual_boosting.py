"""Boosting from a GLM's own rates: how much signal it leaves, and where."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import urlencode

from pydantic import Field

from app import progress
from app.analyses.analysis import Analysis
from app.analyses.challenger.growth import errors_chart, errors_table
from app.analyses.model.subject import ModelOnData
from app.challengers.challenger import keeps_rows_back
from app.challengers.ensembles import boost_until_no_gain
from app.challengers.features import Feature, features_of
from app.challengers.growing import TrainingRows
from app.challengers.loss import distribution_for
from app.charts.chart import Chart
from app.errors import InvalidInput, counted, listed
from app.frozen import Frozen
from app.glm.screening import Screen
from app.glm.suggestions import MOST_SCREENED_PARAMETERS, Suggestion
from app.glm.terms.catalogue import AnyTermSpec
from app.glm.terms.interaction import InteractionSpec
from app.glm.treatments import candidate
from app.result import Action, Result, heading, p_in_words, result_of, show, table_of_rows

Place = tuple[str, ...]
_MOST_SHOWN = 12
# Held-out rows can miss a weak signal, and the GLM's own test judges what these rounds point at.
_LEAST_ROUNDS_READ = 40
_COLUMNS = [
    heading("where", "Where", "text"),
    heading("share", "Share of the trees' gain", "percent"),
    heading("df", "Parameters", "count"),
    heading("deviance_change", "Fall in deviance", "amount"),
    heading("p_value", "p-value", "p_value"),
    heading("verdict", "Verdict", "text"),
]
_NOTE = (
    "A split counts toward a pair when it follows a split on another column. The fall in deviance is a score estimate "
    "for adding that term to the GLM, and verdicts allow for all the columns and pairs that the trees could choose."
)


class Options(Frozen):
    unused_columns: bool = Field(default=True, title="With unused columns")
    seed: int = Field(default=0, ge=0, le=1_000_000_000, title="Seed")


def residual_boosting(subject: ModelOnData, options: Options) -> Result:
    """Boosts from the model's rates, on training rows alone, and tests the columns and pairs that the trees use."""
    judged, model = subject.judged("training"), subject.model
    features = features_of(model, judged.observations, subject.unused_columns() if options.unused_columns else ())
    rows = TrainingRows(
        judged.observations,
        features,
        judged.scored.rate,
        distribution_for(model),
        subject.roles.policy_id,
        options.seed,
    )
    found = boost_until_no_gain(rows, lambda: rows.booster(3, 0.005, learning_rate=0.05, column_share=0.5), 500)
    shares = _shares(found.booster.dump_model(max(found.trees, _LEAST_ROUNDS_READ))["tree_info"], features)
    screen, among = Screen(model, subject.observations), len(features) * (len(features) + 1) // 2
    tested = {place: _tested(screen, place) for place in progress.tracked(list(shares), "Testing the leaders")}
    real = [each for each in tested.values() if each and each.is_real(among) and not each.caution]
    best = max(real, key=lambda each: each.gain.net, default=None)
    table = table_of_rows(
        "Where the signal is", _COLUMNS, [_row(place, shares[place], tested[place], among) for place in shares], _NOTE
    )
    left = 1 - found.errors[found.trees] / found.errors[0] if found.trees else 0.0
    conclusion = (
        f"After {counted(found.trees, 'round')}, boosting takes {left:.2%} off the deviance of held-out training rows."
        if found.trees
        else "Boosting does not improve on the model for held-out training rows."
    )
    if found.trees and shares:
        conclusion += f" The trees gain most from {listed([' × '.join(place) for place in shares][:3])}."
    if best:
        conclusion += (
            f" The best term to add is {best.spec.title}: the deviance falls by about "
            f"{show(best.gain.deviance, 'amount')} ({p_in_words(best.gain.p_value)})."
        )
    figures = {
        heading("trees", "Rounds", "count", shown=False): found.trees,
        heading("signal_left", "Signal left", "percent", shown=False): left,
        heading("best", "Best", "text", shown=False): best and best.spec.title,
    }
    tables = {
        "signal": table.with_actions([[_add(each, "Add")] if each else [] for each in tested.values()]),
        "errors": errors_table("Held-out", found.errors),
    }
    for actions, place in zip(tables["signal"].row_actions, shares, strict=True):
        view = "actual-expected" + "-two-way" * (len(place) == 2)
        query = urlencode(dict(zip(("column", "by"), place, strict=False)))
        actions.append(Action(label="Actual vs expected", view=f"{view}?{query}"))
    return result_of(
        conclusion + " No single term is clearly worth adding." * (not best),
        figures,
        tables,
        actions=[_add(best, f"Add {best.spec.title}")] if best else [],
    )


def _shares(trees: list[dict[str, Any]], features: Sequence[Feature]) -> dict[Place, float]:
    """Of the trees' gain, largest first. Controls are not rated, so they are never suggested."""
    gains: dict[tuple[int, ...], float] = defaultdict(float)

    def credit(node: dict[str, Any], above: int | None) -> None:
        if (own := node.get("split_feature")) is not None:
            gains[tuple(sorted({own, own if above is None else above}))] += node["split_gain"]
            credit(node["left_child"], own)
            credit(node["right_child"], own)

    for tree in trees:
        credit(tree["tree_structure"], None)
    rated = [place for place in gains if not any(features[each].control for each in place)]
    leaders = sorted(rated, key=lambda place: -gains[place])[:_MOST_SHOWN]
    return {tuple(features[each].column for each in place): gains[place] / sum(gains.values()) for place in leaders}


def _tested(screen: Screen, place: Place) -> Suggestion | None:
    """None where no one term would cover it."""
    mains = {term.name: term for term in screen.model.terms if len(term.columns) == 1}
    name_of = {term.columns[0]: name for name, term in mains.items()}
    spec: AnyTermSpec
    if len(place) == 1 and place[0] not in {*name_of, *mains}:
        offer = candidate(screen.observations, place[0])
        spec, caution, others = offer.term, offer.reason, list(mains)
    elif len(place) == 2 and set(place) <= set(name_of):
        others = [name_of[column] for column in place]
        spec, caution = InteractionSpec(of=(others[0], others[1])), ""
        if any(set(each.builds_on) == set(others) for each in screen.model.spec.terms):
            return None
    else:
        return None
    # Two curves have no interaction.
    with suppress(InvalidInput):
        if (term := spec.learn(screen.observations, mains)).width <= MOST_SCREENED_PARAMETERS:
            return Suggestion(spec, term, screen.score(term, others), caution)
    return None


def _row(place: Place, share: float, tested: Suggestion | None, among: int) -> dict[str, Any]:
    row = {"where": " × ".join(place), "share": share}
    if tested is None:
        return row | {"verdict": "No single term covers it" if len(place) == 2 else "In the model: check its shape"}
    real = f"A signal. {tested.caution}" if tested.caution else "Worth adding"
    gain, verdict = tested.gain, real if tested.is_real(among) else "Could be chance"
    return row | {"df": gain.df, "deviance_change": gain.deviance, "p_value": gain.p_value, "verdict": verdict}


def _add(each: Suggestion, label: str) -> Action:
    return Action(label=label, edit={"kind": "add_term", "term": each.spec.model_dump(mode="json", exclude_none=True)})


def draw(result: Result) -> list[Chart]:
    return [errors_chart(result.tables["errors"], int(str(result.summary["trees"])))]


RESIDUAL_BOOSTING: Analysis[ModelOnData] = Analysis(
    "residual-boosting",
    "Boosted residuals",
    Options,
    residual_boosting,
    draw,
    applies=lambda subject: keeps_rows_back(subject.model.spec, subject.dataset),
    needs="It needs a model that is fitted on the training rows.",
    group="Suggestions",
)
