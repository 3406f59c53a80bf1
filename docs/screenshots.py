"""Does the tutorial's rate review in Chromium, and writes its pictures: `make screenshots`."""

import shutil
from pathlib import Path

from playwright.sync_api import Page, expect, sync_playwright

from benchmarks.running import running_server
from tests.browser.steps import choose_term, expect_change, open_sample, open_tab, press, settle

IMAGES = Path(__file__).with_name("images")


def review(page: Page) -> None:
    def picture(name: str) -> None:
        settle(page)
        page.mouse.move(0, 0)
        page.evaluate("scrollTo(0, 0)")
        page.screenshot(path=IMAGES / f"{name}.png")

    open_sample(page)
    picture("data")
    press(page, "Confirm roles")
    press(page, "Fit the model")
    choose_term(page, "colour")
    page.get_by_role("button", name="Drop the term").click()
    expect_change(page, "No significant loss")
    choose_term(page, "driver_age")
    picture("relativities")
    page.get_by_label("Treat as").select_option("spline")
    expect_change(page, "spline")
    open_tab(page, "Suggestions")
    open_tab(page, "Interactions")
    expect(page.locator("tbody tr").first).to_contain_text("driver_age × vehicle_group")
    open_tab(page, "Relativities")
    choose_term(page, "driver_age")
    page.get_by_label("Interact with").select_option(label="vehicle_group")
    expect_change(page, "A significant gain")
    picture("interaction")
    open_tab(page, "Lift")
    picture("lift")

    press(page, "Fit severity", "link")
    expect(page.get_by_role("checkbox", name="colour")).not_to_be_checked()
    picture("severity")
    press(page, "Fit the model")
    press(page, "Build a plan", "link")
    press(page, "Build the plan")
    page.get_by_role("button", name="Match the current total").click()
    expect(page.locator("tbody").last).to_contain_text("current premium")
    open_tab(page, "Tables")
    choose_term(page, "region")
    page.get_by_label("Adjustment").select_option("cap_move")
    page.get_by_role("button", name="Apply").click()
    expect_change(page, "kept within 10%")
    picture("plan")
    with page.expect_navigation():
        page.locator(".masthead").get_by_role("link", name="Compare").click()
    picture("compare")
    press(page, "Back to the proposed plan", "link")
    open_tab(page, "Deliver")
    press(page, "Lock this version")
    open_tab(page, "Quote")
    picture("quote")


def main() -> None:
    with running_server() as server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        review(browser.new_page(base_url=str(server.client.base_url), viewport={"width": 1440, "height": 900}))


if __name__ == "__main__":
    main()
