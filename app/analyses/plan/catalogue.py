"""Every analysis of one plan. Each line gives a REST route and the downloads."""

from app.analyses.analysis import Analysis
from app.analyses.plan.rate_tables import RATE_TABLES
from app.analyses.plan.totals import TOTALS
from app.rating.on_book import PlanOnBook

PLAN_ANALYSES: list[Analysis[PlanOnBook]] = [
    TOTALS,
    RATE_TABLES,
]
