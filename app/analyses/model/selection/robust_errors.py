"""The model's standard errors beside those that do not trust its variance."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from app.analyses.analysis import Analysis, chosen_from
from app.analyses.model.selection.effects import points_along
from app.analyses.model.subject import ModelOnData
from app.data.columns import Floats
from app.errors import InvalidInput, counted
from app.frozen import Frozen
from app.glm.at_estimates import at_estimates
from app.glm.fitted import FittedModel
from app.glm.folds import clusters_of
from app.glm.robust import clustered_covariance, robust_covariance
from app.glm.terms.curve import Curve
from app.glm.terms.interaction import Interaction
from app.glm.terms.term import Term
from app.result import Notice, Result, heading, result_of, table_of_rows

_CURVE_POINTS, _FEW_CLUSTERS, _NOTABLE_RATIO = 5, 50, 1.1


class Options(Frozen):
    cluster: str | None = chosen_from(
        "columns",
        "Cluster by",
        "Rows that share a value may be correlated. The policy id unless given.",
        empty="Policy",
    )


def robust_errors(subject: ModelOnData, options: Options) -> Result:
    """Sandwich standard errors (HC0), plain and clustered, beside the model's own."""
    model, data, cluster = subject.model, subject.observations.data, options.cluster or subject.roles.policy_id
    fit, notices = at_estimates(model, subject.observations), []
    covariances = {"robust": robust_covariance(fit)}
    if cluster:
        data.require(cluster, "cluster")
        clusters = clusters_of(data, cluster)
        if (count := int(clusters.max()) + 1) < 2:
            raise InvalidInput(f"'{cluster}' has one value on these rows.", "Choose another column.", field="cluster")
        if count < data.rows:
            covariances["clustered"] = clustered_covariance(fit, data, model.terms, clusters)
        if count < min(_FEW_CLUSTERS, data.rows):
            message = f"With only {count} clusters, the clustered errors are unreliable and usually too small."
            notices.append(Notice(code="few_clusters", message=message))
    if "clustered" not in covariances:
        reason = f"each row has its own {cluster}" if cluster else "no column has the role of policy id"
        notices.append(Notice(code="not_clustered", message=f"There are no clustered errors, since {reason}."))
    rows, kind = list(_rows(model, covariances)), list(covariances)[-1]
    columns = [
        heading("term", "Term", "text"),
        heading("level", "Level", "text"),
        heading("estimate", "Estimate", "varied"),
        heading("std_error", "Model's error", "varied"),
        *(heading(name, f"{name.capitalize()} error", "varied") for name in covariances),
        heading("ratio", f"{kind.capitalize()} ÷ model's", "ratio"),
        heading("p_value", "Model's p-value", "p_value"),
        heading("robust_p_value", f"{kind.capitalize()} p-value", "p_value"),
    ]
    note = "On the link scale, against the base. Robust errors are too small for a level with only a few claims."
    ratio = float(np.median([row["ratio"] for row in rows])) if rows else np.nan
    lost = sum(row["p_value"] < 0.05 <= row["robust_p_value"] for row in rows[1:])
    verdict = "so the model's intervals are about right"
    if not 1 / _NOTABLE_RATIO <= ratio <= _NOTABLE_RATIO:
        verdict = f"so the model's intervals are too {'narrow' if ratio > 1 else 'wide'}"
    name = f"Errors clustered by {cluster}" if kind == "clustered" else "Robust errors"
    conclusion = f"{name} are typically {ratio:.2f} times the model's own, {verdict}."
    conclusion += f" With them, {counted(lost, 'effect')} would no longer be significant." * bool(lost)
    return result_of(
        conclusion if rows else "The model fits every row exactly, so it has no errors to compare.",
        {heading("median_ratio", "Median ratio", "ratio", shown=False): ratio},
        {"errors": table_of_rows("Standard errors", columns, rows, note)},
        notices,
    )


def _rows(model: FittedModel, covariances: dict[str, Floats]) -> Iterator[dict[str, Any]]:
    variants = {name: model.model_copy(update={"covariance": each}) for name, each in covariances.items()}
    readings = [(term.name, span, *_readings(term)) for term, span in model.spans()]
    for name, span, labels, contrasts in [("Base rate", slice(0, 1), [""], None), *readings]:
        own = model.infer(span, contrasts)
        others = {kind: variant.infer(span, contrasts) for kind, variant in variants.items()}
        last = list(others.values())[-1]
        for place in np.flatnonzero(own.std_error > 0):
            yield {
                "term": name,
                "level": labels[place],
                "estimate": own.estimate[place],
                "std_error": own.std_error[place],
                **{kind: each.std_error[place] for kind, each in others.items()},
                "ratio": last.std_error[place] / own.std_error[place],
                "p_value": own.p_value[place],
                "robust_p_value": last.p_value[place],
            }


def _readings(term: Term) -> tuple[list[str], Floats | None]:
    """Labels, with contrasts where the coefficients themselves would mean nothing to a reader."""
    if isinstance(term, Curve):
        if (slopes := term.per_unit()) and not term.has_missing:
            return list(slopes), np.array(list(slopes.values()))
        labels, _, contrasts = points_along(term, _CURVE_POINTS)
        return labels, contrasts
    if isinstance(term, Interaction) and isinstance(term.other, Curve):
        labels, along = _readings(term.other)
        assert along is not None
        labels = [f"{by} × {label}" for by in term.by.levels for label in labels]
        return labels, np.asarray(np.kron(np.eye(term.by.width), along), dtype=np.float64)
    return term.labels, None


ROBUST_ERRORS = Analysis("robust-errors", "Robust errors", Options, robust_errors, group="Stability")
