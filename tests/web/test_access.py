import logging
import re
import time
from datetime import timedelta

import pytest
from argon2 import PasswordHasher
from fastapi.routing import iter_route_contexts
from fastapi.testclient import TestClient
from pydantic import ValidationError
from typer.testing import CliRunner

from app.cli.logs import WithoutValues
from app.cli.main import cli
from app.services import credentials
from app.services.accounts import NewAccount
from app.store import accounts
from app.store.schema import now
from app.web.guard import Guard
from app.web.server import create_app
from tests.conftest import Api
from tests.policies import FREQUENCY, policies

PASSWORD = "a long enough password"
ROLES = ["anyone", "quoter", "viewer", "modeller", "administrator"]


@pytest.fixture(autouse=True)
def quick_hashes(monkeypatch):
    monkeypatch.setattr(credentials, "_hasher", PasswordHasher(time_cost=1, memory_cost=8, parallelism=1))


def visitor(client, /, **options):
    other = TestClient(client.app, **{"base_url": "http://localhost", "follow_redirects": False} | options)
    other.portal = client.portal
    return other


def sign_in(browser, name, password=PASSWORD, **fields):
    return browser.post("/sign-in", data={"name": name, "password": password, **fields})


def bearer(client, token):
    return Api(visitor(client, headers={"Authorization": f"Bearer {token['secret']}"}))


@pytest.fixture
def team(client, api):
    """A client for each role, whose account is named after it."""
    team, adding = {"anyone": Api(visitor(client))}, api
    for role in ("administrator", "modeller", "viewer"):
        adding.post("/accounts", {"name": role, "password": PASSWORD, "role": role})
        team[role] = Api(visitor(client))
        assert sign_in(team[role].client, role).status_code == 204
        adding = team["administrator"]
    return team | {"quoter": bearer(client, adding.post("/tokens", {"name": "Web site"}))}


def least_role(method, path):
    words = path.removeprefix("/api/v1").split("/")
    if path in ("/api/v1/health", "/sign-in", "/set-up", "/static/{name:path}"):
        return "anyone"
    if words[1] in ("admin", "accounts", "audit"):
        return "administrator"
    if path == "/api/v1/plans/{id}/quote":
        return "quoter"
    is_harmless = method == "GET" or words[-1] in ("quote", "predict", "score")
    return "viewer" if is_harmless or words[1] in ("me", "account", "tokens") else "modeller"


def test_every_route_is_guarded_for_every_role(client, team):
    guard = client.app.middleware_stack
    while not isinstance(guard, Guard):
        guard = guard.app

    async def reached(scope, receive, send):
        await send({"type": "http.response.start", "status": 418, "headers": []})
        await send({"type": "http.response.body"})

    guard.app = reached
    routes = [(method, route.path) for route in iter_route_contexts(client.app.routes) for method in route.methods]
    assert len(routes) > 200
    wrong = []
    for role, api in team.items():
        for method, path in [*routes, ("GET", "/not-written-yet"), ("POST", "/api/v1/not-written-yet")]:
            status = api.client.request(method, re.sub(r"\{.*?\}", "1", path)).status_code
            is_allowed = ROLES.index(role) >= ROLES.index(least_role(method.replace("HEAD", "GET"), path))
            if status not in ((418,) if is_allowed else (303, 401) if role == "anyone" else (403,)):
                wrong.append((role, method, path, status))
    assert wrong == []


def test_a_refused_upload_is_not_read(team):
    read = []

    def body():
        read.append(True)
        yield b"rows"

    for role, status in (("anyone", 401), ("viewer", 403)):
        team[role].call("POST", "/datasets", status, content=body(), headers={"Content-Type": "multipart/form-data"})
    assert read == []


@pytest.mark.parametrize("shared", [{"host": "0.0.0.0"}, {"allowed_hosts": "pricing.example"}])
def test_a_shared_server_is_closed_until_its_link_is_used_once(settings, shared):
    with TestClient(create_app(settings.model_copy(update=shared)), base_url="http://localhost") as client:
        api, code = Api(client), client.app.state.workspace.set_up_code
        api.post("/accounts", {"name": "ada", "password": PASSWORD, "role": "administrator"}, 401)
        assert code not in client.get("/set-up").text + client.get("/sign-in").text
        form = {"name": "Ada", "password": PASSWORD}
        assert client.post("/set-up", data=form | {"code": "güess"}).status_code == 422
        assert client.post("/set-up", data=form | {"code": code}).status_code == 204
        assert api.get("/me")["role"] == "administrator"
        assert client.post("/set-up", data=form | {"code": code, "name": "bob"}).status_code == 409


def test_there_is_always_an_administrator(api):
    api.post("/accounts", {"name": "ada", "password": PASSWORD, "role": "viewer"}, 409)
    ada = api.post("/accounts", {"name": "ada", "password": PASSWORD, "role": "administrator"})
    api.get("/datasets", 401)
    sign_in(api.client, " ADA ")
    api.call("PATCH", f"/accounts/{ada['id']}", 409, json={"role": "viewer"})
    api.call("DELETE", f"/accounts/{ada['id']}", 409)
    api.post("/accounts", {"name": "Ada", "password": PASSWORD}, 409)
    api.post("/accounts", {"name": "bob", "password": "short"}, 422)


def test_the_cookie_is_protected_and_sign_in_stays_on_this_site(client, team):
    reply = sign_in(visitor(client, base_url="https://localhost"), "viewer", next="//elsewhere.example")
    assert {"HttpOnly", "Secure", "SameSite=lax"} <= set(reply.headers["set-cookie"].split("; "))
    assert reply.headers["hx-redirect"] == "/"
    assert sign_in(visitor(client), "viewer", next="/plans?a=1").headers["hx-redirect"] == "/plans?a=1"


def test_sessions_and_tokens_end(client, team, monkeypatch):
    viewer, modeller, administrator = team["viewer"], team["modeller"], team["administrator"]
    token = viewer.post("/tokens", {"name": "Script", "kind": "full"})
    assert bearer(client, token).get("/me")["name"] == "viewer"
    bearer(client, token).post("/datasets/sample", status=403)
    assert modeller.get("/tokens") == []
    modeller.call("DELETE", f"/tokens/{token['id']}", 404)
    administrator.call("DELETE", f"/tokens/{token['id']}", 204)
    bearer(client, token).get("/me", 401)

    kept = Api(visitor(client, cookies=dict(viewer.client.cookies)))
    kept.get("/me")
    viewer.client.post("/account/sign-out")
    kept.get("/me", 401)

    modeller.call("PUT", "/me/password", 422, json={"current": "wrong", "password": PASSWORD * 2})
    modeller.call("PUT", "/me/password", 200, json={"current": PASSWORD, "password": PASSWORD * 2})
    modeller.get("/me", 401)
    assert sign_in(modeller.client, "modeller", PASSWORD * 2).status_code == 204

    for_a_day = administrator.post("/tokens", {"name": "Script", "kind": "full", "days": 1})
    monkeypatch.setattr(accounts, "now", lambda: now() + timedelta(hours=25))
    modeller.get("/me", 401)
    bearer(client, for_a_day).get("/me", 401)


def test_guessing_is_limited_and_the_command_line_is_a_way_back_in(client, team, settings, monkeypatch):
    browser = visitor(client)
    for name in ("administrator", "nobody\0"):
        assert [sign_in(browser, name, "guess").status_code for _ in range(6)] == [422] * 5 + [429]
    assert sign_in(browser, "administrator").status_code == 429
    assert sign_in(visitor(client, client=("127.0.0.2", 1)), "administrator").status_code == 204
    monkeypatch.setenv("RATECRAFT_DATABASE_URL", settings.database_url.get_secret_value())
    printed = CliRunner().invoke(cli, ["administrator", "administrator", "--data-dir", str(settings.data_dir)]).output
    assert sign_in(browser, "administrator", printed.split()[-1]).status_code == 204


def test_the_audit_log_names_who_did_what(team):
    modeller = team["modeller"]
    dataset = modeller.upload(policies())
    modeller.fit(dataset, 422, response="absent")
    job = modeller.call(
        "POST", "/models", 202, json=FREQUENCY | {"dataset": dataset["id"]}, headers={"Prefer": "respond-async"}
    )
    while job["status"] not in ("done", "failed"):
        time.sleep(0.05)
        job = team["viewer"].get(f"/jobs/{job['id']}")
    model = job["result"]
    manual = modeller.get("/plans/template", format="csv").content
    plan = modeller.upload(manual, "manual.csv", path="/plans/import")
    modeller.call("PATCH", f"/plans/{plan['id']}", 200, json={"name": "Filed"})
    modeller.post(f"/plans/{plan['id']}/lock", status=200)
    team["viewer"].get(f"/plans/{plan['id']}/export")
    team["quoter"].post(f"/plans/{plan['id']}/quote", {"rows": [{}]}, 200)
    team["administrator"].call("DELETE", f"/models/{model['id']}", 204)

    entries = [each for each in team["administrator"].get("/audit") if each["kind"] not in ("account", "token", "file")]
    assert [(each["who"], each["action"], each["subject_id"]) for each in reversed(entries)] == [
        ("modeller", "uploaded", dataset["id"]),
        ("modeller", "fitted", model["id"]),
        ("modeller", "created", plan["id"]),
        ("modeller", "changed", plan["id"]),
        ("modeller", "locked", plan["id"]),
        ("viewer", "exported", plan["id"]),
        ("administrator", "deleted", model["id"]),
    ]
    assert "Filed" in team["administrator"].client.get("/admin/audit?action=locked&who=").text


def test_no_secret_is_stored(team, settings):
    token = team["viewer"].post("/tokens", {"name": "Script"})
    sign_in(team["anyone"].client, PASSWORD.replace(" ", "-"))
    stored = b"".join(file.read_bytes() for file in settings.data_dir.glob("*.sqlite*"))
    secrets = [PASSWORD, PASSWORD.replace(" ", "-"), token["secret"], *team["viewer"].client.cookies.values()]
    assert [each for each in secrets if each.encode() in stored] == []


def test_a_logged_fault_shows_its_place_and_not_its_values():
    value = "POLICY-123 !"
    with pytest.raises(ValidationError) as raised:
        NewAccount(name=value, password=value[:-2])
    fault = KeyError(value)
    fault.__cause__ = raised.value
    logged = WithoutValues().format(logging.makeLogRecord({"exc_info": (KeyError, fault, None)}))
    assert "POLICY" not in logged
    assert all(word in logged for word in ("ValidationError", "KeyError", "test_access.py"))
