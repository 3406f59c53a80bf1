"""Markup, quotes and formulas in every name that a user controls stay text on every page and in every file."""

import csv
import io
import re

import openpyxl
import pytest

from tests.policies import policies

MARK = "=<x-y a='\"'>{{7*191}}"


@pytest.fixture
def marked(api):
    book = policies(1500).replace({"North": MARK}).rename(columns={"area": f"{MARK} area"})
    raw = api.upload(book.assign(premium=300 * book.exposure), f"{MARK}.csv")
    dataset = api.post(f"/datasets/{raw['id']}/prepare", {"steps": [{"kind": "split"}], "name": MARK})
    terms = [{"kind": "factor", "column": f"{MARK} area"}, {"kind": "spline", "column": "age"}]
    first = api.fit(dataset, family="tweedie", power=1.5, response="claim_amount", name=MARK, terms=terms)
    edit = {"kind": "group", "term": f"{MARK} area", "levels": ["South", "West"], "name": f"{MARK}2", "note": MARK}
    model = api.post(f"/models/{first['id']}/edits", edit)
    current = api.post("/plans/premiums", {"dataset": dataset["id"], "name": MARK})
    plan = api.post(
        "/plans", {"name": MARK, "perils": [{"name": MARK, "models": [model["id"]]}], "current": current["id"]}
    )
    override = {"kind": "override", "table": f"{MARK} area", "relativities": {f"{MARK}2": 1.2}, "reason": MARK}
    return api.post(f"/plans/{plan['id']}/edits", override, 200)


def test_on_every_page(client, marked):
    waiting, seen = ["/datasets", "/models", "/plans", f"/api/v1/plans/{marked['id']}/report"], set()
    while waiting:
        url = waiting.pop()
        if (kind := re.sub(r"\b[0-9a-f]{12}\b", "", url.split("?")[0])) in seen:
            continue
        seen.add(kind)
        pages = [client.get(url, follow_redirects=True).raise_for_status().text]
        for text in pages:
            pages += [client.get(job).text for job in re.findall(r'hx-get="(/jobs/\w+)"', text)]
        whole = "".join(pages)
        assert "<x-y" not in whole, url
        assert ">1337" not in whole, url
        waiting += [link.replace("&amp;", "&") for link in re.findall(r'href="(/(?!api/|static/|docs)[^"]+)"', whole)]
    assert len(seen) > 40


def test_in_files_and_their_names(api, marked):
    for path in (f"/plans/{marked['id']}/export", f"/plans/{marked['id']}/tables"):
        reply = api.get(path, format="csv")
        assert not set('<"') & set(reply.headers["content-disposition"])
        assert not any(cell.startswith("=") for row in csv.reader(io.StringIO(reply.text)) for cell in row)
        workbook = openpyxl.load_workbook(io.BytesIO(api.get(path, format="xlsx").content))
        cells = [
            cell for sheet in workbook for row in sheet.iter_rows() for cell in row if str(cell.value).startswith(MARK)
        ]
        assert {cell.data_type for cell in cells} == {"s"}
