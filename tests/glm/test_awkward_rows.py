import numpy as np
import pytest
from numpy.testing import assert_allclose

from app.data.dataset import Dataset
from app.errors import InvalidInput
from app.glm.predict import predict
from tests.glm.books import TERMS, bands, book, factor, fit, linear, notices, rates, relativities, statuses

BOOK = book()


def changed(rows, **values):
    frame = BOOK.copy()
    for column, value in values.items():
        frame.loc[: rows - 1, column] = value
    return frame


@pytest.mark.parametrize(
    ("values", "notice", "response"),
    [
        ({"years": 0, "claims": 2}, "response_without_exposure", 20),
        ({"years": 0, "claims": 0}, None, 0),
        ({"years": np.nan, "claims": 1}, "missing_exposure", 10),
        ({"claims": np.nan}, "missing_response", 0),
    ],
)
def test_rows_left_out_are_counted(values, notice, response):
    model = fit(changed(10, **values))
    assert [(each.rows, each.response) for each in model.fit.left_out] == [(10, response)]
    assert list(notices(model)) == ([notice] if notice else [])
    assert_allclose(model.coefficients, fit(BOOK[10:]).coefficients)


@pytest.mark.parametrize(
    ("target", "column", "values"),
    [
        ("poisson", "years", {"years": -1}),
        ("poisson", "claims", {"claims": -1}),
        ("tweedie", "amount", {"amount": -1}),
        ("gamma", "amount", {"amount": 0, "claims": 1}),
    ],
)
def test_impossible_rows_are_refused_with_a_filter_that_works(target, column, values):
    frame = changed(2, **values)
    with pytest.raises(InvalidInput, match=rf"'{column}' is .* on 2 rows \(row 1, 2\)") as refusal:
        fit(frame, target=target)
    model = fit(frame, target=target, filter=[refusal.value.suggested_filter])
    assert model.fit.deviance == pytest.approx(fit(BOOK[2:], target=target).fit.deviance)


@pytest.mark.parametrize("term", TERMS)
def test_missing_values_get_their_own_rate(term):
    frame = changed(60, **{term["column"]: np.nan})
    model = fit(frame, [term])
    assert statuses(model, term["column"])["(missing)"] == "estimated"
    assert rates(model, frame)[0] == pytest.approx(frame.claims[:60].sum() / frame.years[:60].sum())


def test_a_group_is_one_level():
    grouped = fit(BOOK, [factor("zone", groups={"rest": ["c", "D"]})])
    merged = fit(BOOK.replace({"c": "rest", "d": "rest"}), [factor("zone")])
    assert relativities(grouped, "zone") == pytest.approx(relativities(merged, "zone"))


def test_spellings_of_a_level_are_one_level():
    frame = BOOK.assign(zone=BOOK.zone.mask(BOOK.index % 2 == 0, BOOK.zone.str.upper()))
    model = fit(frame, [factor("zone")])
    assert model.terms[0].width == 4
    assert_allclose(rates(model, frame), rates(fit(BOOK, [factor("zone")]), BOOK))


@pytest.mark.parametrize(("column", "value"), [("zone", "z"), ("zone", None), ("age", np.nan), ("value", np.nan)])
def test_a_value_never_seen_is_an_error_for_its_row_alone(column, value):
    model = fit(BOOK)
    prediction = predict(model, Dataset.of(changed(1, **{column: value})))
    assert np.isnan(prediction.rate[0])
    assert f"'{column}'" in prediction.messages(errors=True)[0]
    assert_allclose(prediction.rate[1:], rates(model, BOOK)[1:])


@pytest.mark.parametrize("term", [linear("value"), linear("value", transform="log"), bands("value", [0, 9, 99])])
@pytest.mark.parametrize(("value", "end"), [(-5, BOOK.value.min()), (1e9, BOOK.value.max())])
def test_a_number_out_of_range_is_held_at_the_end(term, value, end):
    model = fit(BOOK, [term])
    prediction = predict(model, Dataset.of(changed(1, value=value)))
    assert prediction.rate[0] == pytest.approx(rates(model, changed(1, value=end))[0])
    assert list(prediction.messages(errors=False)) == [0]
