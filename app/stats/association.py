"""How closely two factors go together, from the table of their joint weights."""

import numpy as np

from app.data.columns import Floats


def cramers_v(table: Floats) -> float:
    """From 0 for independent factors to 1 where either fixes the other. NaN if one has a single level."""
    table = table[table.any(axis=1)][:, table.any(axis=0)]
    if min(table.shape) < 2:
        return np.nan
    phi_squared = (table**2 / np.outer(table.sum(axis=1), table.sum(axis=0))).sum() - 1
    return float(np.sqrt(np.clip(phi_squared / (min(table.shape) - 1), 0, 1)))


def predictability(table: Floats) -> float:
    """Goodman and Kruskal's lambda: the share of wrong guesses at the column that knowing the row removes."""
    by_column = table.sum(axis=0)
    wrong = by_column.sum() - by_column.max()
    return float((table.max(axis=1).sum() - by_column.max()) / wrong) if wrong > 0 else 0.0
