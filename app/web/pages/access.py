"""Signing in, one's own account, and the administrator's pages."""

import re
from urllib.parse import urlencode

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from app.render.html import templates
from app.services import access, accounts, audit, tokens
from app.services.access import PasswordChange, SetUp, SignIn
from app.services.accounts import AccountChange, NewAccount
from app.services.audit import AuditQuery
from app.services.tokens import NewToken
from app.services.workspace import Workspace
from app.web.dependencies import Open
from app.web.guard import COOKIE, Address, Asking, current_caller
from app.web.pages.forms import Form, nest, parse
from app.web.pages.templating import go_to, page

router = APIRouter()
templates.globals.update(current_caller=current_caller.get)

# Anyone may post these forms.
_SMALL = 16 * 1024
_OWN_PAGE = re.compile(r"/(?![/\\])[!-~]*")


@router.get("/sign-in")
def sign_in_page(workspace: Open, next: str = "/") -> Response:
    if access.identify(workspace, "", ""):
        return RedirectResponse("/", 303)
    return page("access/sign_in.html", next=next, needs_set_up=access.needs_set_up(workspace))


@router.post("/sign-in", max_body_size=_SMALL)
def sign_in(workspace: Open, request: Request, address: Address, form: Form) -> Response:
    wanted = str(form.pop("next", "/"))
    session = access.sign_in(workspace, parse(SignIn, form), address)
    return _signed_in(workspace, request, session, wanted if _OWN_PAGE.fullmatch(wanted) else "/")


@router.get("/set-up")
def set_up_page(workspace: Open) -> Response:
    return page("access/set_up.html") if access.needs_set_up(workspace) else RedirectResponse("/sign-in", 303)


@router.post("/set-up", max_body_size=_SMALL)
def set_up(workspace: Open, request: Request, address: Address, form: Form) -> Response:
    account = access.set_up(workspace, parse(SetUp, form))
    return _signed_in(workspace, request, access.start_session(workspace, account, address), "/admin/accounts")


@router.get("/account")
def own_account(workspace: Open, caller: Asking, changed: bool = False) -> Response:
    if caller.account is None:
        return RedirectResponse("/admin/accounts", 303)
    return page("access/account.html", tokens=tokens.list_tokens(workspace, caller), changed=changed)


@router.post("/account/sign-out")
def sign_out(workspace: Open, request: Request) -> Response:
    access.sign_out(workspace, request.cookies.get(COOKIE, ""))
    reply = go_to("/sign-in")
    reply.delete_cookie(COOKIE)
    return reply


@router.post("/account/password")
def change_password(workspace: Open, request: Request, caller: Asking, address: Address, form: Form) -> Response:
    account = access.change_password(workspace, caller, parse(PasswordChange, form), address)
    return _signed_in(workspace, request, access.start_session(workspace, account, address), "/account?changed=true")


@router.post("/account/tokens")
def issue_token(workspace: Open, caller: Asking, form: Form) -> Response:
    issued = tokens.issue_token(workspace, caller, parse(NewToken, form))
    return page("access/tokens.html", tokens=tokens.list_tokens(workspace, caller), issued=issued)


@router.post("/account/tokens/{id}/revoke")
def revoke_token(workspace: Open, caller: Asking, id: str) -> Response:
    tokens.revoke_token(workspace, caller, id)
    return go_to("/account")


@router.get("/admin/accounts")
def accounts_page(workspace: Open, changed: str = "") -> Response:
    return page("access/accounts.html", accounts=accounts.list_accounts(workspace), changed=changed)


@router.post("/admin/accounts")
def add_account(workspace: Open, form: Form) -> Response:
    accounts.add_account(workspace, parse(NewAccount, form))
    return go_to("/admin/accounts")


@router.post("/admin/accounts/{id}")
def change_account(workspace: Open, id: str, form: Form) -> Response:
    return go_to(f"/admin/accounts?changed={accounts.change_account(workspace, id, parse(AccountChange, form)).id}")


@router.post("/admin/accounts/{id}/delete")
def delete_account(workspace: Open, id: str) -> Response:
    accounts.delete_account(workspace, id)
    return go_to("/admin/accounts")


@router.get("/admin/audit")
def audit_log(workspace: Open, request: Request) -> Response:
    given = nest(request.query_params.items())
    query: AuditQuery = parse(AuditQuery, given)
    entries = audit.audit_log(workspace, query)
    older = urlencode(given | {"before": entries[-1].id}) if len(entries) == query.limit else None
    return page("access/audit.html", entries=entries, query=query, older=older)


def _signed_in(workspace: Workspace, request: Request, session: str, url: str) -> Response:
    # The browser's Origin shows TLS even through a proxy that is not trusted to say so.
    is_tls = request.url.scheme == "https" or request.headers.get("origin", "").startswith("https:")
    reply, seconds = go_to(url), round(workspace.settings.session_hours * 3600)
    reply.set_cookie(COOKIE, session, max_age=seconds, secure=is_tls, httponly=True, samesite="lax")
    return reply
