"""How strong a penalty the data ask for."""

from typing import Any, Literal

import numpy as np
from pydantic import Field

from app.analyses.analysis import Analysis
from app.analyses.model.subject import ModelOnData
from app.charts.chart import ACCENT, MUTED, OBSERVED, PALETTE, Chart, Trace, axis, chart, interval, line, plain
from app.frozen import Frozen
from app.glm.folds import deal_folds
from app.glm.penalties.path import Path, cross_validated_path
from app.glm.terms.term import spans_of
from app.result import Action, Result, Table, heading, result_of, show, table_of_columns, table_of_rows

_ALPHAS = {"lasso": (1.0,), "elastic_net": (0.5,), "ridge": (0.0,), "best_of_three": (1.0, 0.5, 0.0)}
_MOST_PATHS = 60


class Options(Frozen):
    mix: Literal["lasso", "elastic_net", "ridge", "best_of_three"] = Field(default="lasso", title="Penalty")
    """Alpha is 1, 0.5 or 0, or whichever of those does best."""
    folds: int = Field(default=5, ge=2, le=20, title="Folds")
    lambdas: int = Field(default=50, ge=5, le=200, title="Lambdas")


def penalty_path(subject: ModelOnData, options: Options) -> Result:
    """The model's terms at each strength of penalty, cross-validated on its fitted rows."""
    model, observations = subject.model, subject.observations
    folds = deal_folds(observations.data, options.folds, subject.roles.policy_id)
    paths = [
        cross_validated_path(observations, model.distribution, model.terms, folds, alpha, options.lambdas)
        for alpha in _ALPHAS[options.mix]
    ]
    path = min(paths, key=lambda each: each.held_out[each.best])
    best, simple = path.best, path.within_one_error
    conclusion = (
        f"Held-out deviance is lowest at lambda {path.lambdas[best]:.3g}, which keeps {path.nonzero[best]:,} of "
        f"{path.nonzero.max():,} parameters. The strongest penalty within one standard error of that is "
        f"{path.lambdas[simple]:.3g}, with {path.nonzero[simple]:,}."
    )
    if best == len(path.lambdas) - 1:
        conclusion += " The best is the weakest tried, so these terms need little shrinking."
    figures = {
        heading("alpha", "Alpha", "exact"): path.alpha,
        heading("lambda_min", "Best lambda", "varied"): path.lambdas[best],
        heading("lambda_1se", "Within one standard error", "varied"): path.lambdas[simple],
        heading("gain", "Held-out deviance against the weakest", "varied"): path.held_out[best] - path.held_out[-1],
    }
    actions = [
        Action(
            label=label,
            edit={
                "kind": "change",
                "changes": {"penalty": {"alpha": path.alpha, "lambda": float(f"{path.lambdas[place]:.4g}")}},
            },
        )
        for label, place in (("Use the best lambda", best), ("Use the one-standard-error lambda", simple))
    ]
    if model.spec.has_penalty:
        actions.append(Action(label="Keep what it chose, and refit without the penalty", edit={"kind": "settle"}))
    tables = {"path": _errors(paths).folded(), "coefficients": _coefficients(subject, path).folded()}
    return result_of(conclusion, figures, tables, actions=actions)


def _errors(paths: list[Path]) -> Table:
    def joined(name: str) -> Any:
        return np.concatenate([getattr(path, name) for path in paths])

    return table_of_columns(
        "Deviance along the path",
        {
            heading("alpha", "Alpha", "exact"): [path.alpha for path in paths for _ in path.lambdas],
            heading("lambda", "Lambda", "varied"): joined("lambdas"),
            heading("nonzero", "Parameters kept", "count"): joined("nonzero"),
            heading("training", "Training"): joined("training"),
            heading("held_out", "Held out"): joined("held_out"),
            heading("std_error", "Std error against the best", "varied"): joined("error"),
        },
        "Deviance per unit of exposure, averaged over the folds.",
    )


def _coefficients(subject: ModelOnData, path: Path) -> Table:
    """The largest only, since a factor may have thousands."""
    terms = subject.model.terms
    names = [
        (term.name, label, span.start + index)
        for term, span in zip(terms, spans_of(terms), strict=True)
        for index, label in enumerate(term.labels)
    ]
    sizes = np.abs(path.coefficients).mean(axis=0)
    largest = sorted((each for each in names if sizes[each[2]]), key=lambda each: -sizes[each[2]])[:_MOST_PATHS]
    rows = [
        {"term": term, "level": label, "place": place, "lambda": strength, "estimate": estimate}
        for term, label, place in largest
        for strength, estimate in zip(path.lambdas, path.coefficients[:, place], strict=True)
    ]
    columns = [
        heading("term", "Term", "text"),
        heading("level", "Level", "text"),
        heading("place", "Coefficient", "count", shown=False),
        heading("lambda", "Lambda", "varied"),
        heading("estimate", "Estimate"),
    ]
    return table_of_rows(
        "Coefficient paths", columns, rows, f"The {show(len(largest), 'count')} largest, on the link scale."
    )


def draw(result: Result) -> list[Chart]:
    errors, coefficients = result.tables["path"].where("alpha", result.summary["alpha"]), result.tables["coefficients"]
    x, held_out, error = (np.array(errors.values(name), dtype=float) for name in ("lambda", "held_out", "std_error"))
    style = {"color": MUTED, "width": 1, "dash": "dot"}
    chosen = [result.summary[name] for name in ("lambda_min", "lambda_1se")]
    shapes = [{"type": "line", "yref": "paper", "x0": at, "x1": at, "y0": 0, "y1": 1, "line": style} for at in chosen]
    x_axis = axis(
        "Lambda, from strong to weak",
        type="log",
        autorange="reversed",
        # Plotly writes superscripts with style attributes, which the pages' security policy forbids.
        exponentformat="e",
        dtick=1,
        hoverformat=".3g",
    )
    lower, upper = ([None if np.isnan(end) else end for end in (held_out + sign * error).tolist()] for sign in (-1, 1))
    deviances = [
        *interval(x.tolist(), lower, upper, "One standard error"),
        line("Training", x.tolist(), errors.values("training"), OBSERVED),
        line("Held out", x.tolist(), errors.values("held_out"), ACCENT),
    ]
    terms = list(dict.fromkeys(coefficients.values("term")))
    paths: list[Trace] = []
    for place in dict.fromkeys(coefficients.values("place")):
        own = coefficients.where("place", place)
        term, level = str(own.rows[0]["term"]), own.rows[0]["level"]
        colour, is_first = (
            PALETTE[terms.index(term) % len(PALETTE)],
            term not in [each["legendgroup"] for each in paths],
        )
        more: Trace = {"legendgroup": term, "showlegend": is_first, "mode": "lines", "hovertext": plain(level)}
        more["dash"] = ("solid", "dash", "dot")[terms.index(term) // len(PALETTE) % 3]
        paths.append(line(term, own.values("lambda"), own.values("estimate"), colour, **more))
    return [
        chart(
            "Training against held-out deviance",
            deviances,
            x_axis,
            axis("Deviance per unit", hoverformat=".6~r"),
            is_wide=False,
            shapes=shapes,
        ),
        chart("Coefficient paths", paths, x_axis, axis("Estimate"), is_wide=False, shapes=shapes, hovermode="closest"),
    ]


PENALTY_PATH = Analysis(
    "penalty",
    "Penalty",
    Options,
    penalty_path,
    draw,
    applies=lambda subject: any(
        not term.control and not getattr(term, "credibility", None) for term in subject.model.terms
    ),
    needs="The model needs a term that is neither a control nor has credibility.",
    group="Suggestions",
)
