"""The same model in other libraries, with standard errors. Loading the data and building columns are not timed.

It runs under the peers' own Python, with its task and arguments on the command line.
"""

import json
import sys
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import patsy
import statsmodels.api as sm
from threadpoolctl import threadpool_limits

from benchmarks.books import NUMERIC
from benchmarks.measuring import Run, peak_gigabytes, timed

_POWERS = {"poisson": 1, "gamma": 2}


class Problem(NamedTuple):
    columns: pd.DataFrame
    rate: Any
    weight: Any
    family: str
    power: float


def problem_of(file: str, spec: dict[str, Any]) -> Problem:
    book = pd.read_parquet(file) if file.endswith(".parquet") else pd.read_csv(file)
    book = book[book[spec["exposure"]] > 0].reset_index(drop=True)
    columns: dict[str, Any] = {}
    for term in spec["terms"]:
        if term["kind"] == "interaction":
            # The crossed factor spans both main effects and their interaction.
            first, second = (columns.pop(name) for name in term["of"])
            crossed = first.cat.codes.astype(int) * len(second.cat.categories) + second.cat.codes
            columns["_by_".join(term["of"])] = crossed.astype("category")
            continue
        name, values = term["column"], book[term["column"]]
        if term["kind"] == "spline":
            basis = patsy.cr(
                values, knots=term["knots"][1:-1], lower_bound=term["knots"][0], upper_bound=term["knots"][-1]
            )
            columns |= {f"{name}_{index}": column for index, column in enumerate(np.asarray(basis).T[1:])}
        elif term["kind"] == "linear":
            columns[name] = np.log(values) if term.get("transform") else values.astype(float)
        else:
            levels = np.searchsorted(term["cuts"], values, side="right") if term["kind"] == "bands" else values
            columns[name] = pd.Series(levels).astype("category")
    weight = book[spec["exposure"]].to_numpy(float)
    power = spec.get("power") or _POWERS[spec["family"]]
    return Problem(
        pd.DataFrame(columns), book[spec["response"]].to_numpy(float) / weight, weight, spec["family"], power
    )


def _glum(problem: Problem) -> Callable[[], Callable[[], Any]]:
    from glum import GeneralizedLinearRegressor, TweedieDistribution

    def fit() -> Callable[[], Any]:
        family = TweedieDistribution(problem.power)
        model = GeneralizedLinearRegressor(
            family=family, link="log", alpha=0, drop_first=True, robust=False, expected_information=True
        )
        model.fit(problem.columns, problem.rate, sample_weight=problem.weight, store_covariance_matrix=True)
        return lambda: model.predict(problem.columns)

    return fit


def _rustystats(problem: Problem) -> Callable[[], Callable[[], Any]]:
    import polars as pl
    import rustystats

    factors = problem.columns.select_dtypes("category").columns
    data = pl.from_pandas(
        problem.columns.astype(dict.fromkeys(factors, "str")).assign(rate=problem.rate, weight=problem.weight)
    )
    terms = {name: {"type": "categorical" if name in factors else "linear"} for name in problem.columns}

    def fit() -> Callable[[], Any]:
        model = rustystats.glm_dict(
            "rate", terms, data, family=problem.family, link="log", var_power=problem.power, weights="weight"
        ).fit()
        model.bse()
        return lambda: np.asarray(model.fittedvalues)

    return fit


def _statsmodels(problem: Problem) -> Callable[[], Callable[[], Any]]:
    matrix = sm.add_constant(pd.get_dummies(problem.columns, drop_first=True, dtype=float).to_numpy())

    def fit() -> Callable[[], Any]:
        results = sm.GLM(problem.rate, matrix, _family(problem), var_weights=problem.weight).fit()
        assert len(results.bse) == matrix.shape[1]
        return lambda: results.mu

    return fit


def _family(problem: Problem) -> Any:
    log = sm.families.links.Log()
    return {1: sm.families.Poisson(log), 2: sm.families.Gamma(log)}.get(problem.power) or sm.families.Tweedie(
        log, problem.power
    )


PEERS = {"glum": _glum, "rustystats": _rustystats, "statsmodels": _statsmodels}


def run_peer(name: str, file: str, spec: dict[str, Any], repeats: int) -> Run:
    """Its best time. glum is tried with BLAS on one thread and on all, since either can be the quicker."""
    problem = problem_of(file, spec)
    fit, times = PEERS[name](problem), []
    for threads in [1, None] if name == "glum" else [None]:
        with threadpool_limits(threads, user_api="blas"):
            for _ in range(repeats):
                seconds, predict = timed(fit)
                times.append(seconds)
    return Run(min(times), float(_family(problem).deviance(problem.rate, predict(), problem.weight)), peak_gigabytes())


def lasso_by_glum(file: str, spec: dict[str, Any], lambdas: list[float], chosen: float) -> tuple[float, float]:
    """Its time, and its objective at one lambda."""
    from glum import GeneralizedLinearRegressor, GeneralizedLinearRegressorCV, PoissonDistribution

    columns, rate, weight, *_ = problem_of(file, spec)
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


if __name__ == "__main__":
    warnings.filterwarnings("ignore", ".*non-integer values")
    task = {"fit": run_peer, "lasso": lasso_by_glum}[sys.argv[1]]
    print(json.dumps(task(*json.loads(sys.argv[2]))))
