"""What only the user can settle about a file, each with its possible answers."""

from collections.abc import Sequence

from app.frozen import Frozen
from app.result import Notice


class Question(Frozen):
    option: str
    """The reading option that answers it."""
    text: str
    evidence: list[str]
    answers: dict[str, str]
    """The option's values, each in words."""


def questions_of(notices: Sequence[Notice], sheets: Sequence[str]) -> list[Question]:
    askable = {
        "other_sheets": ("sheet", "Which sheet holds the table?", {sheet: sheet for sheet in sheets}),
        "ambiguous_dates": (
            "date_order",
            "Does the day or the month come first?",
            {"day_first": "Day first: 01/02 is 1 February", "month_first": "Month first: 01/02 is 2 January"},
        ),
        "ambiguous_numbers": (
            "decimal",
            "Which is the decimal mark?",
            {".": "Point: 1,234 is over a thousand", ",": "Comma: 1.234 is over a thousand"},
        ),
    }
    return [
        Question(option=option, text=text, evidence=evidence, answers=answers)
        for code, (option, text, answers) in askable.items()
        if (evidence := [notice.message for notice in notices if notice.code == code])
    ]
