from playwright.sync_api import expect

from tests.browser.steps import assert_accessible, open_tab, press, settle
from tests.policies import policies


def test_a_model_is_suggested_explained_and_then_penalised(page):
    file = {"name": "book.csv", "mimeType": "text/csv", "buffer": policies().to_csv(index=False).encode()}
    dataset = page.request.post("/api/v1/datasets", multipart={"file": file}).json()["id"]
    page.goto(f"/models/new?dataset={dataset}")
    settle(page)
    press(page, "Suggest a model")
    expect(page.locator(".result")).to_contain_text("area (factor). It matters")
    expect(page.locator(".result")).to_contain_text("value. Given the chosen terms")
    assert_accessible(page)

    press(page, "Change set-up", "link")
    page.get_by_label("Treatment of area").select_option(label="Factor with credibility")
    page.get_by_text("Penalty", exact=True).click()
    page.get_by_label("Lambda").fill("0.001")
    assert_accessible(page)
    press(page, "Refit as a new version")
    press(page, "Change set-up", "link")
    expect(page.get_by_label("Lambda")).to_have_value("0.001")
    expect(page.get_by_label("Treatment of area")).to_have_value("credibility")
    page.get_by_label("Lambda").fill("")
    press(page, "Refit as a new version")
    open_tab(page, "Versions")
    expect(page.locator("tbody tr").first).to_contain_text("lasso, lambda 0.001 → none")
