import openpyxl
import pytest
from playwright.sync_api import expect

from tests.browser.steps import assert_accessible, open_sample, open_tab, press, settle


def test_from_the_sample_to_a_plan_an_override_a_comparison_and_the_workbook(page, tmp_path):
    open_sample(page)
    press(page, "Confirm roles")
    press(page, "Fit the model")
    press(page, "Fit severity", "link")
    press(page, "Fit the model")
    press(page, "Build a plan", "link")
    control = page.get_by_label("Hold the control year at")
    expect(control).to_be_visible()
    page.get_by_role("button", name="Remove").click()
    expect(control).to_be_hidden()
    page.reload()
    press(page, "Build the plan")
    expect(page.locator(".conclusion")).to_contain_text("Its loss cost matches the actual losses")
    assert_accessible(page)

    rebalance = page.locator("section").filter(has_text="Rebalance")
    rebalance.get_by_label("With a change of").fill("3")
    rebalance.get_by_role("button", name="Apply").click()
    expect(page.locator(".key-figures")).to_contain_text("+3.0%")

    open_tab(page, "Tables")
    page.locator(".terms").get_by_role("link", name="region").click()
    page.get_by_label("Selected for Capital").fill("1.25")
    page.get_by_role("button", name="Preview").click()
    expect(page.locator(".effect")).to_contain_text("to 1.250")
    page.get_by_role("button", name="Apply").click()
    expect(page.get_by_label("Reason")).to_have_attribute("aria-invalid", "true")
    page.get_by_label("Reason").fill("Competitors charge less")
    page.get_by_role("button", name="Apply").click()
    expect(page.locator(".change")).to_contain_text("overrode Capital")
    settle(page)
    assert_accessible(page)

    open_tab(page, "Quote")
    page.get_by_role("combobox", name="region").select_option("Capital")
    expect(page.get_by_role("row").filter(has_text="Capital")).to_contain_text("× 1.2500")
    plan = page.url

    with page.expect_navigation():
        page.locator(".masthead").get_by_role("link", name="Compare").click()
    expect(page.locator(".conclusion").first).to_contain_text("Current premium")

    page.goto(plan)
    open_tab(page, "Deliver")
    press(page, "Lock this version")
    expect(page.locator(".conclusion")).to_contain_text("It is locked")
    with page.expect_download() as download:
        page.locator('a[href*="format=xlsx"]').first.click()
    download.value.save_as(tmp_path / "plan.xlsx")
    rows = [
        row for sheet in openpyxl.load_workbook(tmp_path / "plan.xlsx") for row in sheet.iter_rows(values_only=True)
    ]
    assert any("Capital" in row and pytest.approx(1.25) in row for row in rows)
