"""What routes ask for by name."""

from typing import Annotated

from fastapi import Depends, Request

from app.services.workspace import Workspace
from app.settings import Limits

# The form around the file takes a little room too.
MAX_UPLOAD_BYTES = Limits().max_file_bytes + (1 << 20)


async def workspace_of(request: Request) -> Workspace:
    workspace: Workspace = request.app.state.workspace
    return workspace


Open = Annotated[Workspace, Depends(workspace_of)]
