"""A cap and a floor on each policy's change at renewal."""

import numpy as np
from pydantic import Field

from app.data.columns import Floats
from app.frozen import Frozen


class ChangeLimits(Frozen):
    cap: float | None = Field(default=None, ge=0, le=100, description="The largest rise, such as 0.15.")
    floor: float | None = Field(default=None, ge=-1, le=0, description="The largest fall, such as -0.1.")

    @property
    def limits(self) -> ChangeLimits:
        """These two alone, of a request that has other fields."""
        return ChangeLimits(cap=self.cap, floor=self.floor)

    @property
    def are_set(self) -> bool:
        return self.cap is not None or self.floor is not None

    @property
    def in_words(self) -> str:
        named = (("cap", self.cap), ("floor", self.floor))
        return " and ".join(f"a {name} of {limit:+z.1%}" for name, limit in named if limit is not None)

    def hold(self, proposed: Floats, current: Floats) -> Floats:
        lowest = None if self.floor is None else current * (1 + self.floor)
        return np.clip(proposed, lowest, None if self.cap is None else current * (1 + self.cap))
