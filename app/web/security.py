"""Keeps other sites out: they may neither write here from a user's browser, nor run or fetch anything in a page."""

from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.settings import Settings
from app.web.problems import problem_with
from app.web.size_limit import ExplainSizeLimit

# Plotly adds two style elements: an empty one that it fills through the DOM, and its map library's.
_PLOTLY_STYLES = (
    "'sha256-47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU=' 'sha256-+T/hjl2XrgJTzSRmeB5fsPRFBPiVBrjXputZE8EKXwg='"
)
_POLICY = (
    f"default-src 'none'; script-src 'self'; style-src 'self' {_PLOTLY_STYLES}; img-src 'self' data: blob:; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cache-Control": "no-store",
}
EVERY_ADDRESS = ("0.0.0.0", "::")


def allowed_hosts(settings: Settings) -> list[str]:
    """Any other Host header may be a foreign site that has pointed its own name at this machine."""
    bound = [] if settings.host in EVERY_ADDRESS else [f"[{settings.host}]" if ":" in settings.host else settings.host]
    named = [host.strip() for host in settings.allowed_hosts.split(",") if host.strip()]
    return ["localhost", "127.0.0.1", "[::1]", *bound, *named]


class SameSiteOnly:
    def __init__(self, app: ASGIApp) -> None:
        self.app: ASGIApp = ExplainSizeLimit(app)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        app = self.app
        if scope["type"] == "http" and scope["method"] not in ("GET", "HEAD") and _is_cross_site(Headers(scope=scope)):
            refusal = problem_with(403, "Another site tried to change something here.", "Use Ratecraft's own pages.")
            app = refusal.response()
        await app(scope, receive, send_with_headers)


def _is_cross_site(headers: Headers) -> bool:
    """Browsers send one of these headers with every write. Programs send neither."""
    if site := headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    try:
        return "origin" in headers and urlsplit(headers["origin"]).netloc != headers.get("host")
    except ValueError:
        return True
