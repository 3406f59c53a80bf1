"""The zones of a large factor, and the evidence for them."""

from typing import Any

import numpy as np
lazy from scipy.cluster import hierarchy

from app.analyses.analysis import Analysis
from app.analyses.model.headline import headline_of
from app.analyses.model.subject import Judged, ModelOnData
from app.analyses.model.zones.study import Study, ZoneOptions, relativities, study_of, validation_of
from app.charts.zones import draw
from app.data.columns import Floats
from app.errors import counted, listed
from app.result import Heading, Notice, Result, Table, heading, result_of, show, table_of_columns
from app.segments.levels import east_scale

_METHODS = {"k_means": "K-means", "ward": "Ward"}
_MOST_BRANCHES = 60


def zones(subject: ModelOnData, options: ZoneOptions) -> Result:
    """Groups a large factor's levels on credibility-weighted residual experience, from the training rows alone."""
    study = study_of(subject, options)
    count, deviances = study.chosen.count, study.deviances
    place = next(at for at, each in enumerate(study.tried) if each is study.chosen)
    before, after = (deviances[0], deviances[place]) if deviances else (None, None)
    figures = {
        heading("column", "Factor", "text"): study.levels.column,
        heading("zones", "Zones", "count"): count,
        heading("method", "Method", "text"): _METHODS.get(study.method, f"{study.method.capitalize()} linkage"),
        heading("neighbours", "Neighbours smoothed over", "count"): study.credible.neighbours,
        heading("deviance_without", "Validation deviance without", "amount", shown=bool(deviances)): before,
        heading("deviance_with", "With zones", "amount", shown=bool(deviances)): after,
        heading("east_scale", "Length of a unit east", shown=False): (
            east_scale(study.coordinates) if study.coordinates is not None else None
        ),
    }
    tables = {"zones": _zone_table(study), "choice": _choice_table(study), "levels": _level_table(study).folded()}
    if study.tree is not None and count > 1:
        heights = np.append(0, study.tree[:, 2])
        figures[heading("cut", "Height of the cut", shown=False)] = heights[-count:][:2].mean()
        tables["tree"] = _tree_table(study.tree, count).folded()
    return result_of(_conclusion(study, before, after), figures, tables, _notices(subject, study, after))


def _conclusion(study: Study, before: float | None, after: float | None) -> str:
    levels = f"the {counted(len(study.levels.labels), 'level')} of {study.levels.column}"
    if study.chosen.count == 1:
        return f"No grouping of {levels} clearly improves on the model without it."
    lowest, highest = (show(each, "ratio") for each in relativities(study.base, study.chosen.effects)[[0, -1]])
    found = f"{study.chosen.count} zones group {levels}, with relativities from {lowest} to {highest}."
    if before is None or after is None:
        return f"{found} There are no validation rows to confirm them: split the dataset first."
    verb = "lower" if after < before else "do not hold up: they raise"
    return f"{found} They {verb} validation deviance by {show(abs(before - after), 'amount')}."


def _notices(subject: ModelOnData, study: Study, after: float | None) -> list[Notice]:
    notices = []
    if study.replaced:
        message = f"The zones take the place of {listed(study.replaced)}, and are measured on the model without."
        now, judged = headline_of(subject), validation_of(study.base)
        if judged and after and now.validation_deviance and now.validation_rows == judged.observations.rows:
            verdict = "better" if now.validation_deviance < after else "worse"
            message += f" As it stands it has {show(now.validation_deviance, 'amount')}, which is {verdict} than zones."
        notices.append(Notice(code="replaced_terms", message=message))
    if unseen := int((study.credible.credibility == 0).sum()):
        rule = "the zone that its neighbours suggest" if study.credible.neighbours else "the zone nearest the average"
        message = f"With no training experience: {counted(unseen, 'level')}. Each takes {rule}."
        notices.append(Notice(code="levels_without_experience", message=message))
    if study.coordinates is not None and (unplaced := int(np.isnan(study.coordinates).any(axis=1).sum())):
        message = f"With no coordinates: {counted(unplaced, 'level')}. Each is zoned on its own experience."
        notices.append(Notice(code="levels_without_coordinates", message=message))
    return notices


def _totals(study: Study, judged: Judged) -> list[Floats]:
    """Exposure, actual and expected for each level."""
    scored = judged.scored
    return [study.levels.total(judged.data, each) for each in (scored.exposure, scored.actual, scored.expected)]


def _ratio(actual: Floats, expected: Floats) -> Floats:
    return np.asarray(actual / np.where(expected > 0, expected, np.nan))


def _zone_table(study: Study) -> Table:
    def by_zone(judged: Judged) -> list[Any]:
        return [np.bincount(study.chosen.zone_of_level, each) for each in _totals(study, judged)]

    exposure, actual, expected = by_zone(study.base.judged("training"))
    columns: dict[Heading, Any] = {
        heading("zone", "Zone", "text"): study.names,
        heading("levels", "Levels", "count"): np.bincount(study.chosen.zone_of_level),
        heading("exposure", study.base.volume_name, "amount"): exposure,
        heading("actual", "Actual", "amount"): actual,
        heading("expected", "Expected", "amount"): expected,
        heading("relativity", "Relativity", "ratio"): relativities(study.base, study.chosen.effects),
        heading("training_ratio", "Training actual ÷ expected", "ratio"): _ratio(actual, expected),
    }
    if judged := validation_of(study.base):
        columns[heading("validation_ratio", "Validation actual ÷ expected", "ratio")] = _ratio(*by_zone(judged)[1:])
    note = "Training ratios overstate the differences, as those rows formed the zones. The relativity allows for that."
    return table_of_columns("Experience by zone", columns, note)


def _choice_table(study: Study) -> Table:
    columns: dict[Heading, Any] = {
        heading("zones", "Zones", "count"): [each.count for each in study.tried],
        heading("within", "Variance within zones", "percent"): [each.within for each in study.tried],
    }
    if study.deviances:
        columns[heading("deviance", "Validation deviance", "amount")] = study.deviances
    return table_of_columns("The number of zones", columns).folded()


def _level_table(study: Study) -> Table:
    exposure, actual, expected = _totals(study, study.base.judged("training"))
    columns: dict[Heading, Any] = {
        heading("level", study.levels.column, "text"): study.levels.labels,
        heading("zone", "Zone", "text"): np.array(study.names)[study.chosen.zone_of_level],
        heading("exposure", study.base.volume_name, "amount"): exposure,
        heading("ratio", "Actual ÷ expected", "ratio"): _ratio(actual, expected),
        heading("credibility", "Credibility", "percent"): study.credible.credibility,
        heading("relativity", "Credible relativity", "ratio"): relativities(study.base, study.credible.effect),
    }
    if study.coordinates is not None:
        columns[heading("east", "East", shown=False)], columns[heading("north", "North", shown=False)] = (
            study.coordinates.T
        )
    return table_of_columns("The zone of each level", columns)


def _tree_table(tree: Floats, count: int) -> Table:
    drawn = hierarchy.dendrogram(tree, max(_MOST_BRANCHES, count), "lastp", no_plot=True)
    across, up = np.array(drawn["icoord"]), np.array(drawn["dcoord"])
    columns: dict[Heading, Any] = {
        heading("height", "Height"): up[:, 1],
        heading("left_height", "Height of the left branch"): up[:, 0],
        heading("right_height", "Height of the right branch"): up[:, 3],
        heading("left", "Left", shown=False): across[:, 0],
        heading("right", "Right", shown=False): across[:, 3],
    }
    return table_of_columns("The last merges", columns)


def _applies(subject: ModelOnData) -> bool:
    spec = subject.model.spec
    return spec.link_name == "log" and (spec.fit_on == "training" or subject.dataset.split is None)


_NEEDS = "It needs a model with the log link, fitted on training rows."
ZONES = Analysis("zones", "Zones", ZoneOptions, zones, draw, _applies, _NEEDS, group="Suggestions")
