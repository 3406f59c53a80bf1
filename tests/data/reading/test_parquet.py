import io
from datetime import UTC, date, datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from app.settings import Limits


def parquet(**columns):
    file = io.BytesIO()
    pq.write_table(pa.table(columns), file)
    return file.getvalue()


@pytest.mark.parametrize(
    ("value", "kind", "expected"),
    [
        (3, pa.int8(), 3.0),
        (2**53 + 1, pa.uint64(), "9007199254740993"),
        (0.1, pa.float32(), 0.1),
        (np.float16(0.1), pa.float16(), 0.1),
        (Decimal("1.234"), pa.decimal128(9, 3), 1.234),
        (True, pa.bool_(), "true"),
        ("12", pa.dictionary(pa.int8(), pa.string()), "12"),
        ("007", pa.large_string(), "007"),
        (b"North", pa.binary(), "North"),
        (date(9999, 12, 31), pa.date32(), pd.Timestamp("9999-12-31")),
        (datetime(1960, 5, 1, 18), pa.timestamp("ns"), pd.Timestamp("1960-05-01")),
        (datetime(2023, 12, 31, 23, tzinfo=UTC), pa.timestamp("us", "Europe/Paris"), pd.Timestamp("2024-01-01")),
    ],
)
def test_arrow_types(read, value, kind, expected):
    values = read(parquet(id=[1, 2], x=pa.array([value, None], kind))).frame["x"]
    assert values[0] == expected
    assert pd.isna(values[1])


def test_infinity_is_unreadable(read):
    assert read(parquet(x=[1.0, np.inf, np.nan])).unreadable["x"].tolist() == [1]


def test_refusals(refused):
    assert "'x' holds nested" in refused(parquet(x=[[1]]))
    assert "damaged" in refused(parquet(x=[1])[:-5])
    assert "no rows" in refused(parquet(x=pa.array([], pa.int8())))
    assert "1 rows" in refused(parquet(x=[1, 2]), Limits(max_rows=1))


@pytest.mark.parametrize("codes", [[0, 1, 0], [0, 1, None]])
def test_levels_that_no_row_has_are_dropped(read, codes):
    zone = pa.DictionaryArray.from_arrays(pa.array(codes, pa.int8()), ["north", "south", "west", "NORTH"])
    assert read(parquet(id=[1, 2, 3], zone=zone)).frame["zone"].cat.categories.tolist() == ["north", "south"]
