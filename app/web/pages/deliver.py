"""Taking a plan out as files, and bringing one in."""

from fastapi import APIRouter, Response, UploadFile

from app.rating.derived import derivations, ungrouped
from app.rating.manual import template
from app.services import plan_files
from app.services.plan_files import ImportOptions
from app.web.dependencies import Open
from app.web.downloads import on_disk
from app.web.pages.choices import dataset_choices
from app.web.pages.forms import Form, parse
from app.web.pages.plans import plan_frame
from app.web.pages.templating import go_to, page

router = APIRouter(prefix="/plans")


@router.get("/import")
def import_page(workspace: Open) -> Response:
    books = dataset_choices(workspace)
    example = template()
    used = [column for column in example.columns if any(example.values(column.name))]
    rows = [{name: "" if cell is None else cell for name, cell in row.items()} for row in example.rows]
    return page("plans/import.html", books=books, example=example.replace(columns=used, rows=rows))


@router.post("/import")
def import_plan(workspace: Open, file: UploadFile, form: Form) -> Response:
    options: ImportOptions = parse(ImportOptions, {name: form.get(name) for name in ImportOptions.model_fields})
    with on_disk(file) as path:
        return go_to(f"/plans/{plan_files.import_plan(workspace, path, file.filename or '', options).id}/totals")


@router.get("/{id}/deliver")
def deliver(workspace: Open, id: str) -> Response:
    frame = plan_frame(workspace, id, "deliver")
    plan = frame["record"].plan
    inputs = ungrouped(plan.tariff.needed_columns, plan.preparation)
    return page("plans/deliver.html", **frame, derivations=derivations(inputs, plan.preparation))
