"""Numbers beyond those that a model was fitted on are held at the end of its range."""

import numpy as np

from app.data.columns import label_of
from app.data.dataset import Dataset
from app.stats.prediction import Remark


def outside_range(data: Dataset, column: str, low: float, high: float) -> list[Remark]:
    numbers = data.numbers(column)
    return [
        Remark(
            np.flatnonzero(rows),
            f"'{column}' is {side} the range that the model was fitted on, and is held at {label_of(round(end, 6))}.",
            is_error=False,
        )
        for rows, side, end in ((numbers < low, "below", low), (numbers > high, "above", high))
    ]
