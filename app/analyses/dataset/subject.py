"""A dataset with its roles: what every dataset analysis is given."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import pandas as pd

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

    @property
    def cache_key(self) -> tuple[str, object] | None:
        return (self.dataset.id, self.roles) if self.dataset.id else None

    def choices(self, source: str) -> dict[str, str]:
        return {column: column for column in self.dataset.types}
