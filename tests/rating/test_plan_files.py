"""Every export rates as the API does, and manuals are imported or refused by row."""

import io
import json
import os
import shutil
import sqlite3
import subprocess
from contextlib import closing
from datetime import date

import numpy as np
import openpyxl
import pandas as pd
import pytest
from typer.testing import CliRunner

from app.cli.main import cli
from tests.policies import policies

ODD = 'o\'dd "name"; --'
CODES = ["01067", "1067", "<25", "a*", "ab", "=1+1", "'=x", "O'Neil", "a  b", "a b", "Île", "Straße", "NA", "Total"]


def awkward_manual():
    def levels(peril, column, values, **more):
        return [{"peril": peril, "column": column, "level": k, "value": v, **more} for k, v in values.items()]

    ages = [("young", None), ("middle", 25), ("old", 64.5), ("(missing)", None)]
    rows = [
        {"item": "base_rate", "peril": "Fire", "value": 123.456},
        {"item": "large_loss_loading", "peril": "Fire", "value": 0.07},
        *levels("Fire", ODD, {("'" if "=" in code else "") + code: 0.5 + n / 7 for n, code in enumerate(CODES)}),
        *levels("Fire", ODD, {"Rest": 0.9}),
        *({"item": "group", "peril": "Fire", "column": ODD, "level": m, "group": "Rest"} for m in ("x", "(missing)")),
        *levels("Fire", "doors", {"2": 1.125, "4.0": 1, "(missing)": 1.3}),
        {"item": "fallback", "peril": "Fire", "table": "doors", "value": 1.7},
        {"item": "type", "column": "doors", "level": "number"},
        {"item": "offset", "peril": "Fire", "column": "deductible"},
        {"item": "base_rate", "peril": "Theft\n'x'", "value": 40},
        {"item": "log_offset", "peril": "Theft\n'x'", "column": "score"},
        *levels("Theft\n'x'", "start", {"before": 1}),
        *levels("Theft\n'x'", "start", {"after": 1.21}, **{"from": "2024-03-01"}),
        *levels("Theft\n'x'", "day", {"2024-01-01": 1, "2024-07-01": 1.4}),
        {"item": "type", "column": "day", "level": "date"},
        *(
            {"peril": "Theft\n'x'", "column": "fuel", "level": fuel, "column_2": "age", "level_2": age, "from_2": start}
            | {"value": 1 + down / 3 + across / 11}
            for down, fuel in enumerate(("Diesel", "Petrol"))
            for across, (age, start) in enumerate(ages)
        ),
        {"item": "fallback", "peril": "Theft\n'x'", "table": "fuel × age", "value": 2.5},
    ]
    pricing = {"trend": 1.04, "fixed_expense": 12, "variable_expense": 0.15, "profit": -0.02, "minimum_premium": 190}
    return pd.DataFrame(rows + [{"item": k, "value": v} for k, v in (pricing | {"rounding": 0.05}).items()])


def risks():
    usual = {ODD: "ab", "doors": 4, "deductible": 1, "score": 0, "start": "2024-02-29", "day": "2024-01-01"}
    usual |= {"fuel": "Diesel", "age": 30}
    others = {
        ODD: [*CODES, " AB ", "îLE", "STRASSE", "X", None, "", "a?", "abc", "*", "2", "Rest", "a   b"],
        "doors": [2, 3, None, "many"],
        "deductible": [0.1, 0.85, 0, -1, None],
        "score": [-0.3, None],
        "start": ["2024-03-01", "1999-12-31", None],
        "day": ["2024-07-01", "2024-07-02", None],
        "fuel": ["petrol", "Gas", None],
        "age": [24.99, 25, 64.5, 64.4, -1, 200, None],
    }
    return [usual | {column: value} for column, values in others.items() for value in values]


def imported(api, content, status=201, name="manual.csv", **fields):
    return api.upload(content, name, status, "/plans/import", **fields)


def exported(api, plan, format):
    reply = api.client.get(f"/api/v1/plans/{plan['id']}/export", params={"format": format})
    assert reply.status_code == 200, reply.text
    return reply.content


def rates(api, plan, rows):
    return [row.get("rate") for row in api.post(f"/plans/{plan['id']}/quote", {"rows": rows}, 200)["rows"]]


@pytest.fixture
def plan(api):
    return imported(api, awkward_manual())


@pytest.fixture
def built(api, dataset):
    steps = [{"kind": "derive", "name": "decade", "expression": "age / 10"}, {"kind": "split"}]
    book = api.post(f"/datasets/{dataset['id']}/prepare", {"steps": steps})
    terms = [{"column": "area", "kind": "factor"}, {"column": "decade", "kind": "bands", "cuts": [3, 5]}]
    frequency = api.fit(book, terms=terms)
    severity = api.fit(book, family="gamma", response="claim_amount", exposure="claim_count")
    current = imported(api, b"item,value,Remarks\nbase_rate,300,Flat\n", dataset=book["id"])
    plan = api.post("/plans", {"models": [frequency["id"], severity["id"]], "current": current["id"], "balance": True})
    override = {"kind": "override", "table": "area", "relativities": {"South": 1.25}, "reason": "<b>=Rivals</b>"}
    return api.post(f"/plans/{plan['id']}/edits", override, 200)


def test_a_manual_rates_as_worked_by_hand(api, plan):
    loss_cost = 123.456 * 1.07 * 0.5 + 40 * (1 + 1 / 11)
    assert (loss_cost * 1.04 + 12) / 0.87 < 190
    dearer = {**risks()[0], ODD: "=1+1", "doors": 2, "start": "2024-03-01", "fuel": "Petrol", "age": 70}
    loss_cost = 123.456 * 1.07 * (0.5 + 5 / 7) * 1.125 + 40 * 1.21 * (1 + 1 / 3 + 2 / 11)
    assert rates(api, plan, [risks()[0], dearer]) == [190, round(round((loss_cost * 1.04 + 12) / 0.87 * 20) / 20, 2)]
    assert plan["plan"]["indicated"]["perils"][0]["tables"][0]["axes"][0]["levels"] == [*CODES, "Rest"]


@pytest.mark.parametrize("format", ["csv", "xlsx", "json"])
def test_an_export_imports_back_and_rates_the_same(api, plan, format):
    assert rates(api, imported(api, exported(api, plan, format)), risks()) == rates(api, plan, risks())


def test_a_built_plan_comes_back_and_says_how_columns_are_derived(api, built):
    assert imported(api, exported(api, built, "json"))["plan"] == built["plan"]
    rows, manual = policies(50).to_dict("records"), exported(api, built, "csv")
    assert rates(api, imported(api, manual, dataset=built["plan"]["book"]["dataset"]), rows) == rates(api, built, rows)
    workbook = openpyxl.load_workbook(io.BytesIO(exported(api, built, "xlsx")))
    assert "<b>=Rivals</b>" in [cell.value for cell in workbook["Adjustments"]["C"]]
    for text in (manual.decode(), exported(api, built, "sql").decode(), str(list(workbook["Rater"].values))):
        assert "decade = age / 10" in text


def test_the_query_rates_as_the_api_does(api, plan):
    # Text in a column of numbers is for the database's own types to keep out.
    rows = [row for row in risks() if row["doors"] != "many"]
    with closing(sqlite3.connect(":memory:")) as database:
        pd.DataFrame(rows).to_sql("policies", database)
        found = [row[-1] for row in database.execute(exported(api, plan, "sql").decode())]
    expected = rates(api, plan, rows)
    assert 10 < expected.count(None) < 20
    assert found == pytest.approx(expected, abs=1e-9)


def recalculated(content, rows, folder):
    """The premium of each row, from its own copy of the rater."""
    if not shutil.which("soffice"):
        (pytest.fail if os.environ.get("RATECRAFT_REQUIRE_LIBREOFFICE") else pytest.skip)(
            "LibreOffice is not installed"
        )
    workbook = openpyxl.load_workbook(io.BytesIO(content))
    for number, row in enumerate(rows):
        sheet = workbook.copy_worksheet(workbook["Rater"])
        sheet.title = f"Risk {number}"
        for label, cell in sheet.iter_rows(min_row=7, max_row=6 + len(row), max_col=2):
            value = row[label.value]
            cell.value = date.fromisoformat(value) if value and "yy" in cell.number_format else value
            if isinstance(cell.value, str):
                cell.data_type = "s"
    workbook.save(folder / "plan.xlsx")
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "xlsx", "--outdir", "out", "plan.xlsx"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True, timeout=180)
    workbook = openpyxl.load_workbook(folder / "out" / "plan.xlsx", data_only=True)
    return [workbook[f"Risk {number}"]["B4"].value for number in range(len(rows))]


def test_the_workbook_rates_as_the_api_does(api, plan, tmp_path):
    expected = ["#N/A" if rate is None else rate for rate in rates(api, plan, risks())]
    assert recalculated(exported(api, plan, "xlsx"), risks(), tmp_path) == pytest.approx(expected, abs=1e-9)


def test_the_rater_shows_its_first_premium_without_calculating(api, built):
    sheet = openpyxl.load_workbook(io.BytesIO(exported(api, built, "xlsx")), data_only=True)["Rater"]
    risk = {label: value for label, value, *_ in reversed(list(sheet.values)[6:10])}
    row = {column: risk[column] for column in ("area", "decade", "age", "value")}
    [quote] = api.post(f"/plans/{built['id']}/quote?explain=true", {"rows": [row]}, 200)["rows"]
    assert sheet["B4"].value == pytest.approx(quote["rate"])
    shown = {step: (level, running) for step, level, _, running, *_ in sheet.values}
    for line in quote["build_up"]:
        assert shown[line["step"]] == (line["level"], pytest.approx(line["running"]))


def test_every_export_rates_an_unlisted_level_as_other(api, dataset, tmp_path):
    groups = [{"name": "North", "levels": ["North"]}, {"name": "Other", "levels": ["South", "West"]}]
    book = api.post(
        f"/datasets/{dataset['id']}/prepare", {"steps": [{"kind": "group_levels", "column": "area", "groups": groups}]}
    )
    plan = api.post("/plans", {"models": [api.fit(book, terms=[{"column": "zone", "kind": "factor"}])["id"]]})
    rows = [{"area": area} for area in ("North", "West", "Atlantis", None)]
    north, west, *_ = expected = rates(api, plan, rows)
    assert expected == [north, west, west, None]
    with closing(sqlite3.connect(":memory:")) as database:
        pd.DataFrame(rows).to_sql("policies", database)
        assert [row[-1] for row in database.execute(exported(api, plan, "sql").decode())] == pytest.approx(expected)
    workbook = exported(api, plan, "xlsx")
    assert rates(api, imported(api, workbook), rows[:3]) == pytest.approx(expected[:3])
    assert recalculated(workbook, rows, tmp_path) == pytest.approx([north, west, west, "#N/A"])


@pytest.mark.parametrize("format", ["csv", "xlsx"])
def test_the_template_imports(api, format):
    plan = imported(api, api.get("/plans/template", format=format).content)
    rows = [{"region": region, "driver_age": 20, "fuel": "Petrol"} for region in ("west", "Elsewhere")]
    assert rates(api, plan, rows) == [round(300 * 1.8 * 1.2 / 0.85, 2), round(300 * 1.1 * 1.8 * 1.2 / 0.85, 2)]


HEAD = "Item,Column,Level,From,Column 2,Level 2,Value\nBase rate,,,,,,100\n"


@pytest.mark.parametrize(
    ("rows", "said"),
    [
        (",area,North,,,,1\n,area, north,,,,2", "Row 4 (area, North, 2): it repeats row 3"),
        (",area,North,,,,0", "Row 3 (area, North, 0): a relativity must be above zero"),
        (",area,North,,,,high", "Row 3 (area, North): its 'value' is not a number"),
        (",area,North,,,,", "no 'value'"),
        (",area,North,,age,20,1\n,area,South,,age,30,1", "no row for North × 30"),
        (",age,a,18,,,1\n,age,b,30,,,1\n,age,c,,,,2", "Row 5 (age, c, 2): it has no 'from'"),
        (",age,a,18,,,1\n,age,b,18,,,2", "starts where that of row 3"),
        (",age,18-25,,,,1", "'18-25' is not a number"),
        (",area,a,5,,,1", "to be a number column"),
        (",aera,North,,,,1", "Did you mean 'area'?"),
        ("base_rate,,,,,,200", "repeats row 2"),
        ("profit,,,,,,15", "Row 3 (profit, 15)"),
        ("trend,area,,,,,1.1", "takes no 'column'"),
        ("proft,,,,,,0.1", "Did you mean 'profit'?"),
    ],
)
def test_a_mistake_is_refused_by_its_row(api, dataset, rows, said):
    refusal = imported(api, (HEAD + rows + "\n").encode(), 422, dataset=dataset["id"])
    assert said.casefold() in " ".join(map(str, refusal.values())).casefold()


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (b"column,level,value\narea,North,1\n", "no base rate"),
        (b"item,form,value\nbase_rate,2,1\n", "'form'"),
        (b"item;column;level;value\nbase_rate;;;100\n;area;North;1,125\n", "Choose the decimal mark"),
        (b"item,column,from,value\nbase_rate,,,100\n,start,01/02/2024,1\n", "day or the month"),
        (b"a,b\n1,2\n", "not a rate manual"),
        (b'{"format": "ratecraft-plan", "format_version": 2}', "newer release"),
        (b'{"format": "ratecraft-plan", "format_version": 1}', "required"),
        (b'{"format"', "not JSON"),
    ],
)
def test_a_file_that_is_no_plan_is_refused(api, content, said):
    assert said in str(imported(api, content, 422))


def test_the_command_scores_with_a_plan(api, built, settings, tmp_path):
    (tmp_path / "plan.json").write_bytes(exported(api, built, "json"))
    policies(50).to_csv(tmp_path / "rows.csv", index=False)
    for plan in (tmp_path / "plan.json", built["id"]):
        arguments = ["score", plan, tmp_path / "rows.csv", "-o", tmp_path / "out.csv", "--data-dir", settings.data_dir]
        assert CliRunner().invoke(cli, list(map(str, arguments))).exit_code == 0
        expected = rates(api, built, policies(50).to_dict("records"))
        assert np.allclose(pd.read_csv(tmp_path / "out.csv").rate, expected, rtol=1e-12)


def test_the_report_has_every_part_and_outlives_them(api, built):
    book, (frequency, _) = built["plan"]["book"]["dataset"], built["plan"]["sources"]
    api.post(f"/models/{frequency['model']}/openings", {"reason": "Sign-off"})
    api.post(f"/plans/{built['id']}/edits", {"kind": "limits", "cap": 0.25}, 200)
    paper = api.get(f"/plans/{built['id']}/report").text
    for text in ("Sign-off", "&lt;b&gt;=Rivals", "Gini", "With a cap of +25.0%", "Selected relativities"):
        assert text in paper
    assert paper.count("<figure") <= 8
    report = api.get(f"/plans/{built['id']}/report", appendix=True).text
    compared = json.dumps(api.get(f"/plans/{built['id']}/totals")["conclusion"][:20]).strip('"')
    for text in (api.get(f"/datasets/{book}")["content_hash"], "Sign-off", "&lt;b&gt;=Rivals", "Gini", compared):
        assert text in report
    assert "<b>=Rivals" not in report
    assert "Not available" not in report
    api.call("DELETE", f"/models/{frequency['model']}?cascade=true", 204)
    assert "This model has been deleted" in api.get(f"/plans/{built['id']}/report", appendix=True).text
    api.call("DELETE", f"/datasets/{book}?cascade=true", 204)
    report = api.get(f"/plans/{built['id']}/report", appendix=True).text
    assert "dataset has been deleted" in report
    assert "1.250" in report


def test_a_report_with_no_current_plan_still_has_its_lift(api, model):
    report = api.get(f"/plans/{api.post('/plans', {'models': [model['id']]})['id']}/report").text
    assert "Lift on all rows" in report
    assert "No current plan has been chosen" in report


@pytest.mark.parametrize("has_missing_zone", [False, True])
def test_the_query_and_manual_take_what_a_zone_is_made_from(api, dataset, has_missing_zone):
    groups = [
        {"name": "O'Town", "levels": ["North"]},
        {"name": "Rest", "levels": ["South", "West"][: 2 - has_missing_zone]},
    ]
    book = api.post(
        f"/datasets/{dataset['id']}/prepare", {"steps": [{"kind": "group_levels", "column": "area", "groups": groups}]}
    )
    plan = api.post("/plans", {"models": [api.fit(book, terms=[{"column": "zone", "kind": "factor"}])["id"]]})
    rows = [{"area": each} for each in ("north", "South", "West", "Mars", None)]
    with closing(sqlite3.connect(":memory:")) as database:
        pd.DataFrame(rows).assign(zone="Rest").to_sql("policies", database)
        found = [row[-1] for row in database.execute(exported(api, plan, "sql").decode())]
    assert found == pytest.approx(rates(api, plan, rows))
    manual = exported(api, plan, "csv")
    assert (b"derived before rating" in manual) == has_missing_zone
    if not has_missing_zone:
        assert rates(api, imported(api, manual), rows) == rates(api, plan, rows)


def test_the_rater_and_the_quote_form_open_on_one_real_policy(api, client, built):
    sheet = openpyxl.load_workbook(io.BytesIO(exported(api, built, "xlsx")))["Rater"]
    risk = dict(sheet.iter_rows(7, 10, max_col=2, values_only=True))
    assert (risk["area"], risk["decade"]) == ("North", pytest.approx(risk["age"] / 10))
    assert len(policies().query("area == @risk['area'] and age == @risk['age'] and value == @risk['value']")) == 1
    assert f'value="{risk["value"]}"' in client.get(f"/plans/{built['id']}/quote").text
