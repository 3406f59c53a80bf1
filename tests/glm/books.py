"""Simulated books, and short ways to fit them."""

import numpy as np
import pandas as pd

from app.data.dataset import Dataset
from app.glm.fit import fit_model
from app.glm.predict import predict
from app.glm.spec import ModelSpec


def factor(column, **more):
    return {"kind": "factor", "column": column, **more}


def bands(column, cuts, **more):
    return {"kind": "bands", "column": column, "cuts": cuts, **more}


def linear(column, **more):
    return {"kind": "linear", "column": column, **more}


TERMS = [factor("zone", base="a"), bands("age", [30, 50], base="<30"), linear("value", base=10)]
TARGETS = {
    "poisson": {"family": "poisson", "response": "claims", "exposure": "years"},
    "quasi_poisson": {"family": "quasi_poisson", "response": "claims", "exposure": "years"},
    "gamma": {"family": "gamma", "response": "amount", "exposure": "claims"},
    "tweedie": {"family": "tweedie", "power": 1.5, "response": "amount", "exposure": "years"},
}


def book(rows=600, seed=0):
    """From the legacy generator, whose stream never changes: the stored R numbers depend on it."""
    random = np.random.RandomState(seed)
    zone, age = random.choice(4, rows, p=[0.4, 0.3, 0.2, 0.1]), random.randint(18, 80, rows)
    years, value = random.uniform(0.1, 1, rows).round(3), random.gamma(5, 2, rows).round(2)
    discount = random.choice([0.8, 1, 1.25], rows)
    rate = 0.6 * np.array([1, 1.3, 0.7, 1.8])[zone] * np.where(age < 30, 1.6, 1) * 1.03 ** (value - 10) * discount
    claims = random.poisson(rate * years * random.gamma(3, 1 / 3, rows))
    amount = random.gamma(1.5 * claims, 600 * 1.1**zone).round(2)
    numbers = {"age": age, "value": value, "years": years, "discount": discount, "claims": claims, "amount": amount}
    numbers["prior"] = random.randint(1, 4, rows)
    return pd.DataFrame(numbers, dtype=float).assign(zone=np.array(list("abcd"))[zone])


def table(**columns):
    frame = pd.DataFrame(columns)
    return frame.astype(dict.fromkeys(frame.select_dtypes("number"), float))


def fit(frame, terms=TERMS, target="poisson", **changes):
    return fit_model(Dataset.of(frame), ModelSpec.model_validate(TARGETS[target] | {"terms": terms} | changes))


def rates(model, frame):
    return predict(model, Dataset.of(frame)).rate


def by_level(model, name, values):
    term, span = model.term_named(name)
    return dict(zip(term.labels, values[span], strict=True))


def relativities(model, name):
    return by_level(model, name, np.exp(model.coefficients))


def statuses(model, name):
    return by_level(model, name, model.statuses)


def notices(model):
    return {notice.code: notice.message for notice in model.notices}
