"""Columns that preparation steps make. Two datasets can each make a `zone`, and mean different things by it."""

from collections.abc import Collection, Iterable

from app.data.dataset import Dataset
from app.data.preparation.components import Components
from app.data.preparation.group_levels import GroupLevels
from app.data.preparation.scoring import ScoringSteps
from app.errors import InvalidInput, listed
from app.glm.terms.factor import Factor
from app.result import Notice


def with_derived(data: Dataset, made_by: ScoringSteps, needed: Collection[str], own: ScoringSteps) -> Dataset:
    """The rows with the needed columns, and with groups and components as `own` makes them."""
    own = ScoringSteps.behind(needed, own.steps, own.types)
    stale = _made_differently(own, made_by, is_learned=True)
    kept = {name: kind for name, kind in data.types.items() if name not in stale}
    if set(needed) <= set(kept):
        return data
    data, derivation = Dataset(kept, data.rows, data.series, split=data.split), own.derivation(needed, kept)
    for column in (source for sources in derivation.sources.values() for source in sources):
        data.require(column, "dataset")
    return derivation.run(data)


def merged(first: ScoringSteps, other: ScoringSteps, given: Collection[str]) -> ScoringSteps:
    """The first's steps, then those of the other that make a column that is not `given`."""
    if clashes := _made_differently(first, other, is_learned=True):
        raise InvalidInput(
            f"The models' datasets each have a column {listed(clashes)}, but form it differently.",
            "Give one of them another name, or fit the models on one dataset.",
            field="models",
        )
    known = {*given, *_made(first)}
    steps = [step for step in other.steps if not known >= set(step.makes_for_scoring())]
    return ScoringSteps(steps=(*first.steps, *steps), types=(other.types if steps else {}) | first.types)


def doubts(made_by: ScoringSteps, needed: Collection[str], own: ScoringSteps, whose: str) -> list[Notice]:
    """An age at a later date is still an age, so such a column is taken as the rows have it."""
    columns = [column for column in _made_differently(own, made_by, is_learned=False) if column in needed]
    message = f"This dataset works out {listed(columns)} in another way than {whose} did. Its own values are rated."
    return [Notice(code="derived_differently", message=message)] * bool(columns)


class Groups(Factor):
    other: str | None
    """The group that takes every value that is not listed, though not a missing one."""


def groupings(steps: ScoringSteps) -> dict[str, Groups]:
    """For each column that groups another, such as a postcode's zone: the groups as levels of that other."""
    return {
        step.name: Groups(
            name=step.name,
            column=step.column,
            levels=[group.name for group in step.groups],
            members=[list(group.levels) for group in step.groups],
            other=step.groups[step.place_of_other].name if step.place_of_other >= 0 else None,
        )
        for step in steps.steps
        if isinstance(step, GroupLevels)
    }


def ungrouped(columns: Iterable[str], steps: ScoringSteps) -> list[str]:
    """The columns, with each that groups another replaced by that other."""
    found = list(columns)
    for name, groups in reversed(groupings(steps).items()):
        found = [groups.column if column == name else column for column in found]
    return list(dict.fromkeys(found))


def derivations(columns: Collection[str], steps: ScoringSteps) -> list[str]:
    """How each of these columns that a step makes is worked out, in the order of working."""
    return [
        f"The column {', '.join(step.makes_for_scoring())} is derived before rating. {step.describe()}."
        for step in ScoringSteps.behind(columns, steps.steps, {}).steps
    ]


def _made(steps: ScoringSteps) -> dict[str, object]:
    return {column: step for step in steps.steps for column in step.makes_for_scoring()}


def _made_differently(own: ScoringSteps, other: ScoringSteps, *, is_learned: bool) -> list[str]:
    """`is_learned` chooses the columns that rest on groups or components, which belong to their model, or the rest."""
    found, theirs = [], _made(other)
    for column in (column for column in _made(own) if column in theirs):
        ours, others = (ScoringSteps.behind([column], each.steps, {}).steps for each in (own, other))
        differing = [step for step in ours if step not in others]
        if differing and is_learned == any(isinstance(step, GroupLevels | Components) for step in differing):
            found.append(column)
    return found
