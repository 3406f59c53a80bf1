"""Every analysis of a model, in the order of its tabs. Each line gives a page, a REST route and the downloads."""

from dataclasses import replace

from app.analyses.analysis import Analysis
from app.analyses.challenger.residual_boosting import RESIDUAL_BOOSTING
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
from app.analyses.model.selection.cross_validation import CROSS_VALIDATION
from app.analyses.model.selection.level_differences import LEVEL_DIFFERENCES
from app.analyses.model.selection.robust_errors import ROBUST_ERRORS
from app.analyses.model.selection.stability import BY_FOLD, BY_PERIOD
from app.analyses.model.selection.stepwise import STEPWISE
from app.analyses.model.selection.suggestions import COLUMN_SUGGESTIONS, INTERACTION_SUGGESTIONS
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
    _unpenalised(RESIDUALS),
    _unpenalised(INFLUENCE),
    _unpenalised(COLLINEARITY),
    _unpenalised(TWEEDIE_POWER),
    _unpenalised(BOX_COX),
    ROWS_USED,
    _unpenalised(COLUMN_SUGGESTIONS),
    _unpenalised(INTERACTION_SUGGESTIONS),
    _unpenalised(RESIDUAL_BOOSTING),
    _unpenalised(STEPWISE),
    _unpenalised(BY_PERIOD),
    _unpenalised(BY_FOLD),
    _unpenalised(LEVEL_DIFFERENCES),
    _unpenalised(ROBUST_ERRORS),
    CROSS_VALIDATION,
    PENALTY_PATH,
    ZONES,
]
