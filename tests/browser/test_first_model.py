import pandas as pd
from playwright.sync_api import expect

from tests.browser.steps import assert_accessible, open_sample, open_tab, press, settle, upload
from tests.policies import policies


def test_from_the_sample_to_every_tab_with_no_way_round_the_hold_out(page):
    open_sample(page)
    assert_accessible(page)
    page.get_by_role("link", name="Fit a model").click()
    expect(page.locator("main")).to_contain_text("Before the first model, confirm the roles.")
    press(page, "Confirm roles")
    assert_accessible(page)
    press(page, "Fit the model")
    for tab in page.locator(".tabs a").all_inner_texts():
        open_tab(page, tab)
        expect(page.locator(".problem")).to_have_count(0)
        expect(page.locator(".card, .drop").first).to_be_visible()
        assert_accessible(page)


def test_upload_fit_download_refit_and_score(page, tmp_path):
    book = policies()
    upload(page, book)
    press(page, "Confirm roles")
    press(page, "Fit the model")
    expect(page.locator(".chart .scatterlayer .trace")).to_have_count(4)
    with page.expect_download() as download:
        page.get_by_role("link", name="Relativities as CSV").click()
    assert list(pd.read_csv(download.value.path()).level) == ["North", "South", "West"]

    open_tab(page, "Overdispersion")
    page.go_back()
    expect(page.get_by_role("link", name="Relativities as CSV")).to_be_visible()
    open_tab(page, "Overdispersion")
    press(page, "Refit as quasi-Poisson")
    expect(page.locator(".masthead")).to_contain_text("Quasi-Poisson")

    open_tab(page, "Use")
    book.head(5).assign(area=["North", "Mars", "West", "West", "West"]).to_csv(tmp_path / "new.csv", index=False)
    with page.expect_download() as download:
        page.locator("input[type=file]").set_input_files(tmp_path / "new.csv")
    assert list(pd.read_csv(download.value.path()).rate.isna()) == [False, True, False, False, False]


def test_an_error_appears_beside_its_field_and_one_click_mends_it(page):
    book = policies()
    book.loc[[4, 9], "exposure"] = -0.5
    upload(page, book)
    page.get_by_role("combobox", name="Exposure").select_option("exposure")
    press(page, "Confirm roles")
    page.get_by_label("Name").fill("Typed name")
    page.get_by_label("Base of age").fill("nonsense")
    page.get_by_role("button", name="Fit the model").click()
    expect(page.get_by_role("alert")).to_contain_text("negative on 2 rows (row 5, 10)")
    page.get_by_role("button", name="Leave those rows out and fit").click()
    expect(page.get_by_role("row").filter(has=page.get_by_label("Base of age"))).to_contain_text("nonsense")
    page.get_by_label("Base of age").fill("")
    press(page, "Fit the model")
    expect(page.locator("h1")).to_contain_text("Typed name")
    expect(page.locator(".masthead")).to_contain_text("2,998 rows")


def test_a_bad_file_is_explained(page):
    page.goto("/datasets")
    page.locator("input[type=file]").set_input_files({"name": "a.csv", "mimeType": "text/csv", "buffer": b""})
    expect(page.get_by_role("alert")).to_contain_text("empty")


def test_markup_in_the_data_stays_text(page):
    markup = '<a href="/x">a</a><b>&amp;'
    upload(page, policies().replace({"North": markup}).rename(columns={"area": "<i>area</i>"}), "<u>book.csv")
    press(page, "Confirm roles")
    press(page, "Fit the model")
    expect(page.locator(".xtick text").filter(has_text=markup)).to_have_count(1)
    expect(page.get_by_role("cell", name=markup)).to_be_visible()
    expect(page.locator("main i, main u, main b, .chart svg a")).to_have_count(0)


def test_a_long_list_of_levels_is_searchable(page):
    upload(page, policies().assign(zone=lambda book: [f"Z{row % 70}" for row in book.index]))
    press(page, "Confirm roles")
    page.get_by_role("checkbox", name="zone").check()
    press(page, "Fit the model")
    page.locator(".terms").get_by_role("link", name="zone").click()
    page.get_by_role("searchbox").fill("z69")
    settle(page)
    expect(page.locator("tbody tr:visible")).to_have_count(1)


def test_deleting_a_dataset_warns_of_its_models(page):
    upload(page, policies(), "doomed.csv")
    dataset = page.url
    press(page, "Confirm roles")
    page.get_by_label("Name").fill("Dependent")
    press(page, "Fit the model")
    page.goto(dataset)
    page.get_by_text("Manage").click()
    press(page, "Delete…", "link")
    expect(page.get_by_role("listitem")).to_contain_text("Dependent")
    press(page, "Delete")
    assert page.goto(dataset).status == 404


def test_the_api_docs_work_offline(page):
    page.goto("/docs")
    expect(page.get_by_text("/api/v1/models/{id}/predict").first).to_be_visible()
