"""Every analysis of a model, in the order of its tabs. Each line gives a page, a REST route and the downloads."""

from dataclasses import replace

from app.analyses.analysis import Analysis
from app.analyses.model.deviance import DEVIANCE
from app.analyses.model.diagnostics.actual_expected import ACTUAL_EXPECTED, ACTUAL_EXPECTED_TWO_WAY
from app.analyses.model.diagnostics.box_cox import BOX_COX
from app.analyses.model.diagnostics.classification import CLASSIFICATION
from app.analyses.model.diagnostics.collinearity import COLLINEARITY
from app.analyses.model.diagnostics.influence import INFLUENCE
from app.analyses.model.diagnostics.residuals import RESIDUALS
from app.analyses.model.diagnostics.tweedie_power import TWEEDIE_POWER
from app.analyses.model.lift import LIFT
from app.analyses.model.overdispersion import OVERDISPERSION
from app.analyses.model.penalty_path import PENALTY_PATH
from app.analyses.model.relativities import RELATIVITIES
from app.analyses.model.rows_used import ROWS_USED
from app.analyses.model.selection.catalogue import SELECTION_ANALYSES
from app.analyses.model.selection.cross_validation import CROSS_VALIDATION
from app.analyses.model.subject import ModelOnData
from app.analyses.model.zones.analysis import ZONES


def _unpenalised(analysis: Analysis[ModelOnData]) -> Analysis[ModelOnData]:
    """For those that rest on standard errors or on tests, which a penalised fit does not have."""
    return replace(
        analysis,
        applies=lambda subject: not subject.model.spec.is_penalised and analysis.applies(subject),
        needs=f"{analysis.needs} It needs a model with no penalty, credibility or monotone term.".strip(),
    )


MODEL_ANALYSES: list[Analysis[ModelOnData]] = [
    RELATIVITIES,
    _unpenalised(DEVIANCE),
    LIFT,
    CLASSIFICATION,
    ACTUAL_EXPECTED,
    ACTUAL_EXPECTED_TWO_WAY,
    OVERDISPERSION,
    *map(_unpenalised, (RESIDUALS, INFLUENCE, COLLINEARITY, TWEEDIE_POWER, BOX_COX)),
    ROWS_USED,
    *(each if each is CROSS_VALIDATION else _unpenalised(each) for each in SELECTION_ANALYSES),
    PENALTY_PATH,
    ZONES,
]
