"""Checks that an installed server has its templates, static files and sample, and can fit a model."""

import json
import re
import sys
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

CHECKOUT = Path(__file__).parent.parent


def fetch(url: str, body: object = None) -> bytes:
    data = None if body is None else json.dumps(body).encode()
    request = Request(url, data, {"Content-Type": "application/json"})
    with build_opener(ProxyHandler({})).open(request, timeout=120) as reply:
        return reply.read()


def check(server: str) -> None:
    assets = re.findall(r'"(/static/[^"]+)"', fetch(server).decode())
    assert assets, "The home page links to no static file."
    for asset in assets:
        assert fetch(server + asset), f"{asset} is empty."
    assert fetch(f"{server}/static/logo.svg") == (CHECKOUT / "static/logo.svg").read_bytes(), "The logo differs."

    dataset = json.loads(fetch(f"{server}/api/v1/datasets/sample", {}))
    spec = json.loads((CHECKOUT / "sample_data/motor_frequency.json").read_bytes())
    model = json.loads(fetch(f"{server}/api/v1/models", spec | {"dataset": dataset["id"]}))
    assert 0 < model["fit"]["deviance"] < model["fit"]["null_deviance"], model["fit"]
    assert spec["name"] in fetch(f"{server}/models/{model['id']}").decode(), "The model's page does not name it."
    print(f"Served the pages and {len(assets)} static files, and fitted the sample's {dataset['rows']:,} rows.")


if __name__ == "__main__":
    check(sys.argv[1])
