from playwright.sync_api import expect

from tests.browser.steps import assert_accessible, open_sample, open_tab, press, settle


def test_the_samples_territories_become_a_term(page):
    open_sample(page)
    press(page, "Confirm roles")
    press(page, "Fit the model")
    open_tab(page, "Suggestions")
    open_tab(page, "Zones")
    page.get_by_role("textbox", name="Zones").fill("4")
    page.keyboard.press("Tab")
    expect(page.locator(".conclusion")).to_contain_text("4 zones group the 60 levels of territory")
    settle(page)
    expect(page.locator(".chart").first.locator(".point")).to_have_count(60)
    assert_accessible(page)
    press(page, "Fit the model with these zones")
    expect(page.locator(".terms [aria-current]")).to_contain_text("territory_zone")
    expect(page.get_by_role("row").filter(has_text="Zone ")).to_have_count(4)
