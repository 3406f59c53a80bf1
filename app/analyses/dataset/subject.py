"""A dataset with its roles: what every dataset analysis is given."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

import pandas as pd

from app import memory
from app.analyses.dataset.experience import measures_of
from app.data.candidates import IS_AN_ID, unfit_as_factors
from app.data.column_names import ideas_in
from app.data.dataset import Dataset
from app.data.profile import ColumnProfile
from app.data.roles import Roles


@dataclass(frozen=True)
class Book:
    name: str
    dataset: Dataset
    roles: Roles
    columns: Sequence[ColumnProfile]
    head: Callable[[int], pd.DataFrame]
    """The first rows, without loading whole columns."""
    whole_amounts: Collection[str] = ()
    """The columns that hold capped amounts whole."""

    @property
    def cache_key(self) -> tuple[str, object] | None:
        return (self.dataset.id, self.roles) if self.dataset.id else None

    @property
    def unsealed(self) -> Dataset:
        """The rows whose outcomes may be shown."""
        return self.dataset.part("training", "validation")

    @property
    def unfit(self) -> dict[str, str]:
        """Why each column that is no rating factor is not."""
        if not self.dataset.id:
            return unfit_as_factors(self.unsealed, self.roles)
        return memory.remember(self.dataset.id, self._unfit_key, lambda: unfit_as_factors(self.unsealed, self.roles))

    @property
    def knows_its_factors(self) -> bool:
        """Finding them reads every column, which a page should not wait for."""
        return memory.knows(self.dataset.id or "", self._unfit_key)

    @property
    def _unfit_key(self) -> tuple[str, Roles]:
        return "unfit to explore", self.roles

    @property
    def factors(self) -> list[str]:
        unfit = self.unfit
        return [name for name in self.dataset.types if name not in unfit]

    @property
    def year_columns(self) -> list[str]:
        """The columns that can place a row in a year, the likeliest first."""
        years = [
            each.name
            for each in self.columns
            if each.type != "date"
            and ideas_in(each.name) & {"years", "date"}
            and all(re.fullmatch(r"(19|20)\d\d(\.0|[/-]\d+)?", str(end)) for end in (each.min, each.max))
        ]
        distinct = {each.name: each.distinct for each in self.columns}
        # A year of birth or of manufacture has more values than a year of cover.
        years.sort(key=lambda name: distinct[name])
        dates = [name for name, kind in self.dataset.types.items() if kind == "date"]
        return list(dict.fromkeys(filter(None, [self.roles.date, *years, *dates])))

    def choices(self, source: str) -> dict[str, str]:
        """The first is the default."""
        if source == "measures":
            return {each.name: each.label for each in measures_of(self.roles)} | {"exposure": "Exposure"}
        names = self.year_columns if source == "years" else self._columns_by_interest()
        if source == "second_columns":
            names = names[1:] + names[:1]
        elif source == "columns_over_time":
            years = self.year_columns
            names.sort(key=lambda name: name in years)
        return {name: name for name in names}

    def _columns_by_interest(self) -> list[str]:
        """The rating factors first, and last the ids and constants, whose levels show nothing."""
        unfit, ids = self.unfit, (self.roles.policy_id, self.dataset.split)
        dull = {each.name for each in self.columns if each.distinct < 2 or each.name in ids}
        dull |= {name for name, reason in unfit.items() if reason == IS_AN_ID}
        types = self.dataset.types
        return sorted(types, key=lambda name: (name in dull, name in unfit, types[name] == "date"))

    def chosen(self, source: str, given: str | None, field: str) -> str:
        """An option's column, or its default."""
        name = given or next(iter(self.choices(source)))
        self.dataset.require(name, field)
        return name
