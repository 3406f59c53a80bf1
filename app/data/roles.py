"""What each special column of a dataset means. Confirmed once, so that every model can follow from it."""

from pydantic import Field

from app.data.dataset import Dataset
from app.errors import InvalidInput
from app.frozen import Frozen


class Roles(Frozen):
    exposure: str | None = Field(
        default=None, title="Exposure", description="The volume of cover in each row, usually policy years."
    )
    claim_count: str | None = Field(default=None, title="Claim count", description="The number of claims in each row.")
    claim_amount: str | None = Field(
        default=None, title="Claim amount", description="The total cost of each row's claims, not their average."
    )
    premium: str | None = Field(default=None, title="Premium", description="The premium that is charged now.")
    date: str | None = Field(
        default=None, title="Date", description="The date that places each row in time, such as the start of cover."
    )
    policy_id: str | None = Field(
        default=None, title="Policy id", description="What identifies a policy. It may repeat from year to year."
    )

    def assigned(self) -> dict[str, str]:
        """The column of each role that has one."""
        return {role: column for role, column in self if column is not None}


def role_in_words(role: str) -> str:
    return str(Roles.model_fields[role].title).lower()


def check_roles(roles: Roles, dataset: Dataset) -> None:
    role_of: dict[str, str] = {}
    for role, column in roles.assigned().items():
        found = dataset.require(column, role)
        if column in role_of:
            raise InvalidInput(
                f"'{column}' cannot be both the {role_in_words(role_of[column])} and the {role_in_words(role)}.",
                "Choose another column for one of them, or leave it empty.",
                field=role,
            )
        role_of[column] = role
        if role not in ("date", "policy_id"):
            dataset.require_numbers(column, role)
        elif (found == "date") != (role == "date"):
            raise InvalidInput(
                f"'{column}' is a {found} column, so it cannot be the {role_in_words(role)}.",
                "Choose another column, or change this one's type.",
                field=role,
            )
