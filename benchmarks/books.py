"""Simulated books of any size, for timing."""

from typing import Any

import numpy as np
import pandas as pd

LEVELS = (2, 2, 3, 4, 5, 6, 8, 10, 12, 15, 20, 50, 500)
FACTORS = [f"factor_{number}" for number in range(1, len(LEVELS) + 1)]
NUMERIC = "vehicle_value"
SCORES = [f"score_{number}" for number in range(1, 8)]


def frequency_book(rows: int, seed: int = 0) -> pd.DataFrame:
    """Poisson claims. The continuous column makes nearly every row unique, so grouping rows gains nothing."""
    random = np.random.default_rng(seed)
    shared = random.normal(size=rows)
    value = random.lognormal(0.2 * shared, 0.4)
    log_rate = np.log(0.12) + 0.1 * value
    factors = {}
    for index, (name, levels) in enumerate(zip(FACTORS, LEVELS, strict=True)):
        # Every other factor follows one hidden score, as rating factors move together in a real book.
        score = random.normal(size=rows) + (0.8 * shared if index % 2 == 0 else 0)
        shares = random.uniform(0.3, 1.7, levels)
        codes = np.searchsorted(np.quantile(score, np.cumsum(shares)[:-1] / shares.sum()), score)
        log_rate += random.normal(0, 0.15, levels)[codes]
        factors[name] = pd.Categorical.from_codes(codes, pd.Index([f"L{level:03}" for level in range(levels)]))
    exposure = np.minimum(random.uniform(0.05, 2, rows), 1)
    claims = random.poisson(exposure * np.exp(log_rate))
    return pd.DataFrame({**factors, NUMERIC: value, "exposure": exposure, "claim_count": claims})


def full_book(rows: int, seed: int = 0) -> pd.DataFrame:
    """With claim amounts, a premium, an age and more continuous numbers."""
    book, random = frequency_book(rows, seed), np.random.default_rng(seed + 1)
    book["claim_amount"] = random.gamma(
        1.5 * book["claim_count"], 800 + 40 * book["factor_5"].cat.codes.astype(int)
    ).round(2)
    book["premium"] = (random.lognormal(5.5, 0.3, rows) * book["exposure"]).round(2)
    book["driver_age"] = random.integers(18, 90, rows)
    for name in SCORES:
        book[name] = random.normal(size=rows) + 0.3 * book[NUMERIC]
    return book


def terms(kind: str, *columns: str, **more: Any) -> list[dict[str, Any]]:
    return [{"kind": kind, "column": column, **more} for column in columns]


FREQUENCY = {"family": "poisson", "response": "claim_count", "exposure": "exposure"}
SEVERITY = {"family": "gamma", "response": "claim_amount", "exposure": "claim_count"}
PURE_PREMIUM = {"family": "tweedie", "power": 1.6, "response": "claim_amount", "exposure": "exposure"}
USUAL_TERMS = terms("factor", *FACTORS) + terms("linear", NUMERIC)
