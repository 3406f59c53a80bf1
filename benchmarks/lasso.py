"""A 5-fold, 50-lambda lasso path on a million rows, against glum's on the same lambdas."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from benchmarks.books import FREQUENCY, NUMERIC, USUAL_TERMS, frequency_book
from benchmarks.peers import problem_of
from benchmarks.running import in_fresh_process, running_server, timed

SPEC = FREQUENCY | {"terms": [term | {"base": "L000"} if term["kind"] == "factor" else term for term in USUAL_TERMS]}
OBJECTIVE_TOLERANCE = 1e-5


def by_glum(file: Path, lambdas: list[float], chosen: float) -> tuple[float, float]:
    """Its time, and its objective at one lambda."""
    from glum import GeneralizedLinearRegressor, GeneralizedLinearRegressorCV, PoissonDistribution
    from threadpoolctl import threadpool_limits

    columns, rate, weight, *_ = problem_of(file, SPEC)
    columns[NUMERIC] /= np.sqrt(np.cov(columns[NUMERIC], aweights=weight, ddof=0))
    shared: dict[str, Any] = {"family": "poisson", "l1_ratio": 1, "drop_first": True}
    with threadpool_limits(1, user_api="blas"):
        seconds, _ = timed(
            GeneralizedLinearRegressorCV(alphas=lambdas, cv=5, **shared).fit, columns, rate, sample_weight=weight
        )
        model = GeneralizedLinearRegressor(alpha=chosen, gradient_tol=1e-7, **shared).fit(
            columns, rate, sample_weight=weight
        )
    deviance = PoissonDistribution().deviance(rate, model.predict(columns), weight)
    return seconds, deviance / 2 / weight.sum() + chosen * np.abs(model.coef_).sum()


def main() -> None:
    with TemporaryDirectory() as folder:
        frequency_book(1_000_000).to_parquet(file := Path(folder, "book.parquet"))
        with running_server() as server:
            dataset = server.upload(file)
            seconds, result = timed(server.call, "GET", f"/models/{server.fit(dataset, SPEC)['id']}/penalty")
            chosen = result["summary"]["lambda_min"]
            model = server.fit(dataset, SPEC | {"penalty": {"alpha": 1, "lambda": chosen}})
            coefficients = server.call("GET", f"/models/{model['id']}/export")["coefficients"]
        ours = model["fit"]["deviance"] / 2 / model["fit"]["exposure"] + chosen * np.abs(coefficients[1:]).sum()
        glum, theirs = in_fresh_process(
            by_glum, file, [row["lambda"] for row in result["tables"]["path"]["rows"]], chosen
        )
    print(f"ratecraft {seconds:.1f} s, glum {glum:.1f} s: {glum / seconds:.1f} ×")
    print(f"Objectives at the best lambda: {ours:.9f} and {theirs:.9f}")
    if abs(ours / theirs - 1) > OBJECTIVE_TOLERANCE:
        sys.exit("The objectives differ, so the times are not comparable.")
