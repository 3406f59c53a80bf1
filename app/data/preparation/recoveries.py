"""Taking negative claims off the others, so that every claim is positive and together they cost the net amount."""

from dataclasses import dataclass

import numpy as np

from app.data.columns import Flags, Floats, Positions
from app.data.preparation.keys import joint_codes
from app.errors import InvalidInput

# Payments and their reversals cancel only to within rounding.
ROUNDING = 1e-12
# Ends the name of the column that keeps the amounts from before netting.
AS_BOOKED = "_as_booked"


@dataclass(frozen=True)
class Netted:
    amount: Floats
    within_policy: float
    spread: float
    """The recoveries that their own policies' claims could not absorb."""
    spread_share: float
    """Of the cost that bears them."""


def net_recoveries(amount: Floats, is_recovery: Flags, policy_row: Positions, peril: Positions) -> Netted:
    """First against the claims of the same policy row, then against all claims, pro rata and peril by peril."""
    cell, paid = joint_codes([policy_row, peril]), np.where(is_recovery, 0, amount)
    cost, recovered = _totals(cell, paid), _totals(cell, paid - amount)
    absorbed = np.where(recovered >= cost * (1 - ROUNDING), cost, recovered).clip(0, cost.clip(0))
    left = paid * (1 - _share(absorbed, cost))[cell]

    peril_of_cell = np.zeros(len(cost), np.intp)
    peril_of_cell[cell] = peril
    bearing, rest = _totals(peril, left), _totals(peril_of_cell, recovered - absorbed).round(8)
    if ((rest != 0) & (rest >= bearing)).any():
        raise InvalidInput(
            f"Negative claims outweigh the others{' of their peril' * bool(peril.any())}, and cannot be netted.",
            "Check the sign of the amounts, or choose another treatment of negative claims.",
            field="negative",
        )
    spread = float(rest.sum())
    return Netted(
        left * (1 - _share(rest, bearing))[peril], float(absorbed.sum()), spread, spread and spread / bearing.sum()
    )


def _totals(group: Positions, amount: Floats) -> Floats:
    return np.bincount(group, amount).astype(float)


def _share(part: Floats, whole: Floats) -> Floats:
    return np.asarray(np.divide(part, whole, out=np.zeros(len(part)), where=part != 0))
