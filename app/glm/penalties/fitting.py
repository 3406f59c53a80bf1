"""Fits with a penalty, credibility or a monotone term: Newton's method with a penalised step."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from app.data.columns import Flags, Floats
from app.errors import FitFailed, InvalidInput, listed
from app.glm.aliasing import independent_columns
from app.glm.empty_cells import empty_cells
from app.glm.estimation import Estimate, design_of, estimate, held_coefficients, priced, tolerance_for
from app.glm.evaluation import Evaluation, Optimum
from app.glm.families import Distribution
from app.glm.observations import Observations
from app.glm.penalties.layout import is_shrunk, is_stepped, layout_of
from app.glm.penalties.quadratic import Costs, Curvature, penalised_minimum
from app.glm.starting import starting_coefficients
from app.glm.terms.levels import LevelTerm
from app.glm.terms.term import Term, spans_of
from app.glm.working import working_rows
from app.progress import report
lazy from app.glm import coded_glm

_MOST_ITERATIONS = 200
_QUICK_ENOUGH = 0.05
# A smaller change of any log rate cannot overshoot, and so needs no pass to check the deviance.
_SAFE_STEP = 0.05
_LEAST_SPREAD = 1e-3
_FIRST_SPREAD = 0.2
# Where log rates are this far apart, some may be on their way to infinity.
_FAR_OFF = 8.0


class PenalisedFit:
    """One set of rows and terms. Each `solve` starts from the last, so a path of penalties is cheap."""

    def __init__(
        self, observations: Observations, distribution: Distribution, terms: Sequence[Term], *, has_penalty: bool
    ) -> None:
        # Fusing is the penalty's work. Where that does not reach, the levels are ordinary, and may have no claims.
        terms = [
            term.model_copy(update={"fused": False})
            if isinstance(term, LevelTerm) and not is_shrunk(term, has_penalty)
            else term
            for term in terms
        ]
        self._observations, self._terms = observations, terms
        self._plain = [term for term in terms if not (is_shrunk(term, has_penalty) or is_stepped(term))]
        design, rows = design_of(observations.data, terms), working_rows(observations, distribution)
        held, self._statuses = held_coefficients(terms, distribution, design.width)
        self._in_limit, self._unused = self._set_aside(distribution, has_penalty)
        weight = rows.weight if self._in_limit is None else np.where(self._in_limit, 0.0, rows.weight)
        free = self._statuses == "estimated"
        self._glm = coded_glm.CodedGLM(rows.response, design, distribution, weight, rows.offset, held, free)
        self._total_weight = float(observations.weight.sum())
        self._layout = layout_of(observations, terms, free, has_penalty, None)
        self._order = np.searchsorted(np.flatnonzero(free), self._layout.places)
        self._parameters = np.zeros(len(self._order))
        self._parameters[0] = starting_coefficients(observations, distribution, [])[0]
        self._here, self._iterations = self._at(self._parameters), 0
        self._curvature: Curvature | None = None
        self._costs = self._layout.costs(0, 0, {})
        self._dispersion = 1.0 if distribution.family.fixed_dispersion else self._here.dispersion
        self._usual_spread = _FIRST_SPREAD * (1 if distribution.is_multiplicative else abs(self._parameters[0]) or 1)
        self.spreads = {
            index: self._usual_spread if spread == "estimate" else spread
            for index, term in enumerate(terms)
            if (spread := getattr(term, "credibility", None)) is not None
        }
        """By the place of each credibility term: the standard deviation of its levels' true effects."""
        if any(isinstance(term, LevelTerm) and term.fused and not (term.is_ordered or term.monotone) for term in terms):
            self._rank_levels(has_penalty)

    @property
    def coefficients(self) -> Floats:
        return np.asarray(self._glm.with_held(self._free_coefficients(self._parameters)))

    @property
    def priced(self) -> Floats:
        return priced(self._terms, self.coefficients, self._unused, self._glm.distribution)

    @property
    def deviance(self) -> float:
        """At the last point evaluated, which is one negligible step short."""
        return self._here.deviance

    @property
    def nonzero(self) -> int:
        return int(np.count_nonzero(self._parameters))

    def largest_lambda(self, alpha: float) -> float:
        """The least penalty at which the lasso keeps nothing. Ridge never quite does, and is taken as nearly lasso."""
        layout = self._layout
        costs = self._costs_for(0, 0)
        barred = np.where(layout.weight > 0, np.inf, 0)
        self._parameters = np.where(layout.weight > 0, 0, self._parameters)
        self._here = self._at(self._parameters)
        self._minimise(replace(costs, up=costs.up + barred, down=costs.down + barred), 1e4)
        score = layout.score(self._here.score[self._order])
        pull = (
            np.maximum(score * layout.can_rise, -score * layout.can_fall)[layout.weight > 0]
            / layout.weight[layout.weight > 0]
        )
        if not pull.max(initial=0) > 0:
            raise InvalidInput("No term of this model can be penalised.", "Add terms that are not controls.")
        return float(pull.max() / self._total_weight / max(alpha, 1e-3))

    def solve(self, alpha: float, strength: float, *, looseness: float = 1) -> None:
        self._minimise(self._costs_for(alpha, strength), looseness)

    def solve_with_spreads(self, alpha: float, strength: float) -> None:
        """Estimated spreads by turns with the fit: the sum of a term's squared effects over its degrees of freedom."""
        wanted = [index for index in self.spreads if getattr(self._terms[index], "credibility", None) == "estimate"]
        trail: dict[int, list[float]] = {index: [] for index in wanted}
        for _ in range(60 if self.spreads else 0):
            report(0, "Estimating credibility")
            self.solve(alpha, strength, looseness=1e8)
            degrees, before = self._degrees_of_freedom(), (self._dispersion, *self.spreads.values())
            if not self._glm.distribution.family.fixed_dispersion:
                self._dispersion = self._here.pearson / max(self._observations.rows - degrees.sum(), 1)
            for index in wanted:
                own = self._layout.term_of == index
                spread = np.sqrt(self._parameters[own] @ self._parameters[own] / max(degrees[own].sum(), 1e-12))
                self.spreads[index] = max(
                    _hastened(trail[index], float(spread)), _LEAST_SPREAD * self._usual_spread / _FIRST_SPREAD
                )
            if np.allclose(before, (self._dispersion, *self.spreads.values()), rtol=1e-3, atol=0):
                break
        self.solve(alpha, strength)

    def estimate(self) -> Estimate:
        """Its `parameters` are effective degrees of freedom, rounded."""
        self._here = self._at(self._parameters)
        self._refuse_rates_that_ran_off()
        self._refuse_rates_at_the_edge()
        optimum = Optimum(self.coefficients, self._here, np.zeros(len(self._order)), self._iterations)
        parameters = round(self._degrees_of_freedom().sum() + self._unused.sum())
        return Estimate(optimum, self._statuses.tolist(), parameters, self._in_limit, self._unused)

    def _refuse_rates_that_ran_off(self) -> None:
        """Terms that nothing shrinks can isolate rows with no claims. Only a fit with extreme rates pays to look."""
        distribution = self._glm.distribution
        if not (distribution.limits and self._plain):
            return
        predictor = self._glm.design.times(self.coefficients)
        if np.ptp(predictor if self._in_limit is None else predictor[~self._in_limit]) < _FAR_OFF:
            return
        found = estimate(self._observations, distribution, self._plain, for_deviance_only=True)
        if found.in_limit is None or np.array_equal(found.in_limit, np.asarray(self._in_limit)):
            return
        entangled = np.equal(found.statuses, "no_claims") & ~found.unused
        spans = zip(self._plain, spans_of(self._plain), strict=True)
        raise FitFailed(
            "Some rows with no claims would be priced at nearly zero by "
            f"{listed(term.name for term, span in spans if entangled[span].any())}.",
            "Use it as a factor, group thin levels, or drop it.",
        )

    def _refuse_rates_at_the_edge(self) -> None:
        distribution = self._glm.distribution
        if not distribution.link_can_stray:
            return
        rates = self._here.mean if self._in_limit is None else self._here.mean[~self._in_limit]
        margin = 1e-6 * np.abs(rates).mean()
        if not distribution.is_possible(np.array([rates.min() - margin, rates.max() + margin])).all():
            raise FitFailed(
                f"Under the {distribution.link} link some rates reach the edge of the family's range.",
                "Use the default link, raise the penalty, or group thin levels.",
            )

    def _set_aside(self, distribution: Distribution, has_penalty: bool) -> tuple[Flags | None, Flags]:
        """Terms that nothing shrinks can still have levels with no claims, and aliases."""
        observations, spans = self._observations, spans_of(self._terms)
        plain = [
            (term, span) for term, span in zip(self._terms, spans, strict=True) if not is_shrunk(term, has_penalty)
        ]
        for term, _ in plain:
            if isinstance(term, LevelTerm) and is_stepped(term):
                has_estimate = observations.has_estimate(
                    *term.cell_totals(observations, term.grouping(observations.data))
                )
                if not has_estimate[[0, term.latest, -1]].all():
                    raise InvalidInput(
                        f"An end level of '{term.name}' has no claims, so it cannot be made monotone.",
                        "Group that level with its neighbour.",
                    )
        plain = [(term, span) for term, span in plain if not is_stepped(term)]
        terms, places = (
            [term for term, _ in plain],
            np.concatenate([[0], *(np.arange(span.start, span.stop) for _, span in plain)]),
        )
        empty = empty_cells(observations, distribution, terms, self._statuses[places])
        unused = np.zeros(len(self._statuses), dtype=bool)
        unused[places] = empty.coefficients
        self._statuses[unused] = "no_claims"
        if terms:
            counts = np.ones(observations.rows) if empty.rows is None else np.where(empty.rows, 0.0, 1.0)
            candidates = self._statuses[places] == "estimated"
            independent = independent_columns(design_of(observations.data, terms).gram(counts), candidates)
            self._statuses[places[candidates & ~independent]] = "aliased"
        return empty.rows, unused

    def _rank_levels(self, has_penalty: bool) -> None:
        """A factor's levels have no order, so they are fused in that of their lightly shrunk effects."""
        self._minimise(self._layout.costs(0, self._dispersion / self._usual_spread**2, self._ridges()), 1e8)
        coefficients = self.coefficients
        ranks = {term.name: coefficients[span] for term, span in zip(self._terms, spans_of(self._terms), strict=True)}
        self._layout = layout_of(self._observations, self._terms, self._glm.free, has_penalty, ranks)
        self._parameters = self._layout.parameters(coefficients[self._layout.places])
        self._here, self._curvature = self._at(self._parameters), None

    def _ridges(self) -> Mapping[int, float]:
        return {index: self._dispersion / spread**2 for index, spread in self.spreads.items()}

    def _costs_for(self, alpha: float, strength: float) -> Costs:
        """On the scale of half the deviance."""
        total = strength * self._total_weight
        return self._layout.costs(total * alpha, total * (1 - alpha), self._ridges())

    def _free_coefficients(self, parameters: Floats) -> Floats:
        free = np.empty(len(parameters))
        free[self._order] = self._layout.coefficients(parameters)
        return free

    def _at(self, parameters: Floats) -> Evaluation:
        self._evaluated = parameters
        return Evaluation(self._glm, self._free_coefficients(parameters))

    def _curvature_here(self) -> Curvature:
        layout, steps = self._layout, self._layout.steps
        # Under a link that can stray, a level with no claims has no observed curvature, and would never move.
        weights = self._here.weights(observed=self._here.is_convex and not self._glm.distribution.link_can_stray)
        dense, border, diagonal = self._glm.design.bordered_gram(weights, *np.split(layout.places, [layout.dense]))
        return (
            Curvature(dense, border, diagonal)
            if steps is None
            else Curvature(steps.T @ dense @ steps, border @ steps, diagonal)
        )

    def _degrees_of_freedom(self) -> Floats:
        return self._curvature_here().degrees_of_freedom(self._costs.is_active(self._parameters), self._costs.ridge)

    def _minimise(self, costs: Costs, looseness: float) -> None:
        self._costs = costs
        self._glm.fit_by(self._here.params, lambda: self._descend(tolerance_for(self._observations.rows) * looseness))

    def _descend(self, tolerance: float) -> Floats:
        previous, dispersion = np.inf, np.inf
        for self._iterations in range(_MOST_ITERATIONS):
            dispersion = min(dispersion, self._here.dispersion, self._dispersion * 10)
            close_enough = tolerance * dispersion + 1e-24 * self._here.magnitude
            self._parameters, size = self._next_parameters(close_enough)
            if size > max(close_enough, _QUICK_ENOUGH * previous):
                self._curvature = None
                self._parameters, size = self._next_parameters(close_enough)
            if size <= close_enough:
                return self._free_coefficients(self._parameters)
            self._move()
            previous = size
        raise FitFailed(
            f"The penalised fit did not converge in {_MOST_ITERATIONS} iterations.",
            "Raise the penalty, or group thin levels.",
        )

    def _next_parameters(self, tolerance: float) -> tuple[Floats, float]:
        curvature = self._curvature = self._curvature or self._curvature_here()
        score = self._layout.score(self._here.score[self._order])
        found = penalised_minimum(curvature, self._costs, self._evaluated, score, tolerance / 100)
        step = found - self._evaluated
        return found, float(step @ curvature.times(step) + self._costs.ridge @ step**2)

    def _move(self) -> None:
        here, start, costs = self._here, self._evaluated, self._costs
        is_tame = here.is_convex and not self._glm.distribution.link_can_stray
        for halvings in range(40):
            moved = self._parameters if not halvings else start + (self._parameters - start) / 2**halvings
            there = self._at(moved)
            if not np.isfinite(there.score).all():
                continue
            if (is_tame and np.abs(there.params - here.params).max() < _SAFE_STEP) or (
                there.deviance / 2 + costs.of(moved) <= (here.deviance / 2 + costs.of(start)) * (1 + 1e-12)
            ):
                self._here = there
                return
        raise FitFailed("The penalised fit did not converge: no step lowers its objective.", "Raise the penalty.")


def _hastened(trail: list[float], spread: float) -> float:
    """The estimate creeps in a geometric series, so every third one jumps to that series' limit (Aitken)."""
    trail.append(np.log(max(spread, 1e-300)))
    if len(trail) < 3:
        return spread
    first, second = np.diff(trail)
    trail.clear()
    ratio = second / first if first else 0
    return spread * float(np.exp(np.clip(second * ratio / (1 - ratio), -1, 1))) if 0 < ratio < 1 else spread
