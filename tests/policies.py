"""A small simulated book for tests of the services, pages and API."""

import numpy as np
import pandas as pd

FREQUENCY = {
    "family": "poisson",
    "response": "claim_count",
    "exposure": "exposure",
    "terms": [
        {"column": "area", "kind": "factor"},
        {"column": "age", "kind": "bands", "cuts": [30, 50]},
        {"column": "value", "kind": "linear", "transform": "log"},
    ],
}


def policies(rows=3000, seed=1):
    random = np.random.default_rng(seed)
    book = pd.DataFrame(
        {
            "policy_id": [f"P{number:05}" for number in range(rows)],
            "area": random.choice(["North", "South", "West"], rows, p=[0.5, 0.3, 0.2]),
            "age": random.integers(18, 80, rows),
            "value": random.lognormal(9.5, 0.5, rows).round(),
            "exposure": random.uniform(0.2, 1, rows).round(3),
        }
    )
    rate = 0.3 * book.area.map({"North": 1, "South": 1.5, "West": 0.7}) * np.where(book.age < 30, 1.8, 1)
    book["claim_count"] = random.poisson(rate * book.exposure * random.gamma(1, 1, rows))
    book["claim_amount"] = random.gamma(2 * book.claim_count, 500).round(2)
    return book
