"""Telling trouble with the disk or the database from a fault in Ratecraft."""

import errno

from sqlalchemy.exc import OperationalError
from sqlalchemy.orm.exc import StaleDataError

from app.errors import Conflict, RatecraftError

STORAGE_ERRORS = (OSError, OperationalError, StaleDataError)
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
# SQLite reports a quota or a limit on file size as a failed write.
_SQLITE_NO_ROOM = ("SQLITE_FULL", "SQLITE_IOERR_WRITE", "SQLITE_IOERR_SHMSIZE")
_POSTGRESQL_NO_ROOM = "53100"


def storage_fault(error: BaseException) -> tuple[int, RatecraftError] | None:
    """The HTTP status and the explanation, if storage is the cause."""
    if _is_disk_full(error):
        remedy = "Earlier work is safe. Free some space on the server and try again."
        return 507, RatecraftError("The server's disk is full, so this was not saved.", remedy)
    if isinstance(error, StaleDataError):
        return 409, Conflict("It was deleted while you were changing it.", "Reload the page.")
    if isinstance(error, OperationalError) and (error.connection_invalidated or error.statement is None):
        return 503, RatecraftError("The server cannot reach its database.", "Try again shortly.")
    return None


def _is_disk_full(error: BaseException | None) -> bool:
    return error is not None and (
        getattr(error, "errno", None) in _NO_ROOM
        or getattr(error, "sqlite_errorname", None) in _SQLITE_NO_ROOM
        or getattr(error, "sqlstate", None) == _POSTGRESQL_NO_ROOM
        or _is_disk_full(error.__cause__)
    )
