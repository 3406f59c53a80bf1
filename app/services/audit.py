"""Reading the audit log."""

from pydantic import Field

from app.frozen import Frozen
from app.services.naming import PrintableName
from app.services.workspace import Workspace
from app.store.audit import AuditEntry


class AuditQuery(Frozen):
    who: PrintableName | None = None
    action: PrintableName | None = None
    subject_id: PrintableName | None = None
    before: int | None = Field(default=None, ge=1, lt=2**31)
    """An entry's id, to page back from."""
    limit: int = Field(default=100, ge=1, le=10_000)


def audit_log(workspace: Workspace, query: AuditQuery) -> list[AuditEntry]:
    equal = query.model_dump(exclude={"limit", "before"}, exclude_none=True)
    return workspace.audit.latest(query.limit, query.before, **equal)
