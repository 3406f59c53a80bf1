"""Schemathesis against the OpenAPI document, in process: whatever is sent, the answer is never a 5xx."""

import random

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from schemathesis import GenerationMode

from tests.policies import policies

BOOK = policies(400).assign(
    premium=lambda book: 300 * book.exposure, start=lambda book: [f"202{n % 4}-{n % 12 + 1:02}-01" for n in book.index]
)
NAMES = ("column", "by", "response", "exposure", "weights", "term", "table", "name", "losses", "date", "amount")


def made_plausible(value, choose, ids, key=None):
    """Random text names nothing and is refused at the door, so most names become real ones."""
    if isinstance(value, dict):
        return {name: made_plausible(each, choose, ids, name) for name, each in value.items()}
    if isinstance(value, list):
        return [made_plausible(each, choose, ids, key) for each in value]
    if not isinstance(value, str) or choose.random() < 0.1:
        return value
    kinds = {
        "dataset": "datasets",
        "like": "datasets",
        "model": "models",
        "models": "models",
        "plan": "plans",
        "against": "plans",
        "current": "plans",
    }
    if key in kinds:
        return ids[kinds[key]]
    return (
        choose.choice(list(BOOK.columns))
        if key in NAMES
        else choose.choice(["North", "South"])
        if key == "levels"
        else value
    )


@pytest.mark.parametrize("examples", [2, pytest.param(40, marks=pytest.mark.long)])
def test_no_request_is_a_server_fault(api, client, examples):
    dataset = api.upload(BOOK)
    model = api.fit(dataset, family="tweedie", power=1.5, response="claim_amount")
    current = api.post("/plans/premiums", {"dataset": dataset["id"]})
    plan = api.post("/plans", {"models": [model["id"]], "current": current["id"]})
    trend = api.post(
        "/trends", {"dataset": dataset["id"], "date": "start", "response": "claim_count", "exposure": "exposure"}
    )
    ids = {"datasets": dataset["id"], "models": model["id"], "plans": plan["id"], "trends": trend["id"]}
    operations = [each.ok() for each in schemathesis.openapi.from_dict(client.app.openapi()).get_all_operations()]
    choose, faults = random.Random(0), {}

    def fuzz(operation):
        @settings(
            max_examples=examples,
            derandomize=True,
            database=None,
            deadline=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        @given(operation.as_strategy(generation_mode=GenerationMode.POSITIVE))
        def send(case):
            path = operation.path.replace("{id}", ids.get(operation.path.split("/")[3], "unknown"))
            query, body = (made_plausible(part, choose, ids) for part in (case.query or {}, case.body))
            content = (
                {"json": body}
                if case.media_type == "application/json"
                else {"files": {"file": ("a", choose.randbytes(40))}}
                if case.media_type
                else {}
            )
            try:
                status = client.request(case.method, path, params=query, **content).status_code
            except UnicodeEncodeError:
                return
            except Exception as error:
                status = 500
                faults.setdefault(operation.label, (repr(error), query, body))
            assert status < 500 or operation.label in faults

        send()

    # Deletions come last, and accounts not at all: the first one would turn sign-in on.
    for operation in sorted(operations, key=lambda each: each.method == "delete"):
        if not operation.path.startswith("/api/v1/accounts"):
            fuzz(operation)
    assert len(operations) > 80
    assert faults == {}
