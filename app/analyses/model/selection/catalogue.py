"""The analyses that help to choose terms, in the order of their tabs."""

from app.analyses.analysis import Analysis
from app.analyses.challenger.residual_boosting import RESIDUAL_BOOSTING
from app.analyses.model.selection.cross_validation import CROSS_VALIDATION
from app.analyses.model.selection.level_differences import LEVEL_DIFFERENCES
from app.analyses.model.selection.robust_errors import ROBUST_ERRORS
from app.analyses.model.selection.stability import BY_FOLD, BY_PERIOD
from app.analyses.model.selection.stepwise import STEPWISE
from app.analyses.model.selection.suggestions import COLUMN_SUGGESTIONS, INTERACTION_SUGGESTIONS
from app.analyses.model.subject import ModelOnData

SELECTION_ANALYSES: list[Analysis[ModelOnData]] = [
    COLUMN_SUGGESTIONS,
    INTERACTION_SUGGESTIONS,
    RESIDUAL_BOOSTING,
    STEPWISE,
    BY_PERIOD,
    BY_FOLD,
    LEVEL_DIFFERENCES,
    ROBUST_ERRORS,
    CROSS_VALIDATION,
]
