import pytest

from app.data.columns import type_of
from app.data.reading.rows import read_rows
from app.errors import InvalidInput

THREES = [{"x": 3}, {"x": 3.0}, {"x": "3"}]


@pytest.mark.parametrize("rows", [THREES, THREES[:2]])
def test_three_is_three_however_it_is_sent(rows):
    assert set(read_rows(rows).frame["x"]) == {3.0}
    assert set(read_rows(rows, {"x": "text"}).frame["x"]) == {"3"}


def test_booleans_are_levels():
    assert read_rows([{"x": True}, {"x": False}]).frame["x"].tolist() == ["true", "false"]


@pytest.mark.parametrize("count", [0, 1, 2])
def test_types_give_exactly_those_columns(count):
    types = {"a": "number", "b": "text", "c": "date"}
    reading = read_rows([{"other": 1}] * count, types)
    assert {name: type_of(values) for name, values in reading.frame.items()} == types
    assert reading.frame.isna().to_numpy().sum() == 3 * count
    assert not reading.unreadable


def test_unreadable_cells_leave_other_rows_alone():
    rows = [{"x": 1.234, "d": "2024-01-02"}, {"x": "1,5", "d": "01/02/2024"}, {"x": True, "d": 7}]
    reading = read_rows(rows, {"x": "number", "d": "date"})
    assert reading.frame["x"][0] == 1.234
    assert {name: found.tolist() for name, found in reading.unreadable.items()} == {"x": [1, 2], "d": [1, 2]}


def test_no_rows():
    with pytest.raises(InvalidInput, match="no rows"):
        read_rows([])


@pytest.mark.parametrize("kind", ["number", "text", "date"])
def test_one_row_is_read_as_it_is_among_others(kind):
    for cell in (None, 3, -0.0, 1.5, 2**60, True, "", " a ", "é", "3", "NA", "2024-02-29", "2023-02-29", "1/2/2024"):
        alone, among = (read_rows([{"x": cell}] * count, {"x": kind}) for count in (1, 2))
        assert type_of(alone.frame["x"]) == kind
        assert str(alone.frame["x"][0]) == str(among.frame["x"][0])
        assert alone.unreadable.keys() == among.unreadable.keys()
