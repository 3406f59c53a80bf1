import pytest

from app.data.dataset import Dataset
from app.errors import InvalidInput
from app.glm.edits import ChangeTerm, Group, Ungroup
from app.glm.fit import fit_model
from app.glm.observations import observe
from tests.glm.books import bands, book, factor, fit, rates, statuses, table

BOOK = book()


def edited(model, edit):
    data = Dataset.of(BOOK)
    return fit_model(data, edit.apply(model, observe(data, model.spec, ("training",))))


def test_a_fixed_level_keeps_its_base_when_a_heavier_group_is_made():
    model = edited(fit(BOOK, [factor("zone", fixed={"d": 2})]), Group(term="zone", levels=["b", "c"]))
    base, fixed = rates(model, table(zone=["a", "d"]))
    assert fixed / base == pytest.approx(2)


def test_a_fixed_band_keeps_its_base_when_that_is_cut():
    model = fit(BOOK, [bands("age", [25, 55], fixed={"<25": 2})])
    model = edited(model, ChangeTerm(term="age", changes={"cuts": [25, 40, 55]}))
    fixed, base = rates(model, table(age=[20, 30]))
    assert fixed / base == pytest.approx(2)


def test_a_base_that_is_a_group_can_join_a_larger_one():
    model = fit(BOOK, [factor("zone", groups={"outer": ["c", "d"]}, base="outer")])
    model = edited(model, Group(term="zone", levels=["outer", "b"], name="rest"))
    assert statuses(model, "zone") == {"a": "estimated", "rest": "base"}


def test_the_base_of_fixed_levels_cannot_be_split():
    model = fit(BOOK, [factor("zone", groups={"inner": ["b", "c"]}, fixed={"d": 2})])
    with pytest.raises(InvalidInput, match="present base"):
        edited(model, Ungroup(term="zone", levels=["inner"]))
