"""Starlette's refusal of an over-long request is plain text, with neither the cause nor the way out."""

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.web.problems import problem_of


class ExplainSizeLimit:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_refused = False

        async def send_unless_refused(message: Message) -> None:
            nonlocal is_refused
            if message.get("status") == 413:
                is_refused = Headers(scope=message).get("content-type", "").startswith("text/plain")
            if not is_refused:
                await send(message)

        await self.app(scope, receive, send_unless_refused)
        if is_refused:
            await problem_of(HTTPException(413, "The request is past the size limit")).response()(scope, receive, send)
