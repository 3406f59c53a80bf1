"""A profile likelihood in one parameter: its peak, 95% interval, table and chart, from few evaluations."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
lazy from scipy import interpolate, special

from app.charts.chart import OBSERVED, Chart, axis, chart, level_line, line, points
from app.result import Heading, Result, Table, heading, table_of_columns

_Z = float(special.ndtri(0.975))
_NOISE = 0.01


@dataclass(frozen=True)
class Profile:
    best: float
    seen: dict[float, float]
    """The log-likelihood wherever it has been worked out, the peak included."""
    bounds: tuple[float, float]

    def refine(self, log_likelihood: Callable[[float], float]) -> None:
        """Work it out at each end of the interval too, so that they do not rest on distant points."""
        for end in self.interval():
            self.seen[end] = log_likelihood(end)

    def drop(self, at: float) -> float:
        return max(self.seen[self.best] - self.seen[at], 0.0)

    def _signed_root(self) -> Callable[[object], np.ndarray[tuple[int], np.dtype[np.float64]]]:
        """The signed root of the likelihood ratio is nearly a straight line, so it interpolates well."""
        x = [at for at in sorted(self.seen) if at == self.best or self.drop(at) > _NOISE]
        x = x if len(x) > 1 else sorted(self.seen)
        roots = [np.sign(at - self.best) * np.sqrt(2 * self.drop(at)) for at in x]
        curve = interpolate.PchipInterpolator(x, roots, extrapolate=False)
        tangent = interpolate.make_interp_spline(x, roots, k=1)
        return lambda at: np.where(np.isnan(curve(at)), tangent(at), curve(at))

    def interval(self, z: float = _Z) -> tuple[float, float]:
        grid = np.linspace(*self.bounds, 20_001)
        lower, upper = np.interp([-z, z], np.maximum.accumulate(self._signed_root()(grid)), grid)
        return float(lower), float(upper)

    def figures(self, name: str, label: str) -> dict[Heading, object]:
        lower, upper = self.interval()
        return {
            heading(name, f"Likeliest {label}", "ratio"): self.best,
            heading("lower", "Lower 95%", "ratio"): lower,
            heading("upper", "Upper 95%", "ratio"): upper,
        }

    def tables(self, name: str, label: str) -> dict[str, Table]:
        value, drop = heading(name, label.capitalize()), heading("drop", "Below the peak", "money")
        x, grid = sorted(self.seen), np.linspace(*self.interval(2.5 * _Z), 61)
        likelihood = heading("log_likelihood", "Log-likelihood", "money")
        fits = {value: x, likelihood: [self.seen[at] for at in x], drop: [self.drop(at) for at in x]}
        near = {value: grid, drop: self._signed_root()(grid) ** 2 / 2}
        return {
            "profile": table_of_columns("Profile likelihood", fits, "The model is refitted at each value.").folded(),
            "peak": table_of_columns("Near the peak", near, "Interpolated between the refits.").folded(),
        }


def draw_profile(result: Result) -> list[Chart]:
    charts = []
    for table in result.tables.values():
        parameter = table.columns[0]
        traces = [
            line("Log-likelihood", table.values(parameter.name), [-drop for drop in table.values("drop")]),
            points("Estimate", [result.summary[parameter.name]], [0], OBSERVED),
        ]
        x, y = axis(parameter.label, hoverformat=".3f"), axis("Below the peak (dotted: 95% limit)")
        charts.append(chart(table.title, traces, x, y, is_wide=False, shapes=[level_line(-(_Z**2) / 2)]))
    return charts
