"""What a user does on the pages."""

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect


def settle(page):
    page.wait_for_load_state()
    expect(page.locator(".progress, .htmx-request, .chart:not([data-drawn=done])")).to_have_count(0)


def press(page, name, role="button"):
    """Clicks something that leads to another address, and waits until that page is whole."""
    with page.expect_navigation():
        page.get_by_role(role, name=name, exact=True).first.click()
    settle(page)


def open_tab(page, name):
    tab = page.locator(".tabs, .pills").get_by_role("link", name=name, exact=True).last
    tab.click()
    expect(tab).to_have_attribute("aria-current", "page")
    settle(page)


def upload(page, frame, name="book.csv"):
    page.goto("/datasets")
    file = {"name": name, "mimeType": "text/csv", "buffer": frame.to_csv(index=False).encode()}
    with page.expect_navigation():
        page.locator("input[type=file]").set_input_files(file)
    settle(page)


def open_sample(page):
    page.goto("/datasets")
    press(page, "Open the sample book")


def assert_accessible(page):
    results = Axe().run(page)
    assert results.violations_count == 0, results.generate_report()


def choose_term(page, name):
    link = page.locator(".terms nav a").filter(has_text=name).first
    link.click()
    expect(link).to_have_attribute("aria-current", "page")
    settle(page)


def expect_change(page, words):
    expect(page.locator(".change")).to_contain_text(words)
    settle(page)
