"""Plans on one book: what each part of a comparison is given."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from functools import cached_property

from app import memory
from app.rating.book import Book
from app.rating.limits import ChangeLimits
from app.rating.on_book import PlanOnBook
from app.rating.rerating import Rerating


@dataclass(frozen=True)
class ComparedPlans:
    proposed: PlanOnBook
    others: tuple[PlanOnBook, ...]
    """The first is taken as the current plan. With none, only accuracy can be judged."""
    dataset_name: str
    policy_id: str | None
    not_held_out: Mapping[str, str]
    """By a plan's name, why the rows that judge it may have helped to fit it."""
    sealed_in: str | None
    """The name of a plan's own dataset, if it seals test rows that this one holds unmarked."""
    limits: ChangeLimits

    @property
    def plans(self) -> tuple[PlanOnBook, ...]:
        return self.proposed, *self.others

    @property
    def book(self) -> Book:
        return self.proposed.book

    @property
    def rate_name(self) -> str:
        return self.proposed.plan.rate_name

    @cached_property
    def rerating(self) -> Rerating:
        return Rerating(self.proposed, self.others[0])

    def remember[T](self, what: Hashable, compute: Callable[[], T]) -> T:
        plans = tuple((plan.id, plan.revision, plan.name) for plan in self.plans)
        doubts = tuple(self.not_held_out.items())
        state = (plans, self.book.columns, self.dataset_name, self.policy_id, doubts, self.sealed_in)
        return memory.remember(self.book.columns.dataset, ("compared plans", state, what), compute)
