import pandas as pd
from playwright.sync_api import expect

from tests.browser.steps import assert_accessible, open_tab, press, settle, upload


def add_step(page, title, other=None):
    with page.expect_navigation():
        page.get_by_role("navigation", name="Add a step").get_by_role("link", name=title).click()
    settle(page)
    if other:
        with page.expect_navigation():
            page.locator("#other-dataset").select_option(label=other)
        settle(page)


def preview(page, conclusion):
    press(page, "Add and preview")
    expect(page.get_by_text(conclusion)).to_be_visible()
    assert_accessible(page)


def test_from_raw_extracts_to_a_modelling_table(page):
    ids = [f"P{number}" for number in range(200)]
    book = pd.DataFrame({"policy_id": ids, "start_date": "2023-07-01", "end_date": "2024-07-01"})
    book = book.assign(birth_date="1980-01-15", region=[0, 1] * 100)
    amounts = [0, -50, 10_000, *range(101, 198)]
    claims = pd.DataFrame({"policy_id": ids[:100], "loss_date": "2024-02-15", "amount": amounts})
    upload(page, claims, "extract claims.csv")
    upload(page, pd.DataFrame({"region": [0, 1], "zone": ["Town", "Country"]}), "extract zones.csv")
    upload(page, book, "extract policies.csv")
    open_tab(page, "Prepare")

    add_step(page, "Work out exposure")
    page.get_by_label("Rows").select_option(label="Split by calendar year")
    preview(page, "200 rows hold 200 years of exposure. By calendar year they make 400 rows.")
    add_step(page, "Join claims", "extract claims")
    preview(page, "98 of 100 claims are joined. They cost 24,403.00, against 24,403.00 in the file.")
    add_step(page, "Age from a date")
    preview(page, "age runs from 43 to 43")
    add_step(page, "Look up in a table", "extract zones")
    preview(page, "400 of 400 rows find their region")

    add_step(page, "Derive a column")
    page.get_by_label("Expression").fill("agee * 2")
    page.get_by_role("button", name="Add and preview").click()
    expect(page.locator(".problem")).to_contain_text("Did you mean 'age'?")
    page.get_by_label("Expression").fill("age * 2")
    preview(page, "from 86 to 86")

    add_step(page, "Cap large losses")
    page.get_by_label("Cap for each claim").fill("1000")
    preview(page, "touches 1 of the claims")
    expect(page.locator(".chart .scatterlayer .trace")).to_have_count(4)
    add_step(page, "Trend and develop")
    page.get_by_label("Trend a year").fill("10")
    page.get_by_label("Trend to year").fill("2025")
    preview(page, "from 15,423.45 to 16,965.79")
    press(page, "Save as a new dataset")
    expect(page.get_by_role("heading", name="extract policies prepared")).to_be_visible()
