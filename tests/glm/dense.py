"""A slow, careful solver on a dense matrix, and small nasty books to hold the engine against it."""

import numpy as np
import pandas as pd
from scipy import linalg, optimize
from statsmodels.genmod import families

from tests.glm.books import bands, factor, linear


def nasty_book(seed):
    """A frame, the changes to a Poisson spec, and the variance power."""
    random = np.random.RandomState(seed)
    rows, power = random.choice([8, 15, 30, 80, 200]), random.choice([1, 1, 1.05, 1.5, 1.95, 2])
    frame, terms, effect = pd.DataFrame(index=range(rows)), [], np.zeros(rows)
    codes = random.randint(0, 3, rows)
    for name in "abcd"[: random.randint(1, 5)]:
        size = random.randint(2, 6)
        fresh = random.choice(size, rows, p=random.dirichlet(np.ones(size)))
        codes = np.where(random.rand(rows) < random.choice([0, 0, 0.9, 1]), codes, fresh)
        effect += random.normal(0, random.choice([0.3, 1.5]), 6)[codes]
        kind = random.choice(["factor", "factor", "bands", "linear"])
        numbers = codes + random.choice([0, 1]) * random.lognormal(0, random.choice([0.3, 2]), rows).round(2)
        numbers = np.where((random.rand(rows) < random.choice([0, 0.15])) & (frame.index > 0), np.nan, numbers)
        frame[name] = {"factor": codes.astype(str), "bands": numbers, "linear": numbers * 1e6}[kind]
        terms.append({"factor": factor(name), "bands": bands(name, [1, 2, 4]), "linear": linear(name)}[kind])
    frame["years"] = random.lognormal(0, random.choice([0.1, 2]), rows)
    claims = random.poisson(np.minimum(frame.years * np.exp(effect) * random.choice([0.1, 0.5, 3]), 1e4))
    claims[0] += 1
    sizes = random.lognormal(random.choice([-5, 7]), random.choice([0.5, 2.5]), rows)
    frame["y"] = claims * 1.0 if power == 1 else (claims + (power == 2)) * sizes
    frame["shift"] = random.choice([0, 0, -40, 40]) + random.normal(0, random.choice([0.1, 2]), rows)
    spec = {"terms": terms, "response": "y", "family": {1: "poisson", 2: "gamma"}.get(power, "tweedie")}
    spec["power"] = power if spec["family"] == "tweedie" else None
    spec["offsets"] = [{"column": "shift", "scale": "link"}] * int(random.rand() < 0.3)
    return frame, spec, power


def matrix(frame, terms):
    columns = [np.ones(len(frame))]
    for term in terms:
        values = frame[term["column"]]
        if term["kind"] == "linear":
            columns += [(values - values.mean()).fillna(0) / (np.nanstd(values) or 1), values.isna()]
            continue
        if term["kind"] == "bands":
            values = np.where(values.isna(), -1, np.digitize(values, term["cuts"]))
        columns += [values == level for level in np.unique(values)]
    return np.column_stack(columns).astype(float)


def separated(x, rate):
    """The rows at zero that some direction lowers, while it raises none and moves no row with claims."""
    zero = rate == 0
    count, found = zero.sum(), np.zeros(len(x), dtype=bool)
    if count:
        best = optimize.linprog(
            np.append(np.zeros(x.shape[1]), -np.ones(count)),
            A_ub=np.hstack([x[zero], np.eye(count)]),
            b_ub=np.zeros(count),
            A_eq=np.hstack([x[~zero], np.zeros((len(x) - count, count))]),
            b_eq=np.zeros(len(x) - count),
            bounds=[(None, None)] * x.shape[1] + [(0, 1)] * count,
        )
        found[zero] = best.x[x.shape[1] :] > 0.5
    return found


def solve(frame, spec, power):
    """The fitted rates, zero in the limit; the deviance; and the rank."""
    x, rate = matrix(frame, spec["terms"]), (frame.y / frame.years).to_numpy()
    inside = ~separated(x, rate)
    basis, y, weight = linalg.orth(x[inside], 1e-9), rate[inside], frame.years.to_numpy()[inside]
    predictor = frame["shift"].to_numpy()[inside] * len(spec["offsets"])
    predictor += np.log(weight @ y / (weight @ np.exp(predictor)))
    family = {1: families.Poisson(), 2: families.Gamma(families.links.Log())}.get(power)
    family = family or families.Tweedie(var_power=power)
    for _ in range(2000):
        mean = np.exp(predictor)
        scale = weight * mean ** (1 - power)
        root = np.sqrt(scale * ((2 - power) * mean + (power - 1) * y))
        step = basis @ np.linalg.lstsq(basis * root[:, None], scale * (y - mean) / root, rcond=1e-15)[0]
        # No row moves far, so the curvature stays near enough to need no line search.
        predictor += step / max(1, 2 * np.abs(step).max())
        if np.abs(step).max() < 1e-8:
            means = np.zeros(len(x))
            means[inside] = np.exp(predictor)
            return means, family.deviance(y, means[inside], weight), np.linalg.matrix_rank(x, 1e-8)
    raise ArithmeticError("The dense solver did not converge.")
