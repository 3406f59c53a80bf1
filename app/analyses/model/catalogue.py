"""Every analysis of a model, in the order of its tabs. Each line gives a page, a REST route and the downloads."""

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
from app.analyses.model.relativities import RELATIVITIES
from app.analyses.model.rows_used import ROWS_USED
from app.analyses.model.selection.catalogue import SELECTION_ANALYSES
from app.analyses.model.subject import ModelOnData

MODEL_ANALYSES: list[Analysis[ModelOnData]] = [
    RELATIVITIES,
    DEVIANCE,
    LIFT,
    CLASSIFICATION,
    ACTUAL_EXPECTED,
    ACTUAL_EXPECTED_TWO_WAY,
    OVERDISPERSION,
    RESIDUALS,
    INFLUENCE,
    COLLINEARITY,
    TWEEDIE_POWER,
    BOX_COX,
    ROWS_USED,
    *SELECTION_ANALYSES,
]
