"""Which levels of a term the data cannot tell apart."""

import numpy as np

from app.analyses.analysis import Analysis, chosen_from
from app.analyses.model.selection.effects import as_shown, interaction_notices
from app.analyses.model.subject import ModelOnData
from app.charts.chart import Chart
from app.charts.heat_map import heat_map
from app.data.columns import MISSING
from app.errors import InvalidInput, counted
from app.frozen import Frozen
from app.glm.terms.levels import LevelTerm
from app.result import Action, Notice, Result, heading, p_in_words, result_of, table_of_rows

_MOST_LEVELS = 40
_SIGNIFICANCE = 0.05


class Options(Frozen):
    term: str | None = chosen_from("terms", "Term", "A factor or bands. The first, unless given.", empty="First")


def level_differences(subject: ModelOnData, options: Options) -> Result:
    """A Wald test of the difference between each pair of a term's levels, and the pairs that could be grouped."""
    model = subject.model
    term, span = model.term_named(options.term or _level_terms(subject)[0], "term")
    if not isinstance(term, LevelTerm):
        raise InvalidInput(f"'{term.name}' has no levels of its own.", "Choose a factor or bands.", field="term")
    known = np.flatnonzero(np.isin(model.statuses[span], ("base", "estimated")))
    kept = np.sort(known[np.argsort(-np.array(term.weights)[known], kind="stable")[:_MOST_LEVELS]])
    if len(kept) < 2:
        return result_of(f"{term.name} has no two estimated levels to compare.", {})
    first, second = np.triu_indices(len(kept), 1)
    found = model.infer(span.start + kept, np.eye(len(kept))[second] - np.eye(len(kept))[first])
    pairs = [
        {
            "level": term.levels[one],
            "other": term.levels[other],
            "difference": as_shown(model, found.estimate[pair]),
            "lower": as_shown(model, found.lower[pair]),
            "upper": as_shown(model, found.upper[pair]),
            "p_value": found.p_value[pair],
            "can_group": not term.is_ordered or (other == one + 1 and term.levels[other] != MISSING),
        }
        for pair, (one, other) in enumerate(zip(kept[first], kept[second], strict=True))
    ]
    columns = [
        heading("level", "Level", "text"),
        heading("other", "Other level", "text"),
        heading("difference", "Other ÷ level" if model.distribution.is_multiplicative else "Other less level"),
        heading("lower", "Lower 95%"),
        heading("upper", "Upper 95%"),
        heading("p_value", "p-value", "p_value"),
    ]
    groupable = [pair for pair in pairs if pair["can_group"]]
    alike = sorted((pair for pair in groupable if pair["p_value"] >= _SIGNIFICANCE), key=lambda pair: -pair["p_value"])
    edits = [{"kind": "group", "term": term.name, "levels": [pair["level"], pair["other"]]} for pair in alike]
    note = "A wide interval means too little data, not equal risk. Group one pair at a time: the other tests then move."
    tables = {
        "alike": table_of_rows("Pairs that do not differ", columns, alike, note).with_actions(
            [[Action(label="Group", edit=edit)] for edit in edits]
        ),
        "pairs": table_of_rows("Every pair", columns, pairs, "The p-values are for each pair alone.").folded(),
    }
    kind = "neighbouring bands" if term.is_ordered else "levels"
    conclusion, actions = f"All {kind} of {term.name} that were tested differ at the 5% level.", []
    if alike:
        closest = f"{alike[0]['level']} and {alike[0]['other']}"
        conclusion = (
            f"Of {counted(len(groupable), 'pair')} of {kind} of {term.name}, {len(alike):,} cannot be told apart at "
            f"the 5% level. The most alike are {closest} ({p_in_words(alike[0]['p_value'])})."
        )
        actions = [Action(label=f"Group {closest}", edit=edits[0])]
    notices = interaction_notices(model, term.name)
    if len(kept) < term.width:
        message = (
            f"Tested: {len(kept):,} of {term.width:,} levels. Those that are fixed or have no estimate are left out, "
            f"as are all but the {_MOST_LEVELS} largest."
        )
        notices.append(Notice(code="levels_left_out", message=message))
    return result_of(conclusion, {heading("term", "Term", "text", shown=False): term.name}, tables, notices, actions)


def _level_terms(subject: ModelOnData) -> list[str]:
    return [term.name for term in subject.model.terms if isinstance(term, LevelTerm)]


def draw(result: Result) -> list[Chart]:
    if not (pairs := result.tables.get("pairs")):
        return []
    title = f"p-values between levels of {result.summary['term']}: the bluer a pair, the harder to tell apart"
    limits = (0, 2 * _SIGNIFICANCE)
    return [
        heat_map(title, pairs, down="level", across="other", value="p_value", limits=limits, details=["difference"])
    ]


LEVEL_DIFFERENCES = Analysis(
    "level-differences",
    "Level differences",
    Options,
    level_differences,
    draw,
    lambda subject: bool(_level_terms(subject)),
    "It needs a model with a factor or bands.",
    "Stability",
)
