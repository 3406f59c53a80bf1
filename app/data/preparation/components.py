"""Principal components of standardised numbers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field, model_validator
lazy from sklearn.decomposition import PCA

from app.data.candidates import unfit_as_factors
from app.data.column_names import PERIOD, POSTCODE
from app.data.columns import Floats
from app.data.dataset import Dataset
from app.data.preparation.step import NewColumn, NewColumns, OtherTables, Outcome, Stage, Step
from app.data.roles import Roles
from app.errors import InvalidInput, counted, listed
from app.frozen import Frozen
from app.result import Notice, Result, heading, result_of, show, table_of_columns

MOST_COLUMNS = 100


class Rotation(Frozen):
    means: tuple[float, ...]
    spreads: tuple[float, ...]
    loadings: tuple[tuple[float, ...], ...]
    """A row for each component."""


@dataclass(frozen=True)
class Analysed:
    rotation: Rotation
    report: Result


def likely_columns(data: Dataset, roles: Roles) -> list[str]:
    unfit = unfit_as_factors(data, roles)
    numbers = [name for name, kind in data.types.items() if kind == "number" and name not in unfit]
    return [name for name in numbers if not (POSTCODE.search(name) or PERIOD.fullmatch(name))][:MOST_COLUMNS]


def principal_components(data: Dataset, roles: Roles, columns: Sequence[str]) -> Analysed:
    """From the training rows that have every column."""
    if not 2 <= len(set(columns)) == len(columns) <= MOST_COLUMNS:
        cause = f"Components need from 2 to {MOST_COLUMNS} different numeric columns."
        raise InvalidInput(cause, "Name them between semicolons.", field="columns")
    for name in columns:
        data.require_numbers(name, "columns")
        if name in (roles.claim_count, roles.claim_amount):
            raise InvalidInput(f"'{name}' is an outcome, so it cannot rate a policy.", "Leave it out.", field="columns")
    training = data.part("training")
    values = _numbers(training, columns)
    values = values[np.isfinite(values).all(axis=1)]
    if len(values) <= len(columns):
        cause = f"Too few training rows have all of these columns: {len(values)}."
        raise InvalidInput(cause, "Leave out the columns that are mostly missing.", field="columns")
    if constant := [name for name, width in zip(columns, np.ptp(values, axis=0), strict=True) if width == 0]:
        raise InvalidInput(f"'{constant[0]}' is the same in every row that is used.", "Leave it out.", field="columns")
    means, spreads = values.mean(axis=0), values.std(axis=0, ddof=1)
    values -= means
    values /= spreads
    found = PCA(svd_solver="covariance_eigh").fit(values)
    rotation = Rotation(means=means.tolist(), spreads=spreads.tolist(), loadings=found.components_.tolist())
    return Analysed(rotation, _report(columns, found.explained_variance_, found.components_, len(values), training))


def _numbers(data: Dataset, columns: Sequence[str]) -> Floats:
    return np.column_stack([data.numbers(name) for name in columns])


def _report(columns: Sequence[str], variances: Floats, loadings: Floats, rows: int, training: Dataset) -> Result:
    shares, names = variances / variances.sum(), [f"PC{place}" for place in range(1, len(columns) + 1)]
    enough = int(np.searchsorted(shares.cumsum(), 0.9)) + 1
    leading = [columns[place] for place in np.argsort(-np.abs(loadings[0]))[:2]]
    scree: dict[Any, Any] = {
        heading("component", "Component", "text"): names,
        heading("variance", "Variance", "ratio"): variances,
        heading("share", "Share", "percent"): shares,
        heading("cumulative", "Cumulative", "percent"): shares.cumsum(),
    }
    weights: dict[Any, Any] = {heading("column", "Column", "text"): columns}
    weights |= {heading(name.lower(), name, "ratio"): row for name, row in zip(names, loadings, strict=True)}
    message = f"Left out: {counted(training.rows - rows, 'row')} with a missing value. Such a row has no components."
    return result_of(
        f"It takes {enough} of {len(columns)} components to hold 90% of the variance. "
        f"The first holds {show(shares[0], 'percent')}, and leans most on {' and '.join(leading)}.",
        {heading("rows", "Training rows", "count"): rows, heading("enough", "Components for 90%", "count"): enough},
        {
            "loadings": table_of_columns("Loadings", weights, "The weight of each standardised column."),
            "scree": table_of_columns("Variance by component", scree),
        },
        [Notice(code="incomplete_rows", message=message)] if rows < training.rows else [],
    )


class Components(Step):
    """Adds the first principal components of some numeric columns, learned from the training rows."""

    title: ClassVar[str] = "Principal components"
    kind: Literal["components"] = "components"
    columns: tuple[str, ...]
    count: int = Field(default=2, ge=1, le=MOST_COLUMNS)
    name: NewColumn = "pc"
    """The new columns are this with 1, 2 and so on."""
    rotation: Rotation | None = None
    """Filled in by the step, so that new rows get the same components."""

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.count > len(self.columns):
            raise InvalidInput("There cannot be more components than columns.", "Ask for fewer.", field="count")
        if found := self.rotation:
            sizes = set(map(len, (found.means, found.spreads, *found.loadings)))
            if sizes != {len(self.columns)} or len(found.loadings) < self.count or min(found.spreads) <= 0:
                raise InvalidInput("The rotation does not fit the columns.", "Leave it out.", field="rotation")
        return self

    def describe(self) -> str:
        return f"Add {counted(self.count, 'principal component')} of {listed(self.columns)}"

    @classmethod
    def suggest(cls, stage: Stage, other: Stage | None) -> dict[str, Any]:
        return {"columns": likely_columns(stage.data, stage.roles)}

    def makes_for_scoring(self) -> dict[str, tuple[str, ...]]:
        return {f"{self.name}{place}": self.columns for place in range(1, self.count + 1)}

    def columns_for_scoring(self, data: Dataset) -> NewColumns:
        assert self.rotation
        scaled = (_numbers(data, self.columns) - self.rotation.means) / self.rotation.spreads
        named = zip(self.makes_for_scoring(), self.rotation.loadings, strict=False)
        return {name: pd.Series((scaled * loadings).sum(axis=1)) for name, loadings in named}

    def apply(self, stage: Stage, others: OtherTables) -> Outcome:
        if self.rotation:
            for name in self.columns:
                stage.data.require_numbers(name, "columns")
            step, report = self, result_of("The components use the loadings that were learned before.", {})
        else:
            found = principal_components(stage.data, stage.roles, self.columns)
            step, report = self.replace(rotation=found.rotation), found.report
        return Outcome(stage.with_columns(step.columns_for_scoring(stage.data)), report, step)
