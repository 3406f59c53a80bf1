import pandas as pd
import pytest

from app.data.preparation.lookup import Lookup
from app.errors import InvalidInput
from tests.data.preparation.stages import dates, run, stage_of, values

ROWS = stage_of(postcode=[1000, 2000, 9, None])


def test_a_settled_lookup_replays_and_scores_without_its_dataset():
    table = stage_of(
        Postcode=["01000", "2000", "2000", None],
        zone=["01", "B", "B", "C"],
        density=[1.5, None, None, 3],
        since=dates("2020-01-01", None, None, None),
    )
    outcome = run(Lookup(dataset="t", **Lookup.suggest(ROWS, table)), ROWS, table)
    assert values(outcome.stage.frame.zone) == ["01", "B", None, None]
    assert set(outcome.report.tables["unmatched"].values("key")) == {"9", None}
    stored = Lookup.model_validate_json(outcome.settled.model_dump_json())
    pd.testing.assert_frame_equal(run(stored, ROWS).stage.frame, outcome.stage.frame)
    assert values(stored.columns_for_scoring(stage_of(postcode=[5, 1000]).data)["density"]) == [None, 1.5]


def test_conflicting_keys_are_refused():
    with pytest.raises(InvalidInput, match="more than one zone, on rows 1 and 2"):
        run(Lookup(dataset="t", column="postcode", key="code"), ROWS, stage_of(code=["9", "09"], zone=["A", "B"]))
