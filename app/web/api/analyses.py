"""A REST route for each line of a catalogue."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any

from fastapi import APIRouter, Query
from pydantic import Field, create_model

from app.analyses.analysis import Analysis
from app.result import Result
from app.services.analyses import Subject, analyse
from app.services.workspace import Workspace
from app.web.api.jobs import ACCEPTED, NowOrLater
from app.web.dependencies import Open
from app.web.downloads import Format, result_as_file


def add_analysis_routes[S: Subject](
    router: APIRouter, catalogue: Sequence[Analysis[S]], open_subject: Callable[[Workspace, str], S]
) -> None:
    for analysis in catalogue:
        router.get(
            f"/{{id}}/{analysis.name}",
            name=analysis.name,
            summary=analysis.title,
            description=analysis.compute.__doc__,
            response_model=Result,
            responses=ACCEPTED,
        )(_endpoint(analysis, open_subject))


def _endpoint[S: Subject](analysis: Analysis[S], open_subject: Callable[[Workspace, str], S]) -> Callable[..., Any]:
    query_type = create_model(
        "Query",
        __base__=analysis.options,
        # There is no source to read docstrings from, and looking for it is slow.
        __cls_kwargs__={"use_attribute_docstrings": False},
        format=(Format, "json"),
        table=(str | None, Field(default=None, description="The table to download. CSV takes the first unless given.")),
    )

    def endpoint(workspace: Open, run: NowOrLater, id: str, query: Annotated[query_type, Query()]) -> Any:
        given: dict[str, Any] = dict(query)
        format, table = given.pop("format"), given.pop("table")
        subject, options = open_subject(workspace, id), analysis.options.model_validate(given)
        if format == "json":
            return run(lambda: analyse(subject, analysis, options))
        return result_as_file(analyse(subject, analysis, options), f"{subject.name} - {analysis.title}", format, table)

    return endpoint
