"""A peril's base rate and tables from the product of log-link models."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from app.data.columns import MISSING, Floats, label_of, level_key, natural_order
from app.data.dataset import Dataset
from app.data.reading.rows import read_rows
from app.errors import InvalidInput, listed
from app.glm.estimation import design_of
from app.glm.fitted import FittedModel
from app.glm.terms.bands import Bands
from app.glm.terms.curve import Curve
from app.glm.terms.factor import Factor
from app.glm.terms.interaction import Interaction
from app.glm.terms.term import Term
from app.rating.axes import common_axis
from app.rating.tables import RateTable
from app.rating.tariff import Peril
from app.result import Notice

_MOST_CELLS = 100_000


@dataclass(frozen=True)
class _Effect:
    """A fitted term, with its control columns held."""

    term: Term
    coefficients: Floats
    held: Mapping[str, Any]
    fallback: float | None = None
    """Its log effect at a level that it lacks, if it has a rule for one."""

    @property
    def rated_parts(self) -> list[Term]:
        return [part for part in _parts(self.term) if part.columns[0] not in self.held]

    @property
    def columns(self) -> frozenset[str]:
        return frozenset(self.term.columns) - set(self.held)

    def at(self, frame: pd.DataFrame) -> tuple[Floats, list[int]]:
        """Its log effects, and the rows with a level that its model never saw, which take its average."""
        data = Dataset.of(frame.assign(**self.held))
        effects = design_of(data, [self.term]).times(np.append(0, self.coefficients))
        unseen = [
            row for part in _parts(self.term) for each in part.remarks(data) if each.is_error for row in each.rows
        ]
        if self.fallback is not None:
            effects[unseen] = self.fallback
            return effects, []
        is_level_term = isinstance(self.term, Factor | Bands)
        effects[unseen] = (
            np.log(np.average(np.exp(self.coefficients), weights=getattr(self.term, "weights", None) or None))
            if is_level_term
            else 0
        )
        return effects, unseen


@dataclass(frozen=True)
class Tabulated:
    peril: Peril
    held: dict[str, Any]
    """The value at which each control column is held."""
    notices: list[Notice]


def tabulate(
    name: str,
    models: Sequence[FittedModel],
    data: Dataset,
    exposure: Floats,
    controls: Mapping[str, str],
    cuts: Mapping[str, Sequence[float]],
    known: Mapping[str, Peril],
) -> Tabulated:
    """`controls` gives values for control columns, and `cuts` bands for curves, in place of the defaults.

    `known` has the peril behind each offset column that holds an earlier plan's rates. Its tables replace it.
    """
    offsets = [offset for model in models for offset in model.spec.offsets]
    replaced = [offset for offset in offsets if offset.column in known and offset.scale == "multiplier"]
    earlier = [known[offset.column] for offset in replaced]
    held: dict[str, Any] = {}
    effects = [_effect_of(table) for peril in earlier for table in peril.tables]
    for model in models:
        for term, span in model.spans():
            controlled = [part for part in _parts(term) if part.control]
            if term.control and not controlled:
                continue
            for part in controlled:
                held.setdefault(part.columns[0], _control_value(part, model, controls.get(part.columns[0])))
            own = {part.columns[0]: held[part.columns[0]] for part in controlled}
            fallback = 0.0 if getattr(term, "credibility", None) else None
            effects.append(_Effect(term, np.array(model.coefficients[span]), own, fallback))

    axes, examples = {}, {}
    for column in dict.fromkeys(part.columns[0] for effect in effects for part in effect.rated_parts):
        parts = [part for effect in effects for part in effect.rated_parts if part.columns == (column,)]
        curves = [effect for effect in effects if column in effect.columns]
        axes[column], examples[column] = common_axis(
            parts, data, exposure, _CurveEffects(column, curves), cuts.get(column)
        )

    log_base_rate, tables, notices = sum(model.coefficients[0] for model in models), [], []
    for columns in dict.fromkeys(effect.columns for effect in effects):
        ordered = [column for column in axes if column in columns]
        frame = _every_combination({column: examples[column] for column in ordered})
        found = [effect.at(frame) for effect in effects if effect.columns == columns]
        total = np.sum([values for values, _ in found], axis=0)
        if not ordered:
            log_base_rate += total[0]
            continue
        table = RateTable(
            name=" × ".join(ordered), axes=tuple(axes[column] for column in ordered), relativities=(1.0,) * len(total)
        )
        log_base_rate += total[table.base]
        fallbacks = [each.fallback for each in effects if each.columns == columns]
        fallback = None if None in fallbacks else np.exp(sum(filter(None, fallbacks)) - total[table.base])
        tables.append(table.replace(relativities=np.exp(total - total[table.base]).tolist(), fallback=fallback))
        if len(ordered) == 1 and (unseen := sorted({row for _, rows in found for row in rows})):
            levels = listed(table.labels[row] for row in unseen)
            message = f"{table.name}: one model was not fitted on {levels}, and gives its average relativity there."
            notices.append(Notice(code="level_not_in_every_model", message=message))
    log_base_rate += sum(np.log(peril.base_rate * (1 + peril.large_loss_loading)) for peril in earlier)
    offsets = [each for each in offsets if each not in replaced] + [each for peril in earlier for each in peril.offsets]
    peril = Peril(name=name, base_rate=np.exp(log_base_rate), tables=tuple(tables), offsets=tuple(offsets))
    if held:
        values = listed(f"{column} = {label_of(value)}" for column, value in held.items())
        notices.append(Notice(code="controls_held", message=f"Controls are held at {values}."))
    return Tabulated(peril, held, notices)


@dataclass(frozen=True)
class _CurveEffects:
    column: str
    effects: Sequence[_Effect]

    def __call__(self, numbers: Floats) -> Floats:
        main, by_level = np.zeros((1, len(numbers))), [np.zeros((1, len(numbers)))]
        for effect in self.effects:
            curve = _parts(effect.term)[-1]
            if isinstance(curve, Curve) and curve.column == self.column:
                values = effect.coefficients.reshape(-1, curve.width) @ curve.rows_at(numbers)
                if curve is effect.term:
                    main += values
                else:
                    by_level.append(values)
        return main + np.vstack(by_level)


def _effect_of(table: RateTable) -> _Effect:
    first, *others = table.axes
    term = Interaction(name=table.name, by=first, other=others[0]) if others else first
    return _Effect(term, np.log(table.relativities), {}, table.fallback and np.log(table.fallback))


def _parts(term: Term) -> list[Term]:
    return [term.by, term.other] if isinstance(term, Interaction) else [term]


def _every_combination(examples: Mapping[str, pd.Series[Any]]) -> pd.DataFrame:
    shape = [len(values) for values in examples.values()]
    if np.prod(shape) > _MOST_CELLS:
        raise InvalidInput(
            f"The table of {' × '.join(examples)} would have {np.prod(shape):,} cells.",
            "Give coarser cuts.",
            field="cuts",
        )
    places = np.indices(shape).reshape(len(shape), int(np.prod(shape)))
    columns = {
        column: values.array.take(place) for (column, values), place in zip(examples.items(), places, strict=True)
    }
    return pd.DataFrame(columns, index=range(places.shape[1]))


def _control_value(term: Term, model: FittedModel, chosen: str | None) -> Any:
    """The latest level, or the top of the range, unless one is chosen."""
    column = term.columns[0]
    if isinstance(term, Factor):
        # Which member of a group is held matters to another model that tells them apart.
        members = term.members[term.latest if chosen is None else term.find(chosen)]
        named = [member for member in members if level_key(member) == level_key(chosen or "")]
        label = max(named or members, key=lambda member: (member != MISSING, natural_order(member)))
        return read_rows([{column: None if label == MISSING else label}], {column: model.column_types[column]}).frame[
            column
        ][0]
    assert isinstance(term, Bands | Curve)
    try:
        value = term.high if chosen is None else float(chosen)
    except ValueError:
        value = np.nan
    if not term.low <= value <= term.high:
        cause = f"The control '{column}' must be held at a number from {term.low:g} to {term.high:g}."
        raise InvalidInput(cause, "Use the trend factor to go further.", field=f"controls.{column}")
    return value
