"""Other programs read these names, so none may change."""

import pytest

_TESTS = "term df deviance_change p_value"
ANALYSES = {
    "relativities": (
        "base_rate",
        {"relativities": "term level from exposure estimate std_error relativity lower upper p_value status"},
    ),
    "deviance": ("log_likelihood aic bic", {"sequential": _TESTS, "drop_one": _TESTS}),
    "overdispersion": ("pearson_ratio cameron_trivedi_t overdispersed", {}),
    "lift": ("gini", {"lift": "exposure actual predicted"}),
    "influence": ("", {"influence": "row leverage cooks_distance"}),
}


@pytest.mark.parametrize("name", ANALYSES)
def test_an_analysis_keeps_its_names(api, model, name):
    summary, tables = ANALYSES[name]
    result = api.get(f"/models/{model['id']}/{name}")
    assert set(summary.split()) <= set(result["summary"])
    for table, columns in tables.items():
        assert set(columns.split()) <= set(result["tables"][table]["rows"][-1])
