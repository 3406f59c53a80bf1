import numpy as np
import pandas as pd
import pytest

from app.data.preparation.split import Split
from app.data.preparation.step import Stage
from app.data.roles import Roles
from app.errors import InvalidInput
from tests.data.preparation.stages import dates, run, stage_of


def parts(frame, roles=None, **settings):
    return Split(**settings).apply(Stage(frame, roles or Roles()), None).stage.frame["split"]


@pytest.mark.parametrize("ids", [np.arange(20_000.0), pd.Series([f"P{n}" for n in range(20_000)], dtype="str")])
def test_a_policy_keeps_its_part_across_rows_and_extracts(ids):
    frame, roles = pd.DataFrame({"id": pd.Series(ids).repeat(2).reset_index(drop=True)}), Roles(policy_id="id")
    found = parts(frame, roles)
    assert (found.groupby(frame["id"]).nunique() == 1).all()
    assert found.value_counts(normalize=True).to_dict() == pytest.approx(
        {"training": 0.7, "validation": 0.2, "test": 0.1}, abs=0.012
    )
    assert list(parts(frame[::-3].reset_index(drop=True), roles)) == list(found[::-3])
    assert (parts(frame, roles, seed=2) == found).mean() == pytest.approx(0.7**2 + 0.2**2 + 0.1**2, abs=0.015)


def test_by_date():
    frame = pd.DataFrame({"start": pd.to_datetime(["2022-12-31", "2023-01-01", "2024-01-01", None]).as_unit("s")})
    found = parts(frame, by="date", column="start", validation_from="2023-01-01", test_from="2024-01-01")
    assert list(found) == ["training", "validation", "test", "training"]


def test_undated_rows_are_reported():
    step = Split(by="date", column="start", validation_from="2023-01-01")
    report = run(step, stage_of(start=dates("2022-12-31", "2023-01-01", None))).report
    assert [notice.code for notice in report.notices] == ["undated_rows"]


def test_from_a_column():
    frame = pd.DataFrame({"set": pd.Categorical(["Train", "valid", "TEST"]), "fold": [1.0, 2.0, 3.0]})
    assert list(parts(frame, by="column", column="set")) == ["training", "validation", "test"]
    assert list(parts(frame, by="column", column="fold", validation_levels=[3])) == [
        "training",
        "training",
        "validation",
    ]
    with pytest.raises(InvalidInput, match="name no part"):
        parts(frame, by="column", column="fold")
