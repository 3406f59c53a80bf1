from playwright.sync_api import expect

from tests.browser.steps import assert_accessible, open_sample, open_tab, settle


def test_explore_the_sample(page):
    open_sample(page)
    page.goto("/explore")
    page.get_by_role("link", name="territory").click()
    expect(page.locator(".conclusion")).to_contain_text("where territory is")
    for tab in page.locator(".tabs a").all_inner_texts()[::-1]:
        open_tab(page, tab)
        expect(page.locator(".conclusion")).to_be_visible()
        assert_accessible(page)

    open_tab(page, "Two-way")
    page.get_by_label("Measure").select_option("loss_ratio")
    expect(page.locator(".conclusion")).to_contain_text("Loss ratio is highest")
    settle(page)
    expect(page.locator(".chart .heatmaplayer image").first).to_be_visible()
