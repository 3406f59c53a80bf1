"""The workbench: a model's terms, the chosen term's chart, and the edits that make its next version."""

from typing import Any
from urllib.parse import urlencode

from fastapi import APIRouter, Response
from markupsafe import escape

from app.analyses.model.catalogue import MODEL_ANALYSES
from app.analyses.model.relativities import RELATIVITIES
from app.analyses.model.subject import ModelOnData
from app.errors import InvalidInput
from app.glm.edits import EDIT_KINDS, Edit
from app.glm.families import EFFECT_NAMES
from app.glm.terms.curve import Curve
from app.glm.terms.levels import LevelTerm
from app.glm.terms.main_effects import TERM_KINDS
from app.glm.terms.term import Term
from app.services import models, versions
from app.services.naming import NewNote
from app.store.models import ModelRecord
from app.web.dependencies import Open
from app.web.pages.analyses import view_of
from app.web.pages.forms import Form, parse
from app.web.pages.models import model_frame
from app.web.pages.templating import page, swap_to
from app.web.pages.waiting import panel, patiently

router = APIRouter(prefix="/models/{id}")


@router.get("/relativities")
def workbench(workspace: Open, id: str, term: str = "") -> Response:
    frame = model_frame(workspace, id, RELATIVITIES)
    subject: ModelOnData = frame["subject"]
    terms = {each.name: each for each in subject.model.terms}
    chosen = terms.get(term) or next(iter(terms.values()), None)
    context: dict[str, Any] = {
        "term": chosen,
        "is_number": chosen and subject.dataset.types[chosen.columns[0]] != "text",
        "kinds": TERM_KINDS,
        "partners": chosen and _partners(subject, chosen),
        "effect": EFFECT_NAMES[subject.model.spec.link_name],
    }
    query = {"term": chosen.name, "detail": "true"} if chosen else {}
    view = view_of(
        workspace, MODEL_ANALYSES, RELATIVITIES, subject, f"/models/{id}", query, "models/term.html", **context
    )
    verdict = panel(workspace, lambda: escape(versions.figures_of(workspace, id).conclusion))
    return page(
        "models/workbench.html",
        **frame,
        view=view,
        verdict=verdict,
        title="Relativities",
        term=chosen,
        addable=subject.unused_columns(),
        has_levels=any(isinstance(each, LevelTerm) for each in terms.values()),
        has_curves=any(isinstance(each, Curve) for each in terms.values()),
    )


def _partners(subject: ModelOnData, term: Term) -> list[str]:
    """The terms with which it could have an interaction, and has none yet."""
    spec = subject.model.spec
    taken = {term.name, *(name for each in spec.terms if term.name in each.builds_on for name in each.builds_on)}
    mains = [each for each in subject.model.terms if len(each.columns) == 1 and each.name not in taken]
    return [each.name for each in mains if isinstance(each, LevelTerm) or isinstance(term, LevelTerm)]


@router.post("/edits")
def edit(workspace: Open, id: str, form: Form) -> Response:
    given = form.get("edit")
    if given is None:
        # The level tools share a form, so each takes only its own fields.
        kind = EDIT_KINDS.get(str(form.get("kind")))
        if kind and "levels" in kind.model_fields and "levels" not in form:
            raise InvalidInput("No level is selected.", "Click levels on the chart, or tick them in the table.")
        given = {name: value for name, value in form.items() if kind and name in kind.model_fields}
    change: Edit = parse(Edit, given)

    def work() -> Response:
        known = {term.title for term in models.get_model(workspace, id).spec.terms}
        record = versions.edit_model(workspace, id, change)
        added = [term.title for term in record.spec.terms if term.title not in known]
        return _show(record, added[0] if added else getattr(change, "term", None))

    return patiently(workspace, work)


@router.post("/undo")
def undo(workspace: Open, id: str, form: Form) -> Response:
    return _show(versions.undo(workspace, id), form.get("term"))


@router.post("/restore")
def restore(workspace: Open, id: str) -> Response:
    return _show(versions.restore(workspace, id), None)


@router.post("/note")
def set_note(workspace: Open, id: str, form: Form) -> Response:
    body: NewNote = parse(NewNote, form)
    versions.set_note(workspace, id, body.note)
    return Response("Saved", media_type="text/html")


@router.get("/versions")
def versions_page(workspace: Open, id: str) -> Response:
    every = versions.list_versions(workspace, id)
    return page("models/versions.html", **model_frame(workspace, id, "versions"), title="Versions", versions=every)


def _show(record: ModelRecord, term: object) -> Response:
    return swap_to(
        f"/models/{record.id}/relativities" + (f"?{urlencode({'term': term})}" if isinstance(term, str) else "")
    )
