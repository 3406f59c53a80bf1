"""Saves a small workspace with the numbers that it gives: `python -m tests.store.releases.save`.

Run it once for each release. A released workspace is never made again, as later releases must open it as it is.
"""

import json
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pandas as pd
from fastapi.testclient import TestClient

from app import __version__
from app.settings import Settings
from app.store.backups import back_up
from app.web.server import create_app
from tests.conftest import Api
from tests.policies import policies

STEPS = [
    {"kind": "filter", "conditions": [{"column": "age", "op": ">", "value": 18}]},
    {"kind": "derive", "name": "thousands", "expression": "value / 1000"},
    {"kind": "split"},
]
AREA, AGE = {"kind": "factor", "column": "area"}, {"kind": "bands", "column": "age", "cuts": [30, 50]}
SPECS = [
    {"terms": [AREA, AGE, {"kind": "interaction", "of": ["area", "age"]}, {"kind": "linear", "column": "thousands"}]},
    {"terms": [{"kind": "spline", "column": "age"}, {"kind": "polynomial", "column": "thousands"}]},
    {"family": "tweedie", "power": 1.5, "response": "claim_amount", "terms": [{"kind": "piecewise", "column": "age"}]},
    {"terms": [AREA, AGE], "penalty": {"alpha": 0.5, "lambda": 0.005}},
    {"family": "gamma", "response": "claim_amount", "exposure": "claim_count", "terms": [AREA]},
]
ROWS = {"rows": policies(12, seed=2)[["area", "age", "value", "exposure"]].to_dict("records")}


def fill(api):
    """Returns the questions whose answers must last: a path, a body if it is a POST, and the part of the reply."""
    book = policies(1200).drop(columns="policy_id")
    book["start"] = pd.Timestamp("2021-01-01") + pd.to_timedelta(np.arange(len(book)) % 1095, "D")
    dataset = api.post(f"/datasets/{api.upload(book)['id']}/prepare", {"steps": STEPS})
    models = [api.fit(dataset, **spec)["id"] for spec in SPECS]
    models += [api.post(f"/models/{models[1]}/edits", {"kind": "add_term", "term": AREA})["id"]]
    challenger = api.post("/challengers", {"model": models[0], "kind": "tree"})["id"]
    series = {"dataset": dataset["id"], "date": "start", "response": "claim_count", "exposure": "exposure"}
    trend = api.post("/trends", series)["id"]
    plan = api.post("/plans", {"models": [models[0], models[4]]})["id"]
    for adjustment in (
        {"kind": "override", "table": "area", "relativities": {"South": 1.3}, "reason": "Market"},
        {"kind": "balance", "to": "losses"},
    ):
        api.post(f"/plans/{plan}/edits", adjustment, 200)
    api.post(f"/plans/{plan}/lock", status=200)
    return [
        (f"/datasets/{dataset['id']}/preview", None, "tables"),
        *((f"/models/{id}/predict", ROWS, "rows") for id in models),
        *((f"/models/{id}/relativities", None, "tables") for id in models),
        (f"/models/{models[0]}/lift", None, "summary"),
        (f"/challengers/{challenger}/predict", ROWS, "rows"),
        (f"/trends/{trend}/forecast", None, "summary"),
        (f"/plans/{plan}", None, "locked_at"),
        (f"/plans/{plan}/quote", ROWS, "rows"),
        (f"/plans/{plan}/totals", None, "summary"),
    ]


def ask(api, path, body, part):
    return (api.post(path, body, 200) if body else api.get(path))[part]


def save(file):
    with TemporaryDirectory() as scratch:
        root = Path(scratch)
        settings = Settings(data_dir=root / "data", database_url="")
        with TestClient(create_app(settings), base_url="http://localhost") as client:
            api = Api(client)
            answers = [(question, ask(api, *question)) for question in fill(api)]
        (root / "answers.json").write_text(json.dumps(answers))
        back_up(settings, root / "backup.zip")
        with ZipFile(file, "x", ZIP_DEFLATED) as target:
            for path in sorted(root.rglob("*")):
                target.write(path, path.relative_to(root))


if __name__ == "__main__":
    save(Path(__file__).with_name(f"{__version__}.zip"))
