"""Does the tutorial's rate review in Chromium, and writes its pictures: `make screenshots`."""

import shutil
from pathlib import Path

from playwright.sync_api import Page, expect, sync_playwright

from benchmarks.running import running_server
from tests.browser.steps import open_sample, open_tab, press, settle

IMAGES = Path(__file__).with_name("images")


def review(page: Page) -> None:
    def picture(name: str) -> None:
        settle(page)
        page.mouse.move(0, 0)
        page.evaluate("scrollTo(0, 0)")
        page.screenshot(path=IMAGES / f"{name}.png")

    def choose(name: str) -> None:
        link = page.locator(".terms nav a").filter(has_text=name).first
        link.click()
        expect(link).to_have_attribute("aria-current", "page")
        settle(page)

    def expect_change(words: str) -> None:
        expect(page.locator(".change")).to_contain_text(words)
        settle(page)

    open_sample(page)
    picture("data")
    press(page, "Confirm roles")
    new_model = page.url
    press(page, "Fit the model")
    choose("colour")
    page.get_by_role("button", name="Drop the term").click()
    expect_change("Dropped colour")
    choose("driver_age")
    picture("relativities")
    page.get_by_label("Treat as").select_option("spline")
    expect_change("spline")
    page.get_by_label("Interact with").select_option(label="vehicle_group")
    expect_change("A significant gain")
    picture("interaction")
    open_tab(page, "Lift")
    picture("lift")

    page.goto(new_model)
    open_tab(page, "Severity")
    for factor in ("colour", "annual_mileage", "no_claims_years"):
        page.get_by_role("checkbox", name=factor).uncheck()
    press(page, "Fit the model")
    press(page, "Build a plan", "link")
    press(page, "Build the plan")
    page.get_by_role("button", name="Match the current total").click()
    expect(page.locator("tbody").last).to_contain_text("current premium")
    open_tab(page, "Tables")
    choose("region")
    page.get_by_label("Adjustment").select_option("cap_move")
    page.get_by_role("button", name="Apply").click()
    expect_change("kept within 10%")
    picture("plan")
    with page.expect_navigation():
        page.locator(".masthead").get_by_role("link", name="Compare").click()
    picture("compare")


def main() -> None:
    with running_server() as server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        review(browser.new_page(base_url=str(server.client.base_url), viewport={"width": 1440, "height": 900}))


if __name__ == "__main__":
    main()
