from playwright.sync_api import expect

from tests.browser.steps import assert_accessible, open_tab, press, settle
from tests.policies import FREQUENCY, policies


def test_a_model_is_challenged_by_a_tree(page):
    file = {"name": "book.csv", "mimeType": "text/csv", "buffer": policies().to_csv(index=False).encode()}
    dataset = page.request.post("/api/v1/datasets", multipart={"file": file}).json()["id"]
    model = page.request.post("/api/v1/models", data={**FREQUENCY, "dataset": dataset, "name": "<b>GLM</b>"}).json()
    page.goto(f"/models/{model['id']}/challenge")
    settle(page)
    assert_accessible(page)
    page.get_by_label("Kind").select_option("Pruned tree")
    press(page, "Fit the challenger")
    expect(page.get_by_role("cell", name="<b>GLM</b>: pruned tree")).to_be_visible()

    press(page, "how it grew", role="link")
    expect(page.get_by_role("cell", name="age ≤ 29.5").first).to_be_visible()
    assert_accessible(page)
    open_tab(page, "Importance")
    expect(page.locator(".conclusion")).to_contain_text("matters most")
