import pytest


@pytest.mark.parametrize(("host", "status"), [("localhost:8000", 200), ("[::1]:8000", 200), ("elsewhere.example", 400)])
def test_only_this_machines_names_are_answered(client, host, status):
    assert client.get("/api/v1/health", headers={"Host": host}).status_code == status


@pytest.mark.parametrize(
    "headers",
    [
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Origin": "http://elsewhere.example"},
        {"Origin": "http://localhost:9"},
        {"Origin": "null"},
    ],
)
@pytest.mark.parametrize("path", ["/datasets/sample", "/api/v1/datasets/sample"])
def test_another_site_cannot_write(client, api, path, headers):
    assert client.post(path, headers=headers).status_code == 403
    assert api.get("/datasets") == []


def test_our_own_pages_can_write(api, model):
    assert api.call("POST", f"/models/{model['id']}/copy", 201, headers={"Origin": "http://localhost"})["version"] == 1


def test_pages_allow_no_inline_code_and_no_other_host(client):
    policy = client.get("/datasets").headers["content-security-policy"]
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy
    assert "http" not in policy


def test_only_listed_assets_are_served(client):
    assert client.get("/static/plotly.min.js").headers["content-encoding"] == "gzip"
    assert client.get("/static/..%2Fpyproject.toml").status_code == 404


def test_an_over_long_request_is_refused(client, settings):
    headers = {"Content-Type": "application/json", "Content-Length": str(settings.max_request_bytes + 1)}
    reply = client.post("/api/v1/models", content=b"{}", headers=headers)
    assert (reply.status_code, reply.headers["x-content-type-options"]) == (413, "nosniff")
    assert "raise the limit" in reply.json()["remedy"]
