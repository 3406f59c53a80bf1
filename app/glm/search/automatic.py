"""A whole model chosen on training rows, with the reason for each choice.

A column enters on tests of shapes that were fixed before its rates were seen. Only then do its rates choose its cuts,
bends or groups, so that freedom cannot talk a noise column into the model.
"""

import re
from collections.abc import Sequence
from typing import Literal

import numpy as np

from app import progress
from app.data.dataset import Dataset
from app.data.roles import Roles
from app.errors import FitFailed, counted
from app.frozen import Frozen
from app.glm.fit import fit_observations
from app.glm.fitted import FittedModel
from app.glm.observations import Observations, observe
from app.glm.proposal import Candidate, candidates
from app.glm.search.evidence import Judge
from app.glm.search.pairs import screen_pairs
from app.glm.search.shapes import Levels, Numbers, claims_of
from app.glm.spec import ModelSpec
from app.glm.terms.catalogue import AnyTermSpec
from app.result import p_in_words

_MOST_COLUMNS, _MOST_INTERACTIONS = 30, 3
_FALSE_DISCOVERIES, _LOOSEST_TEST = 0.1, 0.02
_SIGNIFICANCE, _FALSE_INTERACTION = 0.05, 0.01
# Unlike a postcode's, their order means something.
_COORDINATE = re.compile(r"(^|[^a-z])(lat|lon|long|lng|latitude|longitude)([^a-z]|$)", re.I)
_COUNT_FAMILIES = ("poisson", "quasi_poisson", "negative_binomial")


class Choice(Frozen):
    name: str
    """Of a term or a column."""
    verdict: Literal["chosen", "left_out", "not_tried"]
    treatment: str = ""
    reason: str

    def __str__(self) -> str:
        treatment = f" ({self.treatment})" if self.treatment else ""
        return f"{VERDICTS[self.verdict]} {self.name}{treatment}. {self.reason.removesuffix('.')}"


VERDICTS = {"chosen": "Chose", "left_out": "Left out", "not_tried": "Did not try"}


def choose_terms(dataset: Dataset, roles: Roles, target: ModelSpec) -> tuple[list[AnyTermSpec], list[Choice]]:
    """Of the spec, only what is modelled and on which rows counts."""
    observations = observe(dataset, target, ("training",))
    flat = fit_observations(observations, target.replace(terms=(), penalty=None))
    offers, excluded = candidates(dataset, roles, target)
    search = _Search(observations, flat, offers)
    coordinates = [column for column in search.columns if _COORDINATE.search(column)]
    others = [column for column in search.columns if column not in coordinates]
    search.add_columns(others)
    search.review_columns()
    search.add_columns(others)
    search.give_reasons(others)
    search.add_interactions()
    # Last, so that they take only what is left, and do not decide how regions are grouped.
    search.add_columns(coordinates)
    search.give_reasons(coordinates)
    unfit = [Choice(name=column, verdict="not_tried", reason=reason) for column, reason in excluded.items()]
    return search.terms, search.choices() + unfit


class _Search:
    def __init__(self, observations: Observations, flat: FittedModel, offers: Sequence[Candidate]) -> None:
        self._observations = observations
        # The power or alpha is held, so that all deviances share a scale.
        self._spec = flat.spec.replace(power=flat.fit.power, alpha=flat.fit.alpha)
        self._judge = Judge(flat, observations)
        self._claims = claims_of(observations, flat.spec.family in _COUNT_FAMILIES)
        self.columns: dict[str, Levels | Numbers] = {}
        self._reasons: dict[str, str] = {}
        self._not_tried: dict[str, str] = {}
        for offer in progress.tracked(offers, "Reading the columns"):
            self._consider(offer)

    @property
    def terms(self) -> list[AnyTermSpec]:
        return list(self._judge.model.spec.terms)

    def add_columns(self, columns: Sequence[str]) -> None:
        """The strongest first, until none passes."""
        settled = {*self._reasons, *(term.title for term in self.terms)}
        waiting = [column for column in columns if column not in settled]
        while waiting and len(self.terms) < _MOST_COLUMNS:
            doing = f"Choosing term {len(self.terms) + 1}"
            tests = {column: self._test(column) for column in progress.tracked(waiting, doing)}
            column = min(waiting, key=tests.__getitem__)
            ranked = enumerate(sorted(tests.values()), sum(not term.control for term in self.terms) + 1)
            if all(test[0] > self._bar(rank) for rank, test in ranked):
                return
            waiting.remove(column)
            larger = self._fit([*self.terms, self._shape(column)])
            if larger and self._exact_test(self._judge.model, larger) < _SIGNIFICANCE:
                self._take(larger)
            else:
                self._reasons[column] = "Its apparent signal rests on a few rows: a refit does not bear it out."
        self._reasons |= dict.fromkeys(waiting, f"The model already has {_MOST_COLUMNS} terms.")

    def review_columns(self) -> None:
        """Each was chosen before those after it, which may explain it away or change its shape."""
        for old in progress.tracked([term for term in self.terms if not term.control], "Refining the terms"):
            if self._test(old.title)[0] > _LOOSEST_TEST:
                terms = [term for term in self.terms if term != old]
            else:
                terms = [self._shape(old.title) if term == old else term for term in self.terms]
            if terms != self.terms and (model := self._fit(terms)):
                self._take(model)

    def give_reasons(self, columns: Sequence[str]) -> None:
        for column in progress.tracked(columns, "Giving reasons"):
            if column not in self._reasons:
                self._reasons[column] = self._reason_for(column)

    def add_interactions(self) -> None:
        steps = {column: each.steps for column, each in self.columns.items() if isinstance(each, Numbers)}
        for _ in range(_MOST_INTERACTIONS):
            pairs = screen_pairs(self._judge, steps, self._claims)
            if not pairs or pairs[0].p_value * len(pairs) > _FALSE_INTERACTION:
                return
            spec, new = pairs[0].spec, [side for side in pairs[0].sides if side not in self.terms]
            terms = [*self.terms, *new]
            if len({term.title for term in (*terms, spec)}) <= len(terms):
                return
            without, larger = self._fit(terms), self._fit([*terms, spec])
            if not (without and larger) or self._exact_test(without, larger) * len(pairs) > _FALSE_INTERACTION:
                return
            self._reasons |= {side.title: f"The step on which {spec.title} rests." for side in new}
            self._reasons[spec.title] = (
                f"The effect of one depends on the other ({p_in_words(self._exact_test(without, larger))}), by more "
                f"than the luckiest of {counted(len(pairs), 'interaction')} tried would show."
            )
            self._take(larger)

    def choices(self) -> list[Choice]:
        reasons = dict(self._reasons)
        chosen = [
            Choice(name=term.title, verdict="chosen", treatment=_in_words(term), reason=reasons.pop(term.title))
            for term in self.terms
        ]
        left_out = [Choice(name=name, verdict="left_out", reason=reason) for name, reason in reasons.items()]
        not_tried = [Choice(name=name, verdict="not_tried", reason=reason) for name, reason in self._not_tried.items()]
        return chosen + left_out + not_tried

    def _consider(self, offer: Candidate) -> None:
        observations, column = self._observations, offer.term.title
        values = np.count_nonzero(observations.totals_by_code(column)[0][:-1])
        if not (offer.proposed or (_COORDINATE.search(column) and observations.data.types[column] == "number")):
            self._not_tried[column] = offer.reason
        elif not offer.term.control:
            is_number = observations.data.types[column] == "number" and values > 2
            self.columns[column] = (Numbers if is_number else Levels)(observations, column, self._claims)
        elif model := self._fit([*self.terms, offer.term]):
            self._reasons[column] = "A control, so that change over time is not taken for a factor's effect."
            self._take(model)
        else:
            self._not_tried[column] = "It cannot be fitted as a control."

    def _bar(self, rank: int) -> float:
        """Benjamini and Hochberg's: the more columns look real, the less each must show."""
        return min(_FALSE_DISCOVERIES * rank / len(self.columns), _LOOSEST_TEST)

    def _test(self, column: str) -> tuple[float, float, int]:
        """The p-value; minus the gain, which ranks p-values too small to tell apart; and the parameters tested."""
        shapes = self.columns[column]
        evidence = self._judge.evidence(shapes.cells)
        gains = [evidence.gain(basis) for basis in shapes.fixed_bases()]
        return min((min(self._judge.p_value(fall, df) * len(gains), 1), -fall, df) for fall, df in gains)

    def _exact_test(self, smaller: FittedModel, larger: FittedModel) -> float:
        fall = (smaller.fit.deviance - larger.fit.deviance) / self._judge.dispersion
        return self._judge.p_value(fall, larger.fit.parameters - smaller.fit.parameters)

    def _shape(self, column: str) -> AnyTermSpec:
        return self.columns[column].best(self._judge.evidence(self.columns[column].cells))

    def _reason_for(self, column: str) -> str:
        p_value, _, df = self._test(column)
        test = p_in_words(p_value)
        if term := next((term for term in self.terms if term.title == column), None):
            return f"It matters, given the other columns ({test}). {_WHY_THIS_SHAPE[term.kind]}"
        if not df:
            return "It adds nothing: its levels are too thin, or the chosen terms already hold it."
        if p_value < _SIGNIFICANCE:
            return f"A hint ({test}), but not enough among {counted(len(self.columns), 'column')} tried."
        return f"Given the chosen terms, it shows no more than chance would ({test})."

    def _fit(self, terms: Sequence[AnyTermSpec]) -> FittedModel | None:
        terms = sorted(terms, key=lambda term: bool(term.builds_on))
        try:
            return fit_observations(self._observations, self._spec.replace(terms=terms), self._judge.model)
        except FitFailed:
            return None

    def _take(self, model: FittedModel) -> None:
        self._judge = Judge(model, self._observations)


_WHY_THIS_SHAPE = {
    "factor": "Levels stay apart where they have enough claims and differ.",
    "bands": "Steps fit best, and no further cut pays for itself.",
    "piecewise": "Steps would not fit clearly better, and no further bend pays for itself.",
    "linear": "No bend or cut pays for itself.",
}


def _in_words(term: AnyTermSpec) -> str:
    groups = getattr(term, "groups", None)
    return term.describe() + (f", grouping {'; '.join(groups)}" if groups else "")
