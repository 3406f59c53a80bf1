"""Every analysis of a model, in the order of its tabs. Each line gives a page, a REST route and the downloads."""

from app.analyses.analysis import Analysis
from app.analyses.model.deviance import DEVIANCE
from app.analyses.model.lift import LIFT
from app.analyses.model.overdispersion import OVERDISPERSION
from app.analyses.model.relativities import RELATIVITIES
from app.analyses.model.rows_used import ROWS_USED
from app.analyses.model.subject import ModelOnData

MODEL_ANALYSES: list[Analysis[ModelOnData]] = [
    RELATIVITIES,
    DEVIANCE,
    LIFT,
    OVERDISPERSION,
    ROWS_USED,
]
