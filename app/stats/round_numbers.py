"""The numbers that a person would choose as the edge of a band."""

from decimal import Decimal
from itertools import count
from math import floor, inf


def roundest_between(above: float, up_to: float, *, whole: bool) -> tuple[float, float]:
    """The roundest number in (above, up_to], and its step: the largest of ... 1, 2, 2.5, 5, 10 ... that divides it."""
    if above < 0 <= up_to:
        return 0.0, inf
    # Decimal, so that three steps of 0.1 are 0.3.
    top = Decimal(repr(up_to))
    powers = count(Decimal(repr(max(abs(above), abs(up_to)))).adjusted() + 1, -1)
    while True:
        power = next(powers)
        for multiple in ("1", "0.5", "0.25", "0.2"):
            step = Decimal(multiple).scaleb(power)
            number = float(floor(top / step) * step)
            if above < number <= up_to and (not whole or step == floor(step)):
                return number, float(step)
