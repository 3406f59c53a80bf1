"""Long work, answered later."""

from collections.abc import Callable
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Header, Response
from pydantic import BaseModel

from app.errors import NotFound, RatecraftError
from app.services.jobs import Job, JobStatus
from app.services.workspace import Workspace
from app.store.jobs import KEPT_DAYS
from app.web.dependencies import Open
from app.web.problems import Problem, problem_of

router = APIRouter(prefix="/jobs", tags=["Jobs"])


_LOST = problem_of(
    RatecraftError(
        "The server stopped before this job ended.", "Check whether its result was saved, and if not send it again."
    )
).model_copy(update={"status": 503, "title": "Service Unavailable"})


class JobReply(BaseModel):
    id: str
    status: JobStatus
    progress: float
    doing: str
    result: Any = None
    """Once done: what the request would have answered."""
    error: Problem | None = None


def _reply(job: Job) -> JobReply:
    error = problem_of(job.error) if job.error else None
    return JobReply(
        id=job.id, status=job.status, progress=job.progress, doing=job.doing, result=job.result, error=error
    )


def _running(job: Job) -> JobReply:
    return JobReply(id=job.id, status="running", progress=job.progress, doing=job.doing)


def _found(workspace: Workspace, id: str) -> JobReply:
    if job := workspace.jobs.running(id):
        return _running(job)
    if (job := workspace.jobs.in_memory(id)) and job.describe:
        return _reply(job)
    if (record := workspace.jobs.records.find(id)) is None:
        raise NotFound(f"There is no job with the id '{id}'.", f"Jobs are kept for {KEPT_DAYS} days.")
    if record.outcome:
        return JobReply.model_validate_json(record.outcome)
    if record.is_lost:
        return JobReply(id=id, status="failed", progress=0, doing="Stopped", error=_LOST)
    return JobReply(id=id, status="running", progress=0, doing="Working in another server process")


async def _runner(
    workspace: Open,
    prefer: Annotated[str, Header(description="`respond-async` answers 202 and a job at once.")] = "",
) -> Callable[[Callable[[], Any]], Any]:
    def run(work: Callable[[], Any]) -> Any:
        if "respond-async" not in prefer.lower():
            return work()
        job = workspace.jobs.start(work, lambda ended: _reply(ended).model_dump_json())
        headers = {"Location": f"/api/v1/jobs/{job.id}", "Preference-Applied": "respond-async"}
        return Response(_running(job).model_dump_json(), 202, headers, "application/json")

    return run


NowOrLater = Annotated[Callable[[Callable[[], Any]], Any], Depends(_runner)]
ACCEPTED: dict[int | str, dict[str, Any]] = {202: {"model": JobReply, "description": "Started as a job"}}


@router.get("/{id}")
def get_job(workspace: Open, id: str) -> JobReply:
    """A job's progress, and its result or error once it has ended."""
    return _found(workspace, id)


@router.delete("/{id}", status_code=202)
def cancel_job(workspace: Open, id: str) -> JobReply:
    """Asks a job to stop. One that is cancelled stores nothing."""
    if job := workspace.jobs.running(id):
        job.cancel()
    return _found(workspace, id)
