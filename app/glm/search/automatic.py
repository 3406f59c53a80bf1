"""A whole model chosen on training rows, with the reason for each choice.

A column enters on tests of shapes that were fixed before its rates were seen. Only then do its rates choose its cuts,
bends or groups, so that freedom cannot talk a noise column into the model.
"""

from collections.abc import Sequence

import numpy as np

from app import progress
from app.data.column_names import COORDINATE
from app.data.dataset import Dataset
from app.data.roles import Roles
from app.errors import counted
from app.glm.observations import observe
from app.glm.search.choices import WHY_THIS_SHAPE, Choice, treatment_in_words
from app.glm.search.growing import GrowingModel
from app.glm.search.pairs import add_interactions
from app.glm.search.shapes import Levels, Numbers
from app.glm.spec import ModelSpec
from app.glm.terms.catalogue import AnyTermSpec
from app.glm.treatments import Candidate, candidates
from app.result import p_in_words

_MOST_COLUMNS = 30
_FALSE_DISCOVERIES, _LOOSEST_TEST, _SIGNIFICANCE = 0.1, 0.02, 0.05


def choose_terms(
    dataset: Dataset, roles: Roles, target: ModelSpec, *, is_plain: bool = False
) -> tuple[list[AnyTermSpec], list[Choice]]:
    """Of the spec, only what is modelled and on which rows counts. A plain model has no interaction or coordinate."""
    model = GrowingModel(observe(dataset, target, ("training",)), target)
    offers, excluded = candidates(dataset, roles, target)
    numbers = [name for name, found in dataset.types.items() if found == "number"]
    coordinates = [] if is_plain else list(filter(COORDINATE.search, numbers))
    search = _Search(model, offers, coordinates)
    others = [column for column in search.columns if column not in coordinates]
    search.add_columns(others)
    search.review_columns()
    search.add_columns(others)
    search.give_reasons(others)
    if not is_plain:
        search.add_interactions()
        # Last, so that they take only what is left, and do not decide how regions are grouped.
        coordinates = [column for column in search.columns if column in coordinates]
        search.add_columns(coordinates)
        search.give_reasons(coordinates)
    unfit = [Choice(name=column, verdict="not_tried", reason=reason) for column, reason in excluded.items()]
    return model.terms, search.choices() + unfit


class _Search:
    def __init__(self, model: GrowingModel, offers: Sequence[Candidate], also_tried: Sequence[str]) -> None:
        self._model = model
        self.columns: dict[str, Levels | Numbers] = {}
        self._reasons: dict[str, str] = {}
        self._not_tried: dict[str, str] = {}
        for offer in progress.tracked(offers, "Reading the columns"):
            if offer.proposed or offer.term.title in also_tried:
                self._consider(offer)
            else:
                self._not_tried[offer.term.title] = offer.reason

    def add_columns(self, columns: Sequence[str]) -> None:
        """The strongest first, until none passes."""
        settled = {*self._reasons, *(term.title for term in self._model.terms)}
        waiting = [column for column in columns if column not in settled]
        while waiting and len(self._model.terms) < _MOST_COLUMNS:
            doing = f"Choosing term {len(self._model.terms) + 1}"
            tests = {column: self._test(column) for column in progress.tracked(waiting, doing)}
            column = min(waiting, key=tests.__getitem__)
            ranked = enumerate(sorted(tests.values()), sum(not term.control for term in self._model.terms) + 1)
            if all(test[0] > self._bar(rank) for rank, test in ranked):
                return
            waiting.remove(column)
            larger = self._model.fit([*self._model.terms, self._shape(column)])
            if larger and self._model.p_value(self._model.judge.model, larger) < _SIGNIFICANCE:
                self._model.take(larger)
            else:
                self._reasons[column] = "Its apparent signal rests on a few rows: a refit does not bear it out."
        self._reasons |= dict.fromkeys(waiting, f"The model already has {_MOST_COLUMNS} terms.")

    def review_columns(self) -> None:
        """Each was chosen before those after it, which may explain it away or change its shape."""
        for old in progress.tracked([term for term in self._model.terms if not term.control], "Refining the terms"):
            if self._test(old.title)[0] > _LOOSEST_TEST:
                terms = [term for term in self._model.terms if term != old]
            else:
                terms = [self._shape(old.title) if term == old else term for term in self._model.terms]
            if terms != self._model.terms and (model := self._model.fit(terms)):
                self._model.take(model)

    def give_reasons(self, columns: Sequence[str]) -> None:
        for column in progress.tracked(columns, "Giving reasons"):
            if column not in self._reasons:
                self._reasons[column] = self._reason_for(column)

    def add_interactions(self) -> None:
        steps = {column: each.steps for column, each in self.columns.items() if isinstance(each, Numbers)}
        self._reasons |= add_interactions(self._model, steps)

    def choices(self) -> list[Choice]:
        reasons = dict(self._reasons)
        chosen = [
            Choice(
                name=term.title, verdict="chosen", treatment=treatment_in_words(term), reason=reasons.pop(term.title)
            )
            for term in self._model.terms
        ]
        left_out = [Choice(name=name, verdict="left_out", reason=reason) for name, reason in reasons.items()]
        not_tried = [Choice(name=name, verdict="not_tried", reason=reason) for name, reason in self._not_tried.items()]
        return chosen + left_out + not_tried

    def _consider(self, offer: Candidate) -> None:
        observations, column = self._model.observations, offer.term.title
        values = np.count_nonzero(observations.totals_by_code(column)[0][:-1])
        if not offer.term.control:
            is_number = observations.data.types[column] == "number" and values > 2
            self.columns[column] = (Numbers if is_number else Levels)(observations, column, self._model.claims)
        elif model := self._model.fit([*self._model.terms, offer.term]):
            self._reasons[column] = "A control, so that change over time is not taken for a factor's effect."
            self._model.take(model)
        else:
            self._not_tried[column] = "It cannot be fitted as a control."

    def _bar(self, rank: int) -> float:
        """Benjamini and Hochberg's: the more columns look real, the less each must show."""
        return min(_FALSE_DISCOVERIES * rank / len(self.columns), _LOOSEST_TEST)

    def _test(self, column: str) -> tuple[float, float, int]:
        """The p-value; minus the gain, which ranks p-values too small to tell apart; and the parameters tested."""
        shapes = self.columns[column]
        evidence = self._model.judge.evidence(shapes.cells)
        gains = [evidence.gain(basis) for basis in shapes.fixed_bases()]
        return min((min(self._model.judge.p_value(fall, df) * len(gains), 1), -fall, df) for fall, df in gains)

    def _shape(self, column: str) -> AnyTermSpec:
        return self.columns[column].best(self._model.judge.evidence(self.columns[column].cells))

    def _reason_for(self, column: str) -> str:
        p_value, _, df = self._test(column)
        test = p_in_words(p_value)
        if term := next((term for term in self._model.terms if term.title == column), None):
            return f"It matters, given the other columns ({test}). {WHY_THIS_SHAPE[term.kind]}"
        if not df:
            return "It adds nothing: its levels are too thin, or the chosen terms already hold it."
        if p_value < _SIGNIFICANCE:
            return f"A hint ({test}), but not enough among {counted(len(self.columns), 'column')} tried."
        return f"Given the chosen terms, it shows no more than chance ({test})."
