"""Series of rates over time, their trends and forecasts, and the factor that carries a plan forward."""
