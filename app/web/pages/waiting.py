"""Work that may be slow: its answer if that comes quickly, else a progress bar that keeps asking for it."""

from collections.abc import Callable

from fastapi import APIRouter, Response
from fastapi.responses import HTMLResponse
from markupsafe import Markup

from app.errors import RatecraftError
from app.services.jobs import Job
from app.services.workspace import Workspace
from app.web.dependencies import Open
from app.web.pages.templating import fragment

router = APIRouter(prefix="/jobs")

_PAGE_PATIENCE = 0.2
_FORM_PATIENCE = 0.7


def panel(workspace: Workspace, render: Callable[[], Markup]) -> Markup:
    """Part of a page. A refusal takes its place, and leaves the rest of the page usable."""

    def work() -> Markup:
        try:
            return render()
        except RatecraftError as error:
            return fragment("parts/refusal.html", error=error)

    answer = _answer(workspace, workspace.jobs.start(work), _PAGE_PATIENCE)
    assert isinstance(answer, Markup)
    return answer


def patiently(workspace: Workspace, work: Callable[[], Response | Markup]) -> Response:
    """The reply to a form, whose target must be its `.status`."""
    return _as_reply(_answer(workspace, workspace.jobs.start(work), _FORM_PATIENCE))


@router.get("/{id}")
def poll(workspace: Open, id: str) -> Response:
    if (job := workspace.jobs.in_memory(id)) and not job.describe:
        return _as_reply(_answer(workspace, job, 0.5))
    lost = RatecraftError(
        "This work was lost: the server was restarted, or the page was left for over an hour.",
        "Reload the page to see whether it was saved, and if not start it again.",
    )
    return _as_reply(fragment("parts/refusal.html", error=lost))


@router.post("/{id}/cancel", status_code=204)
def cancel(workspace: Open, id: str) -> None:
    if job := workspace.jobs.running(id):
        job.cancel()


def _answer(workspace: Workspace, job: Job, seconds: float) -> Response | Markup:
    if not job.wait(seconds):
        return fragment("parts/progress.html", job=job)
    workspace.jobs.discard(job)
    if job.error:
        raise job.error
    return Markup('<p class="quiet">Cancelled.</p>') if job.status == "cancelled" else job.result


def _as_reply(answer: Response | Markup) -> Response:
    return HTMLResponse(answer) if isinstance(answer, Markup) else answer
