"""The rows behind a fit, and those left out."""

from app.analyses.analysis import Analysis, NoOptions
from app.analyses.model.subject import ModelOnData
from app.errors import counted
from app.result import Result, heading, result_of, table_of_rows


def rows_used(subject: ModelOnData, _: NoOptions) -> Result:
    """The rows, exposure and response in the fit, and those left out, by reason."""
    model = subject.model
    fit, held_out = model.fit, subject.dataset.rows - subject.dataset.part(*model.spec.fitted_parts).rows
    rows: list[dict[str, object]] = [
        {"reason": "Fitted", "rows": fit.rows, "exposure": fit.exposure, "response": fit.response}
    ]
    rows += [{**dict(each), "reason": f"Left out: {each.reason}"} for each in fit.left_out]
    if held_out:
        rows.append({"reason": "Held out for validation and test", "rows": held_out})
    columns = [
        heading("reason", "Rows", "text"),
        heading("rows", "Count", "count"),
        heading("exposure", subject.volume_name, "amount"),
        heading("response", model.spec.response, "amount"),
    ]
    figures = {
        heading("parameters", "Parameters", "count"): fit.parameters,
        heading("df_residual", "Residual df", "count"): fit.df_residual,
        heading("dispersion", "Dispersion"): fit.dispersion,
        heading("iterations", "Iterations", "count"): fit.iterations,
    }
    conclusion = f"The model was fitted on {fit.rows:,} of the dataset's {counted(subject.dataset.rows, 'row')}."
    return result_of(conclusion, figures, {"rows": table_of_rows("Where every row went", columns, rows)})


ROWS_USED = Analysis("rows", "Rows", NoOptions, rows_used, group="Diagnostics")
