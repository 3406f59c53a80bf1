import socket
import webbrowser
from importlib import import_module
from threading import Thread

import uvicorn

from app.cli.logs import start_logging
from app.cli.process import collect_as_usual, keep_freed_memory
from app.errors import InvalidInput
from app.settings import Settings
lazy from app.services.access import needs_set_up
lazy from app.web import assets
lazy from app.web.security import EVERY_ADDRESS
lazy from app.web.server import create_app


def serve(settings: Settings) -> None:
    is_ipv6 = ":" in settings.host
    try:
        listener = socket.create_server(
            (settings.host, settings.port), family=socket.AF_INET6 if is_ipv6 else socket.AF_INET
        )
    except OSError as error:
        cause = f"Cannot listen on {settings.host}, port {settings.port}: {error.strerror}."
        raise InvalidInput(cause, "Choose another with --port or --host.") from None
    # Accepted connections inherit this. Without it a small reply waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    keep_freed_memory()
    start_logging()
    app = create_app(settings)
    Thread(target=_warm_up, daemon=True).start()
    host = "localhost" if settings.host in EVERY_ADDRESS else f"[{settings.host}]" if is_ipv6 else settings.host
    url = f"http://{host}:{listener.getsockname()[1]}"
    print(f"Ratecraft is at {url} and keeps its data in {settings.data_dir}. Press Ctrl+C to stop.", flush=True)
    if needs_set_up(app.state.workspace):
        url += f"/set-up#{app.state.workspace.set_up_code}"
        print(f"Sign-in is required. Create the administrator with this link, which works once:\n{url}", flush=True)
    if not settings.no_browser:
        Thread(target=webbrowser.open, args=[url], daemon=True).start()
    config = uvicorn.Config(
        app,
        log_config=None,
        log_level="warning",
        server_header=False,
        ws="none",
        forwarded_allow_ips=settings.trusted_proxies,
    )
    uvicorn.Server(config).run([listener])


def _warm_up() -> None:
    """Loads what the first fit and the first chart would otherwise wait for."""
    try:
        for module in ("app.glm.coded_glm", "app.stats.kernels"):
            import_module(module)
        assets.compressed("plotly.min.js")
    finally:
        collect_as_usual()
