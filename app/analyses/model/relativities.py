"""Each term's relativities, beside the experience behind them."""

from pydantic import Field

from app.analyses.analysis import Analysis, chosen_from
from app.analyses.model.selection.effects import interaction_notices
from app.analyses.model.subject import ModelOnData
from app.analyses.model.term_rows import TermRows, rows_of_term
from app.charts.chart import Chart
from app.charts.relativities import curve_chart, cuts_chart, interaction_chart, level_chart
from app.frozen import Frozen
from app.glm.families import EFFECT_NAMES
from app.result import Heading, Result, Style, heading, result_of, show, table_of_rows


class Options(Frozen):
    term: str | None = chosen_from("terms", "Term", "One term only. All unless given.")
    detail: bool = Field(default=False, description="Also the experience within bands, for placing cuts.")


def relativities(subject: ModelOnData, options: Options) -> Result:
    """Each level's relativity, 95% interval, exposure, and observed and fitted rates. Curves are in `curves`.

    Under the logit link a relativity is an odds ratio. Under the identity and reciprocal links it is null, and
    `estimate`, `lower` and `upper` are additive effects.
    """
    model, rows = subject.model, TermRows()
    for term, span in [model.term_named(options.term, "term")] if options.term else model.spans():
        rows.extend(rows_of_term(subject, term, span, detail=options.detail))
    term_heading = heading("term", "Term", "text", shown=options.term is None)
    title, effect = _titles(subject)
    shared, status = _shared_headings(subject), heading("status", "Status", "status")
    of_levels = [
        heading("level", "Level", "text"),
        heading("from", "From", shown=False),
        heading("is_ordered", "Ordered", shown=False),
        heading("across", "Level of the other term", "text", shown=False),
        heading("by", "Level of the factor", "text", shown=False),
        *shared,
        heading("p_value", "p-value", "p_value", shown=not model.spec.is_penalised),
    ]
    tables = {"relativities": table_of_rows(title, [term_heading, *of_levels, status], rows.levels)}
    if rows.curves:
        by = heading("by", "Level", "text", shown=any("by" in row for row in rows.curves))
        tables["curves"] = table_of_rows(
            "Curves", [term_heading, by, heading("value", "Value", "exact"), *shared, status], rows.curves
        )
    if rows.detail:
        columns = [
            heading("value", "Value", "exact"),
            *shared[:2],
            heading("shown", effect),
            heading("implied", "Implied by the data"),
        ]
        tables["detail"] = table_of_rows("Within the bands", [term_heading, *columns], rows.detail).folded()
    base_rate = model.distribution.rate_of(model.coefficients[0])
    conclusion = f"With every term at its base, the rate is {show(base_rate)} ({subject.rate_name})"
    conclusion += ", before offsets." if model.spec.offsets else "."
    for notice in interaction_notices(model, options.term or ""):
        conclusion += f" {notice.message}"
    for name, spread in model.fit.spreads.items():
        conclusion += (
            f" The levels of {name} are shrunk as if their true effects had a standard deviation of {spread:.3g}."
        )
    if model.spec.is_penalised:
        conclusion += " Shrunk or constrained estimates have no intervals or p-values."
    return result_of(conclusion, {heading("base_rate", "Base rate"): base_rate}, tables)


def _titles(subject: ModelOnData) -> tuple[str, str]:
    effect = EFFECT_NAMES[subject.model.spec.link_name]
    return "Relativities" if effect == "Relativity" else f"{effect}s", effect


def _shared_headings(subject: ModelOnData) -> list[Heading]:
    multiplies, (_, effect) = subject.model.distribution.is_multiplicative, _titles(subject)
    has_errors = not subject.model.spec.is_penalised
    style: Style = "ratio" if multiplies else "number"
    return [
        heading("exposure", subject.volume_name, "amount"),
        heading("response", subject.model.spec.response, "amount"),
        heading("observed", "Observed"),
        heading("fitted", "Fitted"),
        heading("relativity", effect, "ratio", shown=multiplies),
        heading("estimate", "Estimate" if multiplies else effect, shown=not multiplies),
        heading("lower", "Lower 95%", style, shown=has_errors),
        heading("upper", "Upper 95%", style, shown=has_errors),
        heading("std_error", "Standard error", shown=has_errors),
        heading("observed_effect", "Observed against the base", shown=False),
        heading("fitted_effect", "Fitted against the base", shown=False),
        heading("combined", "With the main effects", shown=False),
    ]


def draw(result: Result) -> list[Chart]:
    levels, curves, detail = (result.tables.get(name) for name in ("relativities", "curves", "detail"))
    charts: dict[str, Chart] = {}
    # A curve's slope is also a row of the first table, and its chart replaces that row's.
    for table, plain_chart, x in ((levels, level_chart, "across"), (curves, curve_chart, "value")):
        for term in dict.fromkeys(table.values("term") if table else ()):
            assert table
            own = table.where("term", term)
            is_interaction = own.rows[0]["by"] is not None
            if not (table is levels and curves and term in curves.values("term")):
                charts[term] = interaction_chart(term, own, x) if is_interaction else plain_chart(term, own)
    cuts = (
        [
            cuts_chart(term, detail.where("term", term), levels.where("term", term))
            for term in dict.fromkeys(detail.values("term"))
        ]
        if detail and levels
        else []
    )
    return [*charts.values(), *cuts]


RELATIVITIES = Analysis("relativities", "Relativities", Options, relativities, draw, reads_rows=False)
