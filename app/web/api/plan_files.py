from typing import Annotated, Literal

from fastapi import APIRouter, Form, Response, UploadFile

from app.rating.manual import manual_of, template
from app.rating.typical import typical_risk
from app.render import csv_file, excel, plan_sql
from app.render.plan_workbook import plan_as_workbook
from app.render.report import MEDIA_TYPE as HTML
from app.render.report import report_as_html
from app.services import plan_files, plans
from app.services.plan_files import ImportOptions
from app.services.report import plan_report
from app.store.plans import PlanRecord
from app.web.dependencies import Open
from app.web.downloads import attachment, on_disk

router = APIRouter(prefix="/plans", tags=["Plans"])

_MEDIA_TYPES = {
    "xlsx": excel.MEDIA_TYPE,
    "csv": csv_file.MEDIA_TYPE,
    "json": "application/json",
    "sql": plan_sql.MEDIA_TYPE,
    "html": HTML,
}


class FileToImport(ImportOptions):
    file: UploadFile


@router.post("/import", status_code=201)
def import_plan(workspace: Open, form: Annotated[FileToImport, Form(media_type="multipart/form-data")]) -> PlanRecord:
    """A rate manual in Excel or CSV, or a plan that was exported as JSON or as a workbook."""
    with on_disk(form.file) as path:
        return plan_files.import_plan(workspace, path, form.file.filename or "", form)


@router.get("/template", response_class=Response)
def manual_template(format: Literal["xlsx", "csv"] = "xlsx") -> Response:
    """A small rate manual to fill in and import."""
    content = csv_file.table_as_csv(template()) if format == "csv" else excel.tables_as_workbook([template()])
    return _download(content, "Rate manual", format)


@router.get("/{id}/export", response_class=Response)
def export_plan(workspace: Open, id: str, format: Literal["xlsx", "csv", "json", "sql"] = "json") -> Response:
    """A workbook with a live rater, a rate manual as CSV, the whole plan as JSON, or a SQL query."""
    record = plans.get_plan(workspace, id)
    name = f"{record.name}, version {record.version}"
    if format == "json":
        return _download(plan_files.plan_as_json(record), name, format)
    if format == "csv":
        return _download(csv_file.table_as_csv(manual_of(record.plan)), name, format)
    if format == "sql":
        return _download(plan_sql.plan_as_sql(name, record.plan), name, format)
    return _download(plan_as_workbook(name, record.plan, typical_risk(plans.open_plan(workspace, id))), name, format)


@router.get("/{id}/report", response_class=Response)
def report(workspace: Open, id: str, appendix: bool = False) -> Response:
    """A short committee paper as one HTML file. With `appendix`, also the data, models and every table."""
    found = plan_report(workspace, id, with_appendix=appendix)
    name = f"{found.record.name}, version {found.record.version} report" + " with appendix" * appendix
    return _download(report_as_html(found), name, "html")


def _download(content: str | bytes, name: str, format: str) -> Response:
    return Response(content, media_type=_MEDIA_TYPES[format], headers=attachment(f"{name}.{format}"))
