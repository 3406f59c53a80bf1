"""From a model and some options to its zones."""

from dataclasses import dataclass

import numpy as np
from pydantic import Field

from app.analyses.analysis import chosen_from
from app.analyses.model.subject import Judged, ModelOnData
from app.data.candidates import unfit_as_factors
from app.data.columns import Floats
from app.errors import InvalidInput, counted
from app.frozen import Frozen
from app.glm.at_estimates import deviance_of_rates
from app.glm.fit import fit_model
from app.glm.terms.factor import MOST_LEVELS
from app.segments.credibility import Credible, credible_effects
from app.segments.levels import Levels, coordinates_by_name, east_scale, standardised
from app.segments.zoning import Method, Zoning, best_of, require_room, zonings

# Together, the attributes spread the levels half as far as their experience does.
_ATTRIBUTE_WEIGHT = 0.5


class ZoneOptions(Frozen):
    column: str | None = chosen_from("columns", "Factor", "The one whose levels to group.", empty="Largest")
    longitude: str | None = chosen_from("columns", "Longitude", "Or an easting.", empty="Automatic")
    latitude: str | None = chosen_from("columns", "Latitude", "Or a northing.", empty="Automatic")
    attributes: str = Field(default="", title="Also group on", description="Numeric columns, between semicolons.")
    method: Method = Field(default="k_means", title="Method")
    contiguous: bool = Field(default=False, title="Contiguous", description="Keeps each zone in one piece.")
    neighbours: int | None = Field(
        default=None, ge=0, le=256, title="Neighbours", description="To smooth over. Cross-validated unless given."
    )
    zones: int | None = Field(default=None, ge=2, le=100, title="Number of zones", description="Chosen unless given.")


@dataclass(frozen=True)
class Study:
    base: ModelOnData
    """The model without the terms that the zones replace."""
    replaced: list[str]
    levels: Levels
    coordinates: Floats | None
    method: Method
    credible: Credible
    tried: list[Zoning]
    deviances: list[float] | None
    """On validation rows, for each that was tried."""
    chosen: Zoning
    tree: Floats | None

    @property
    def names(self) -> list[str]:
        return [f"Zone {number}" for number in range(1, self.chosen.count + 1)]


def zone_column(column: str) -> str:
    return f"{column[:180]}_zone"


def relativities(subject: ModelOnData, effects: Floats) -> Floats:
    """A lognormal's residuals are differences of logs, and the other families' are shares of the expected value."""
    return np.exp(effects) if subject.model.spec.family == "lognormal" else 1 + effects


def validation_of(subject: ModelOnData) -> Judged | None:
    return subject.judged("validation") if "validation" in subject.parts() else None


def study_of(subject: ModelOnData, options: ZoneOptions) -> Study:
    return subject.remember(("zones", subject.roles, options), lambda: _study(subject, options))


def _study(subject: ModelOnData, options: ZoneOptions) -> Study:
    column, unfit = options.column or largest_factor(subject), _unfit(subject)
    if column is None:
        raise InvalidInput("No column looks like a factor with many levels.", "Choose one.", field="column")
    levels = _levels(subject, column, unfit)
    axes = _coordinate_columns(levels, options)
    attributes = list(dict.fromkeys(name.strip() for name in options.attributes.split(";") if name.strip()))
    for field, name in [
        *(("attributes", each) for each in attributes),
        *zip(("longitude", "latitude"), axes, strict=False),
    ]:
        subject.dataset.require_numbers(name, field)
        _refuse_unfit(name, unfit, field)
    # Contiguity needs a tree, and the page cannot tell a method that was chosen from its default.
    method: Method = "ward" if options.contiguous and options.method == "k_means" else options.method
    require_room(len(levels.labels), method, options.contiguous)
    if not (axes or attributes) and options.neighbours:
        raise InvalidInput("Smoothing needs coordinates or attributes.", "Choose their columns.", field="neighbours")

    coordinates = levels.means(axes) if axes else None
    places = None if coordinates is None else coordinates * (east_scale(coordinates), 1)
    traits = standardised(levels.means(attributes)) if attributes else None
    earlier = (name for name in subject.dataset.types if name.startswith(zone_column(levels.column)))
    base, replaced = _without(subject, {levels.column, *axes, *earlier})
    residuals = levels.residuals(base.model, base.observations, subject.roles.policy_id)
    credible = credible_effects(residuals, traits if places is None else places, options.neighbours)
    volume = residuals.volume.sum(axis=1)
    points = credible.effect[:, None] / max(float(credible.effect[volume > 0].std()), 1e-6)
    if traits is not None:
        points = np.hstack([points, traits * _ATTRIBUTE_WEIGHT / np.sqrt(len(attributes))])
    tried, tree = zonings(
        points, credible.effect, volume, method, places if options.contiguous else None, options.zones
    )

    deviances = None
    if judged := validation_of(base):
        rows = levels.of_rows(judged.data)
        factors = (
            relativities(base, each.effects)[each.zone_of_level[rows]] if each.count > 1 else 1 for each in tried
        )
        deviances = [deviance_of_rates(base.model, judged.observations, judged.scored.rate * each) for each in factors]
    chosen = next((each for each in tried if each.count == options.zones), None) or best_of(
        tried, deviances, base.model.fit.dispersion or 0
    )
    return Study(base, replaced, levels, coordinates, method, credible, tried, deviances, chosen, tree)


def _unfit(subject: ModelOnData) -> dict[str, str]:
    unfit = unfit_as_factors(subject.dataset.part("training"), subject.roles)
    return unfit | {subject.model.spec.response: "It is the response."}


def largest_factor(subject: ModelOnData) -> str | None:
    """The largest that the coordinates locate, or else the largest in text."""
    data, unfit = subject.dataset, _unfit(subject)
    axes = coordinates_by_name(data)
    names = [name for name, kind in data.types.items() if name not in (*unfit, *axes) and kind != "date"]
    names.sort(key=lambda name: -data.coded(name).size)
    names = [name for name in names if data.coded(name).size <= min(MOST_LEVELS, data.rows / 2)]
    located = (name for name in names if axes and all(map(Levels.of(data, name).determines, axes)))
    return next(located, None) or next((name for name in names if data.types[name] == "text"), None)


def _levels(subject: ModelOnData, column: str, unfit: dict[str, str]) -> Levels:
    subject.dataset.require(column, "column")
    size = subject.dataset.coded(column).size - 1
    _refuse_unfit(column, unfit, "column")
    if not 3 <= size <= MOST_LEVELS:
        cause = f"'{column}' has {counted(size, 'level')}, and zones need from 3 to {MOST_LEVELS:,}."
        raise InvalidInput(cause, "Choose another factor, or derive a coarser one.", field="column")
    return Levels.of(subject.dataset, column)


def _refuse_unfit(name: str, unfit: dict[str, str], field: str) -> None:
    if name in unfit:
        raise InvalidInput(f"'{name}' cannot form zones. {unfit[name]}", "Choose another column.", field=field)


def _coordinate_columns(levels: Levels, options: ZoneOptions) -> list[str]:
    named = coordinates_by_name(levels.dataset)
    if options.longitude or options.latitude:
        east, north = named or ["", ""]
        axes = [options.longitude or east, options.latitude or north]
        if not all(axes) or axes[0] == axes[1]:
            raise InvalidInput("Coordinates need two different columns.", "Choose east and north.", field="latitude")
        return axes
    if named and all(map(levels.determines, named)):
        return named
    if options.contiguous:
        raise InvalidInput("Contiguous zones need coordinates.", "Choose east and north.", field="contiguous")
    return []


def _without(subject: ModelOnData, columns: set[str]) -> tuple[ModelOnData, list[str]]:
    """Terms on these columns have already taken up the experience that the zones are to be formed from."""
    model = subject.model
    replaced = [term.name for term in model.terms if columns & set(term.columns)]
    if not replaced:
        return subject, []
    spec = model.spec.replace(terms=[term for term in model.spec.terms if term.title not in replaced])
    smaller = subject.remember(("without", *replaced), lambda: fit_model(subject.dataset, spec, model))
    return ModelOnData(smaller, subject.dataset, subject.name, roles=subject.roles), replaced
