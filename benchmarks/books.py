"""Simulated books of any size, for timing."""

import numpy as np
import pandas as pd

LEVELS = (2, 2, 3, 4, 5, 6, 8, 10, 12, 15, 20, 50, 500)
FACTORS = [f"factor_{number}" for number in range(1, len(LEVELS) + 1)]
NUMERIC = "vehicle_value"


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
