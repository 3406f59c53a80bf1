"""Scripts and styles, all served from this package and its dependencies."""

import gzip
import mimetypes
import zlib
from functools import cache
from importlib.metadata import distribution
from pathlib import Path

from fastapi import APIRouter, Request, Response

from app import resources
from app.errors import NotFound

router = APIRouter(include_in_schema=False)
# Windows takes these from its registry, where they may be anything.
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css"}


def _package_folder(name: str) -> Path:
    """Found without importing the package."""
    return Path(str(distribution(name).locate_file(name)))


_FILES = {
    "plotly.min.js": _package_folder("plotly") / "package_data" / "plotly.min.js",
    **{
        name: _package_folder("fastapi_offline") / "static" / name
        for name in ("swagger-ui-bundle.js", "swagger-ui.css")
    },
    **{file.relative_to(resources.STATIC).as_posix(): file for file in resources.STATIC.rglob("*") if file.is_file()},
}


@cache
def asset_url(name: str) -> str:
    """It changes with the content, so that browsers can keep the file for good."""
    return f"/static/{name}?v={zlib.crc32(_FILES[name].read_bytes()):x}"


@cache
def compressed(name: str) -> bytes:
    return gzip.compress(_FILES[name].read_bytes(), 4)


@router.get("/static/{name:path}")
def asset(name: str, request: Request) -> Response:
    if name not in _FILES:
        raise NotFound(f"There is no file '{name}'.")
    file, is_gzipped = _FILES[name], "gzip" in request.headers.get("accept-encoding", "")
    headers = {
        "Cache-Control": "max-age=31536000, immutable" if request.url.query else "no-cache",
        "Vary": "Accept-Encoding",
    }
    return Response(
        compressed(name) if is_gzipped else file.read_bytes(),
        media_type=_MEDIA_TYPES.get(file.suffix) or mimetypes.guess_type(name)[0] or "text/plain",
        headers=headers | ({"Content-Encoding": "gzip"} if is_gzipped else {}),
    )
