from playwright.sync_api import expect

from tests.browser.steps import assert_accessible, open_sample, open_tab, press, settle


def test_from_the_sample_to_a_trend_factor_in_a_plan(page):
    open_sample(page)
    press(page, "Confirm roles")
    open_tab(page, "Pure premium")
    press(page, "Fit the model")
    press(page, "Build a plan", "link")
    press(page, "Build the plan")
    press(page, "Work out the trend factor", "link")
    press(page, "Fit the trend")
    page.get_by_label("Leave out").fill("2021 Q1")
    page.get_by_role("button", name="Fit again").click()
    expect(page.locator(".conclusion")).to_contain_text("2021 Q2 to 2025 Q4")
    settle(page)
    assert_accessible(page)

    open_tab(page, "Trend factor")
    page.get_by_label("Selected trend").fill("4")
    page.get_by_label("Selected trend").press("Tab")
    expect(page.locator(".conclusion")).to_contain_text("+4.00% a year")
    assert_accessible(page)
    page.get_by_role("button", name="into Proposed plan").click()
    expect(page.get_by_text("Trend: +4.00% a year from")).to_be_visible()
