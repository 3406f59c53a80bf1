"""Plans as files: saved as JSON, and imported from JSON or from a rate manual."""

import json
import re
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from app.data.preparation.scoring import ScoringSteps
from app.data.reading.options import DecimalMark
from app.errors import InvalidInput, invalid_fields
from app.frozen import Frozen
from app.rating.book import Book
from app.rating.from_manual import tariff_from_manual
from app.rating.manual_rows import read_manual
from app.rating.plan import RatingPlan
from app.rating.tariff import Tariff
from app.services.naming import Name
from app.services.plan_books import book_like, default_book
from app.services.plans import book_of, check_on_book, store_plan
from app.services.workspace import Workspace
from app.store.plans import PlanRecord

FORMAT = "ratecraft-plan"
FORMAT_VERSION = 1


class SavedPlan(Frozen):
    format: Literal["ratecraft-plan"]
    format_version: Literal[1]
    name: Name
    plan: RatingPlan


class ImportOptions(Frozen):
    name: Name | None = None
    """The saved plan's, or the file's, unless given."""
    dataset: str | None = None
    """Becomes the plan's book, and gives a manual's columns their types."""
    decimal: DecimalMark | None = None
    """Needed only where a manual's numbers do not show it."""


def plan_as_json(record: PlanRecord) -> str:
    content = {"name": record.name, "plan": record.plan.model_dump(mode="json")}
    return json.dumps({"format": FORMAT, "format_version": FORMAT_VERSION, **content}, indent=1)


def read_saved_plan(path: Path) -> SavedPlan | None:
    """None if it is JSON of another kind."""
    try:
        content = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"The file is not JSON: {error}.", "Export it again.", field="file") from None
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        return None
    if content.get("format_version") != FORMAT_VERSION:
        raise InvalidInput("The plan was saved by a newer release.", "Upgrade Ratecraft.", field="file")
    try:
        saved = SavedPlan.model_validate(content)
        if saved.plan.steps and not isinstance(saved.plan.indicated, Tariff):
            raise InvalidInput("A premium column cannot have adjustments.", "Export the plan again.", field="file")
        # Adjustments are checked only as they are replayed.
        _ = saved.plan.selected
    except ValidationError as error:
        raise invalid_fields(error) from None
    return saved


def import_plan(workspace: Workspace, path: Path, file_name: str, options: ImportOptions) -> PlanRecord:
    book = book_of(workspace, default_book(workspace, options.dataset)) if options.dataset else None
    if _is_json(path, workspace.settings.max_request_bytes):
        if (saved := read_saved_plan(path)) is None:
            raise InvalidInput("The file is JSON, but not a saved plan.", "Export a plan as JSON.", field="file")
        name, plan = saved.name, saved.plan
    else:
        name, plan = (
            Path(file_name).stem.strip() or "Imported manual",
            _from_manual(workspace, path, options.decimal, book),
        )
    if book and not (plan.book and plan.book.dataset == book.columns.dataset):
        plan = plan.replace(book=book_like(workspace, book.columns.dataset, plan.book))
    if own_book := book_of(workspace, plan.book):
        check_on_book(plan, own_book)
    return store_plan(workspace, plan, options.name or name)


def _is_json(path: Path, most_bytes: int) -> bool:
    with path.open("rb") as file:
        is_json = bool(re.match(rb"(\xef\xbb\xbf|\xff\xfe|\xfe\xff)?[\s\x00]*\{", file.read(512)))
    if is_json and path.stat().st_size > most_bytes:
        raise InvalidInput("The file is too large for a saved plan.", "Export a plan as JSON.", field="file")
    return is_json


def _from_manual(workspace: Workspace, path: Path, decimal: DecimalMark | None, book: Book | None) -> RatingPlan:
    rows, notices = read_manual(path, decimal, workspace.settings)
    try:
        tariff, remarks = tariff_from_manual(rows, book.data.types if book else None)
    except ValidationError as error:
        raise invalid_fields(error) from None
    plan = RatingPlan(indicated=tariff, notices=tuple(dict.fromkeys([*notices, *remarks])))
    if book is None:
        return plan
    return plan.replace(preparation=ScoringSteps.behind(tariff.column_types, book.preparation.steps, book.data.types))
