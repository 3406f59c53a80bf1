"""What a search decided about each column, in words."""

from typing import Literal

from app.frozen import Frozen
from app.glm.terms.catalogue import AnyTermSpec

VERDICTS = {"chosen": "Chose", "left_out": "Left out", "not_tried": "Did not try"}
WHY_THIS_SHAPE = {
    "factor": "Levels stay apart where they have enough claims and differ.",
    "bands": "Steps fit best, and no further cut pays for itself.",
    "piecewise": "Steps would not fit clearly better, and no further bend pays for itself.",
    "linear": "No bend or cut pays for itself.",
}


class Choice(Frozen):
    name: str
    """Of a term or a column."""
    verdict: Literal["chosen", "left_out", "not_tried"]
    treatment: str = ""
    reason: str

    def __str__(self) -> str:
        treatment = f" ({self.treatment})" if self.treatment else ""
        return f"{VERDICTS[self.verdict]} {self.name}{treatment}. {self.reason.removesuffix('.')}"


def treatment_in_words(term: AnyTermSpec) -> str:
    groups = getattr(term, "groups", None)
    return term.describe() + (f", grouping {'; '.join(groups)}" if groups else "")
