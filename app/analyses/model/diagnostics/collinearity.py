"""How far each term repeats the others: Fox and Monette's generalised variance inflation factor."""

import numpy as np

from app.analyses.analysis import Analysis, NoOptions
from app.analyses.model.subject import ModelOnData
from app.result import Result, heading, result_of, table_of_rows

# The usual limit of 5 on a variance, as a multiple of a standard error.
_LARGE_WIDENING = 5**0.5


def collinearity(subject: ModelOnData, _: NoOptions) -> Result:
    """The generalised variance inflation factor of each term, as R's car::vif gives it."""
    model = subject.model
    free = np.flatnonzero(model.covariance.diagonal()[1:] > 0) + 1
    error = np.sqrt(model.covariance.diagonal()[free])
    correlation = model.covariance[np.ix_(free, free)] / np.outer(error, error)
    inverse = np.linalg.inv(correlation)
    widenings, rows = {}, []
    for term, span in model.spans():
        if len(own := np.flatnonzero((free >= span.start) & (free < span.stop))):
            log_gvif = sum(np.linalg.slogdet(matrix[np.ix_(own, own)])[1] for matrix in (correlation, inverse))
            widenings[term.name] = widening = np.exp(log_gvif / (2 * len(own)))
            with np.errstate(over="ignore"):
                rows.append({"term": term.name, "df": len(own), "gvif": np.exp(log_gvif), "widening": widening})
    worst = max(widenings, key=widenings.__getitem__, default="")
    if len(widenings) < 2:
        conclusion = "With fewer than two estimated terms, none can repeat another."
    else:
        is_large = widenings[worst] > _LARGE_WIDENING
        conclusion = "Some terms largely repeat each other. " if is_large else "The terms can be told apart well. "
        conclusion += f"The others widen the intervals of {worst} most, by a factor of {widenings[worst]:.2f}."
        if is_large and any(term.builds_on for term in model.spec.terms):
            conclusion += " An interaction always overlaps its main effects, which is no fault."
    columns = [
        heading("term", "Term", "text"),
        heading("df", "Parameters", "count"),
        heading("gvif", "GVIF", "ratio"),
        heading("widening", "Intervals widened by", "ratio"),
    ]
    note = "The widening is GVIF to the power 1 ÷ (2 × parameters), which compares across terms. Above 2.24 is large."
    figures = {heading("largest_widening", "Largest widening", "ratio"): widenings.get(worst)}
    return result_of(conclusion, figures, {"terms": table_of_rows("Variance inflation", columns, rows, note)})


COLLINEARITY = Analysis("collinearity", "Collinearity", NoOptions, collinearity, group="Diagnostics")
