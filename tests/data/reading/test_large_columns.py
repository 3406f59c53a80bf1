"""Long columns take shortcuts, which must agree with pandas."""

import numpy as np
import pandas as pd

from app.data.columns import code_column
from app.data.dataset import Dataset
from app.data.profile import profile

ROWS = 70_000


def test_shortcuts_agree_with_pandas(read):
    random = np.random.default_rng(0)
    book = pd.DataFrame(
        {
            "policy": [f"P{number}" for number in random.integers(0, 10**6, ROWS) ** 2],
            "start": (np.datetime64("1969-01-01") + 3 * random.integers(0, 900, ROWS)).astype("datetime64[s]"),
            "age": random.integers(-5, 400, ROWS) * 2.0,
            "late_half": np.append(random.integers(0, 9, ROWS - 1), 0.5),
            "gap": np.append(random.integers(0, 9, ROWS - 1), np.nan),
            "premium": random.lognormal(4, 0.5, ROWS).round(2),
            "zone": random.choice(["a", "é", None], ROWS),
        }
    )
    frame = read(book.to_csv(index=False)).frame
    for name, found in zip(book, profile(Dataset.of(frame)), strict=True):
        codes, values = book[name].factorize(sort=True)
        coded = code_column(frame[name])
        assert coded.values.tolist() == values.tolist()
        assert np.array_equal(coded.codes, np.where(codes < 0, len(values), codes))
        assert found.distinct == len(values)


def test_a_late_bad_byte_is_refused_by_its_line(refused):
    assert "Line 1003" in refused("a,b\né,1\n".encode() + b"x,1\n" * 1000 + b"\xe9,2\n", encoding="utf-8")
