"""Changes to a fitted model, each of which gives the spec of its next version."""

from abc import abstractmethod
from typing import Annotated, Any, Literal, get_args

from pydantic import Field, TypeAdapter, ValidationError

from app.data.columns import MISSING
from app.errors import InvalidInput, invalid_fields, listed
from app.frozen import Frozen
from app.glm.fitted import FittedModel
from app.glm.observations import Observations
from app.glm.penalties.settling import settled_terms
from app.glm.spec import ModelSpec
from app.glm.terms.bands import Bands
from app.glm.terms.catalogue import AnyTermSpec
from app.glm.terms.factor import Factor
from app.glm.terms.levels import LevelTerm
from app.glm.terms.term import Term
from app.glm.treatments import candidate
from app.stats.bands import band_labels

_TERM_SPEC: TypeAdapter[AnyTermSpec] = TypeAdapter(AnyTermSpec)
_LONGEST_GROUP_NAME = 40
_MEASURED_AGAINST_BASE = "The fixed relativities are measured against the present base."


class _Edit(Frozen):
    note: str = Field(default="", max_length=2000)
    """Why, kept with the new version."""

    def apply(self, model: FittedModel, observations: Observations) -> ModelSpec:
        try:
            return model.spec.replace(**self.spec_changes(model, observations))
        except ValidationError as error:
            raise invalid_fields(error) from None

    @abstractmethod
    def spec_changes(self, model: FittedModel, observations: Observations) -> dict[str, Any]: ...


class Change(_Edit):
    """New values for fields of the spec."""

    kind: Literal["change"] = "change"
    changes: dict[str, Any]

    def spec_changes(self, model: FittedModel, observations: Observations) -> dict[str, Any]:
        if self.changes.get("dataset", model.spec.dataset) != model.spec.dataset:
            raise InvalidInput("A version keeps its model's dataset.", "Fit a new model instead.", field="dataset")
        is_same_family = self.changes.get("family", model.spec.family) == model.spec.family
        return ({} if is_same_family else {"power": None, "alpha": None, "event": None}) | self.changes


class AddTerm(_Edit):
    """A whole term, or a column with the treatment that suits it."""

    kind: Literal["add_term"] = "add_term"
    term: AnyTermSpec | None = None
    column: str | None = None

    def spec_changes(self, model: FittedModel, observations: Observations) -> dict[str, Any]:
        if self.term is None:
            observations.data.require(self.column or "", "column")
        term = self.term or candidate(observations, self.column or "").term
        # Main effects go before any interactions, which is also the order of the sequential table.
        return {"terms": sorted((*model.spec.terms, term), key=lambda each: bool(each.builds_on))}


class DropTerm(_Edit):
    """With any interactions that it is in."""

    kind: Literal["drop_term"] = "drop_term"
    term: str

    def spec_changes(self, model: FittedModel, observations: Observations) -> dict[str, Any]:
        model.term_named(self.term, "term")
        return {"terms": [term for term in model.spec.terms if self.term not in (term.title, *term.builds_on)]}


class Settle(_Edit):
    """Keeps the terms, cuts and groups that a penalty chose, and refits them without it."""

    kind: Literal["settle"] = "settle"

    def spec_changes(self, model: FittedModel, observations: Observations) -> dict[str, Any]:
        if not model.spec.is_penalised:
            raise InvalidInput("The model has no penalty, so there is nothing to settle.")
        return {"terms": settled_terms(model), "penalty": None}


class _TermEdit(_Edit):
    term: str

    def spec_changes(self, model: FittedModel, observations: Observations) -> dict[str, Any]:
        learned, _ = model.term_named(self.term, "term")
        terms = list(model.spec.terms)
        place = [term.title for term in terms].index(self.term)
        fields = terms[place].model_dump()
        if isinstance(learned, LevelTerm) and learned.fixed:
            # An automatic base could move with this edit, which would change what the fixed values mean.
            fields["base"] = learned.levels[learned.base]
        fields = self.term_fields(fields, learned)
        terms[place] = _TERM_SPEC.validate_python(_with_surviving_bands(fields, learned, observations))
        return {"terms": terms}

    @abstractmethod
    def term_fields(self, fields: dict[str, Any], learned: Term) -> dict[str, Any]: ...


class ChangeTerm(_TermEdit):
    """New values for a term's fields, such as `cuts`, `knots`, `base` or `control`. A new `kind` starts afresh."""

    kind: Literal["change_term"] = "change_term"
    changes: dict[str, Any]

    def term_fields(self, fields: dict[str, Any], learned: Term) -> dict[str, Any]:
        if self.changes.get("kind", fields["kind"]) != fields["kind"]:
            fields = {name: fields.get(name) for name in ("column", "name", "control")}
        return fields | self.changes


class _LevelEdit(_TermEdit):
    levels: tuple[str, ...] = Field(min_length=1)

    def term_fields(self, fields: dict[str, Any], learned: Term) -> dict[str, Any]:
        if not isinstance(learned, LevelTerm):
            raise InvalidInput(f"'{self.term}' has no levels of its own.", "Choose a factor or bands.", field="term")
        return fields | self.level_changes(fields, learned, sorted({learned.find(level) for level in self.levels}))

    @abstractmethod
    def level_changes(self, fields: dict[str, Any], term: LevelTerm, chosen: list[int]) -> dict[str, Any]: ...


class Group(_LevelEdit):
    """Gives the levels one relativity. Bands must be neighbours."""

    kind: Literal["group"] = "group"
    name: str | None = Field(default=None, max_length=200)

    def level_changes(self, fields: dict[str, Any], term: LevelTerm, chosen: list[int]) -> dict[str, Any]:
        if len(chosen) < 2:
            raise InvalidInput("A group needs at least two levels.", "Select more.", field="levels")
        labels = [term.levels[level] for level in chosen]
        if isinstance(term, Bands):
            if chosen[-1] - chosen[0] >= len(chosen) or MISSING in labels:
                raise InvalidInput(
                    "Only neighbouring bands can be merged.", "Select those between too.", field="levels"
                )
            return {"cuts": term.cuts[: chosen[0]] + term.cuts[chosen[-1] :]}
        assert isinstance(term, Factor)
        members = [member for level in chosen for member in term.members[level]]
        name = self.name or _name_for(members)
        groups = {group: each for group, each in fields["groups"].items() if group not in labels}
        if name in groups:
            raise InvalidInput(f"There is already a group '{name}'.", "Choose another name.", field="name")
        base = name if fields["base"] is not None and term.base in chosen else fields["base"]
        return {"groups": groups | {name: members}, "fixed": _fixed_except(term, chosen), "base": base}


class Ungroup(_LevelEdit):
    kind: Literal["ungroup"] = "ungroup"

    def level_changes(self, fields: dict[str, Any], term: LevelTerm, chosen: list[int]) -> dict[str, Any]:
        labels = {term.levels[level] for level in chosen}
        if not labels & set(fields.get("groups", ())):
            raise InvalidInput("None of these levels is a group.", "To split a band, add a cut.", field="levels")
        groups = {name: members for name, members in fields["groups"].items() if name not in labels}
        fixed, splits_base = _fixed_except(term, chosen), term.levels[term.base] in labels & set(fields["groups"])
        if fixed and splits_base:
            raise InvalidInput(_MEASURED_AGAINST_BASE, "Free them first, then split the base.", field="levels")
        return {"groups": groups, "fixed": fixed, "base": None if splits_base else fields["base"]}


class SetBase(_LevelEdit):
    kind: Literal["set_base"] = "set_base"

    def level_changes(self, fields: dict[str, Any], term: LevelTerm, chosen: list[int]) -> dict[str, Any]:
        if len(chosen) != 1:
            raise InvalidInput("There can be only one base.", "Select one level.", field="levels")
        if term.fixed:
            remedy = "Free them first, then fix them against the new base."
            raise InvalidInput(_MEASURED_AGAINST_BASE, remedy, field="levels")
        return {"base": term.levels[chosen[0]]}


class Fix(_LevelEdit):
    """Holds the levels at a known relativity while the rest refit. Without one, frees them."""

    kind: Literal["fix"] = "fix"
    relativity: float | None = None

    def level_changes(self, fields: dict[str, Any], term: LevelTerm, chosen: list[int]) -> dict[str, Any]:
        if term.base in chosen and self.relativity is not None:
            raise InvalidInput("The base is what the others are measured against.", "Fix other levels.", field="levels")
        fixed = {} if self.relativity is None else {term.levels[level]: self.relativity for level in chosen}
        # A base that moved with a later edit would change what the fixed values mean.
        return {"fixed": _fixed_except(term, chosen) | fixed, "base": term.levels[term.base]}


def _fixed_except(term: LevelTerm, chosen: list[int]) -> dict[str, float]:
    return {term.levels[level]: value for level, value in term.fixed.items() if level not in chosen}


def _name_for(members: list[str]) -> str:
    whole = " + ".join(members)
    return whole if len(whole) <= _LONGEST_GROUP_NAME else listed(members, 2)


def _with_surviving_bands(fields: dict[str, Any], old: Term, observations: Observations) -> dict[str, Any]:
    """New cuts rename bands. A chosen base follows its lower bound, and a fixed band that is gone is freed."""
    if not isinstance(old, Bands) or fields.get("kind") != "bands":
        return fields
    cuts = getattr(_TERM_SPEC.validate_python(fields), "cuts", None)
    if cuts is None or list(cuts) == old.cuts:
        return fields
    labels = [*band_labels(cuts, observations.data.coded(old.column).numbers()), MISSING]
    base = fields["base"]
    if base in old.levels and base not in labels:
        lower = old.lower_bounds()[old.find(base)]
        base = labels[0 if lower is None else sum(cut <= lower for cut in cuts)]
    fixed = {label: value for label, value in fields["fixed"].items() if label in labels or label not in old.levels}
    return fields | {"base": base, "fixed": fixed}


Edit = Annotated[
    Change | AddTerm | DropTerm | Settle | ChangeTerm | Group | Ungroup | SetBase | Fix, Field(discriminator="kind")
]
EDIT_KINDS: dict[str, type[Frozen]] = {edit.model_fields["kind"].default: edit for edit in get_args(get_args(Edit)[0])}
