"""Every analysis of a challenger, in the order of its tabs."""

from typing import Any

from app.analyses.analysis import Analysis
from app.analyses.challenger.effects import DEPENDENCE, IMPORTANCE
from app.analyses.challenger.growth import GROWTH
from app.analyses.model.diagnostics.classification import CLASSIFICATION
from app.analyses.model.lift import LIFT

# A GLM's analysis can be here only if it reads nothing but the predictions of `judged`.
CHALLENGER_ANALYSES: list[Analysis[Any]] = [GROWTH, IMPORTANCE, DEPENDENCE, LIFT, CLASSIFICATION]
