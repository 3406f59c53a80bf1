"""The methods ranked by their forecasts of periods that they had not seen."""

from dataclasses import asdict

from app.analyses.analysis import Analysis, NoOptions
from app.analyses.trend.subject import OpenTrend
from app.errors import InvalidInput, counted
from app.result import Action, Notice, Result, heading, result_of, show, table_of_rows
from app.trend.backtest import backtest, origins_of

_COLUMNS = (
    heading("method", "Method", "text", shown=False),
    heading("description", "Method", "text"),
    heading("error", "Average error", "percent"),
    heading("bias", "Bias", "change"),
    heading("coverage", "Within the 95% interval", "percent"),
)


def ranking(subject: OpenTrend, _: NoOptions) -> Result:
    """Every method forecasts a year ahead from up to six earlier dates, and is ranked by its absolute error."""
    scores, origins = backtest(subject.history, subject.trend.settings), origins_of(subject.history)
    ranked = [score for score in scores if not score.refusal]
    if not ranked:
        raise InvalidInput("No method can be fitted to the earlier periods.", scores[0].refusal)
    best = ranked[0]
    conclusion = f"{best.description} forecasts best, with an average error of {show(best.error, 'percent')}."
    for score in ranked[1:]:
        if score.method == "random_walk":
            conclusion += f" The benchmark, a random walk, has {show(score.error, 'percent')}."
    note = (
        f"A year ahead, from {counted(len(origins), 'date')}; the first sees up to "
        f"{subject.history.label(origins[0] - 1)}. With so few rounds, a small lead may be chance."
    )
    actions = [[Action(label="Use", edit={"method": score.method, "selected": None})] for score in ranked]
    table = table_of_rows("Methods, the best first", _COLUMNS, map(asdict, ranked), note).with_actions(actions)
    notices = [
        Notice(code="not_tested", message=f"{score.description} is not tested. {score.refusal}")
        for score in scores
        if score.refusal
    ]
    return result_of(
        conclusion, {heading("best", "Best", "text", shown=False): best.method}, {"methods": table}, notices
    )


BACKTEST = Analysis("backtest", "Backtest", NoOptions, ranking)
