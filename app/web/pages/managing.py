"""Renaming, copying and deleting, which work alike for every kind of stored object."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from fastapi import APIRouter, Response

from app.services.naming import Rename
from app.services.workspace import Workspace
from app.web.dependencies import Open
from app.web.pages.forms import Form, parse
from app.web.pages.templating import go_to, page, reload


@dataclass(frozen=True)
class Managed:
    url: str
    """Of the list, such as /models."""
    section: str
    noun: str
    get: Callable[[Workspace, str], Any]
    rename: Callable[[Workspace, str, str], Any]
    copy: Callable[[Workspace, str], Any]
    dependents: Callable[[Workspace, str], list[str]]
    delete: Callable[..., None]

    def router(self) -> APIRouter:
        router = APIRouter(prefix=f"{self.url}/{{id}}")

        @router.post("/rename")
        def rename(workspace: Open, id: str, form: Form) -> Response:
            body: Rename = parse(Rename, form)
            self.rename(workspace, id, body.name)
            return reload()

        @router.post("/copy")
        def copy(workspace: Open, id: str) -> Response:
            return go_to(f"{self.url}/{self.copy(workspace, id).id}")

        @router.get("/delete")
        def confirm_deletion(workspace: Open, id: str) -> Response:
            about = {"section": self.section, "noun": self.noun, "name": self.get(workspace, id).name}
            return page("delete.html", **about, url=f"{self.url}/{id}", dependents=self.dependents(workspace, id))

        @router.post("/delete")
        def delete(workspace: Open, id: str, form: Form) -> Response:
            self.delete(workspace, id, cascade="cascade" in form)
            return go_to(self.url)

        return router
