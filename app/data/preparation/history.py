"""How a prepared dataset was made."""

from app.data.preparation.catalogue import AnyStep
from app.data.roles import Roles
from app.frozen import Frozen
from app.result import Result


class DoneStep(Frozen):
    step: AnyStep
    description: str
    report: Result


class History(Frozen):
    steps: tuple[DoneStep, ...] = ()
    """Every step since the file was read."""
    first_roles: Roles = Roles()
    """The roles before the first step."""
