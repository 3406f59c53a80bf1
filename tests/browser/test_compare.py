import pandas as pd
from playwright.sync_api import expect

from tests.browser.steps import assert_accessible, settle
from tests.policies import FREQUENCY, policies


def test_two_plans_are_compared_capped_and_downloaded(page):
    def post(path, **body):
        return page.request.post(f"/api/v1{path}", **body).json()["id"]

    file = {"name": "book.csv", "mimeType": "text/csv", "buffer": policies().to_csv(index=False).encode()}
    dataset = post("/datasets", multipart={"file": file})
    for name, terms in (("Simple", FREQUENCY["terms"][1:2]), ("<b>Rich</b>", FREQUENCY["terms"])):
        model = post("/models", data={**FREQUENCY, "dataset": dataset, "terms": terms})
        post("/plans", data={"name": name, "models": [model]})

    page.goto("/compare")
    expect(page.locator(".conclusion").first).to_contain_text("<b>Rich</b> ranks risks better than Simple")
    expect(page.locator(".notices").first).to_contain_text("fitted on the rows that judge it")
    expect(page.locator(".conclusion").last).to_contain_text("Added: area, value")

    cap = page.get_by_label("Cap: largest rise")
    cap.fill("lots")
    cap.press("Enter")
    expect(cap).to_have_attribute("aria-invalid", "true")
    cap.fill("20")
    cap.press("Enter")
    expect(page.locator("#capped")).to_contain_text("With a cap of +20.0%")
    settle(page)
    assert_accessible(page)
    with page.expect_download() as download:
        page.get_by_role("link", name="Download renewal premiums").click()
    rows = pd.read_csv(download.value.path())
    assert round((rows.capped_premium / rows.current_premium).max(), 9) == 1.2

    page.get_by_role("button", name="Keep them and move the base rate").click()
    expect(page.locator("#capped")).to_contain_text("These limits are kept in the plan")
    expect(page.locator(".conclusion").first).to_contain_text("already allows for them")
    page.get_by_role("combobox", name="Change and relativities by").select_option("value")
    expect(page.locator("#factor")).to_contain_text("Relativities of value")

    page.get_by_role("combobox", name="Proposed").select_option(label="Simple")
    expect(page.locator(".conclusion").first).to_contain_text("In total Simple expects")
