"""Lasso credibility: a model that starts from a plan's rates, and departs from them only where the data insist."""

from app import footprints
from app.admission import one_turn, reserve
from app.data.dataset import Dataset
from app.glm.families import Distribution
from app.glm.fit import learn_terms
from app.glm.folds import deal_folds
from app.glm.observations import Offset, observe
from app.glm.penalties.path import cross_validated_path
from app.glm.spec import Penalty
from app.rating.tariff import Tariff
from app.services import models, plans
from app.services.datasets import store_frame
from app.services.naming import unused_name
from app.services.workspace import Workspace
from app.store.datasets import PlanColumn
from app.store.models import ModelRecord
from app.store.schema import new_id

_FOLDS = 5


@one_turn()
def fit_departures(workspace: Workspace, plan_id: str) -> ModelRecord:
    """A model of the plan's losses, on a copy of the plan's book that has its rates as a column."""
    subject = plans.open_plan(workspace, plan_id)
    source = workspace.datasets.get(subject.book.columns.dataset)
    size = source.rows, len(source.columns)
    reserve(footprints.of_table(*size) + footprints.of_fit(*size), "Fitting the departures")
    book = subject.book.columns
    spec = models.propose_model(workspace, source.id, "frequency" if book.counts_claims else "pure_premium").spec
    if len(book.losses) == 1 and book.losses[0] != source.uncapped.get(spec.response, spec.response):
        # The plan is for one peril, and the dataset's roles are for all.
        spec = spec.replace(response=book.losses[0])
    tariff, column = subject.plan.selected, unused_name("plan_rate", subject.book.data.types)
    # One peril's tables can be multiplied into the next plan. Anything else stays an offset.
    is_product = isinstance(tariff, Tariff) and len(tariff.perils) == 1
    frame = subject.book.data.frame().assign(**{column: subject.loss_cost if is_product else subject.rates})
    terms = [term.replace(fused=True) if term.kind == "bands" else term for term in spec.terms]
    spec = spec.replace(
        name=f"Departures from {subject.name}"[:200],
        terms=terms,
        offsets=[Offset(column=column)],
        penalty=Penalty(strength=1),
    )

    observations = observe(Dataset.of(frame, split=source.split), spec, spec.fitted_parts)
    folds = deal_folds(observations.data, _FOLDS, source.roles.policy_id)
    distribution = Distribution(spec.family, spec.link_name, float(spec.power or 0))
    path = cross_validated_path(observations, distribution, learn_terms(observations, spec), folds, alpha=1, lambdas=30)

    details = {
        name: getattr(source, name) for name in ("steps", "split", "split_id", "uncapped", "roles_confirmed", "notices")
    }
    known = {column: PlanColumn(plan=plan_id, revision=subject.revision)} if is_product else {}
    details |= {"source": source.id, "plan_columns": source.plan_columns | known}
    name, history = f"{source.name} with the rates of {subject.name}", workspace.datasets.history(source.id)
    dataset = store_frame(workspace, new_id(), name, frame, details, source.roles, history)
    penalty = Penalty(strength=float(f"{path.lambdas[path.within_one_error]:.4g}"))
    return models.create_model(workspace, spec.replace(dataset=dataset.id, penalty=penalty))
