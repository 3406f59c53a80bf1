"""Long work, answered later."""

from collections.abc import Callable
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Header, Response
from pydantic import BaseModel

from app.services.jobs import Job, JobStatus
from app.web.dependencies import Open
from app.web.problems import Problem, problem_of

router = APIRouter(prefix="/jobs", tags=["Jobs"])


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


async def _runner(
    workspace: Open,
    prefer: Annotated[str, Header(description="`respond-async` answers 202 and a job at once.")] = "",
) -> Callable[[Callable[[], Any]], Any]:
    def run(work: Callable[[], Any]) -> Any:
        if "respond-async" not in prefer.lower():
            return work()
        job = workspace.jobs.start(work)
        headers = {"Location": f"/api/v1/jobs/{job.id}", "Preference-Applied": "respond-async"}
        return Response(_reply(job).model_dump_json(), 202, headers, "application/json")

    return run


NowOrLater = Annotated[Callable[[Callable[[], Any]], Any], Depends(_runner)]
ACCEPTED: dict[int | str, dict[str, Any]] = {202: {"model": JobReply, "description": "Started as a job"}}


@router.get("/{id}")
def get_job(workspace: Open, id: str) -> JobReply:
    """A job's progress, and its result or error once it has ended."""
    return _reply(workspace.jobs.get(id))


@router.delete("/{id}", status_code=202)
def cancel_job(workspace: Open, id: str) -> JobReply:
    """Asks a job to stop. One that is cancelled stores nothing."""
    job = workspace.jobs.get(id)
    job.cancel()
    return _reply(job)
