import numpy as np
import pandas as pd
import pytest

from app.data.dataset import Dataset
from app.data.filters import Filter
from app.errors import InvalidInput

DAYS = pd.to_datetime(["2024-01-01", "2024-06-30", None])
DATA = Dataset.of(pd.DataFrame({"age": [20, 30.5, np.nan], "zone": ["North", "7", None], "start": DAYS}))


@pytest.mark.parametrize(
    ("column", "op", "value", "kept"),
    [
        ("age", ">", 20, [1]),
        ("age", ">=", "20", [0, 1]),
        ("age", "<", 30.5, [0]),
        ("age", "<=", 30.5, [0, 1]),
        ("age", "!=", 20, [1, 2]),
        ("age", "in", [20, 99], [0]),
        ("age", "missing", None, [2]),
        ("zone", "==", " north", [0]),
        ("zone", "==", 7, [1]),
        ("zone", "not_in", ["North"], [1, 2]),
        ("zone", "not_missing", None, [0, 1]),
        ("start", ">", "2024-01-01", [1]),
        ("start", "==", "2024-06-30", [1]),
    ],
)
def test_rows_kept(column, op, value, kept):
    assert np.flatnonzero(Filter(column=column, op=op, value=value).keeps(DATA)).tolist() == kept


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [("zone", 1, "text column"), ("age", "old", "1234.5"), ("start", 2024, "2024-12-31"), ("aeg", 1, "no column")],
)
def test_a_comparison_that_means_nothing_is_refused(column, value, message):
    with pytest.raises(InvalidInput, match=message):
        Filter(column=column, op=">", value=value).keeps(DATA)


def test_a_misspelt_level_is_refused():
    with pytest.raises(InvalidInput, match="Did you mean 'North'"):
        Filter(column="zone", op="!=", value="Nroth").require_known_levels(DATA)
