import pytest

from app.errors import InvalidInput
from app.web.pages.forms import number_list


@pytest.mark.parametrize(
    ("typed", "numbers"),
    [
        ("25, 40,70", [25, 40, 70]),
        ("0,1,1", [0, 1, 1]),
        ("100,200,300", [100, 200, 300]),
        ("-0.5; 2.5 10", [-0.5, 2.5, 10]),
        ("10,000", [10_000]),
        ("1,250,000", [1_250_000]),
        ("500, 7,500, 20,000", [500, 7500, 20_000]),
        (" ", []),
    ],
)
def test_a_list_of_numbers_is_read_as_it_was_meant(typed, numbers):
    assert list(map(float, number_list(typed))) == numbers


@pytest.mark.parametrize("typed", ["10,000,20,000", "10 000; 20 000", "2,5; 3,5"])
def test_a_list_that_would_be_misread_is_refused(typed):
    with pytest.raises(InvalidInput, match="unclear"):
        number_list(typed)
