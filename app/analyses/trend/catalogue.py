"""The analyses of a trend, in the order of their tabs."""

from app.analyses.trend.autocorrelation import RESIDUALS, STATIONARITY
from app.analyses.trend.backtest import BACKTEST
from app.analyses.trend.forecast import FORECAST
from app.analyses.trend.spans import TREND_TABLE

TREND_ANALYSES = (FORECAST, TREND_TABLE, BACKTEST, STATIONARITY, RESIDUALS)
