from playwright.sync_api import expect

from tests.browser.steps import assert_accessible, choose_term, expect_change, open_sample, open_tab, press


def centre(locator):
    locator.scroll_into_view_if_needed()
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_group_move_a_cut_add_a_spline_and_an_interaction_undo_and_compare(page):
    open_sample(page)
    press(page, "Confirm roles")
    press(page, "Fit the model")

    choose_term(page, "colour")
    bar = centre(page.locator(".barlayer .point").first)
    page.mouse.move(*bar)
    expect(page.locator(".hoverlayer .legend")).to_be_visible()
    page.mouse.click(*bar)
    expect(page.locator("[data-selection]")).to_have_text("1 selected")
    page.locator('input[form="levels"]').nth(1).check()
    assert_accessible(page)
    page.get_by_role("button", name="Group", exact=True).click()
    expect_change(page, "colour: grouped")
    expect_change(page, "No significant loss")

    choose_term(page, "driver_age")
    x, y = centre(page.locator(".chart").nth(1).locator(".shapelayer path").last)
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + 45, y, steps=4)
    page.mouse.up()
    expect_change(page, "moved the cut")

    page.get_by_label("Treat as").select_option("spline")
    expect_change(page, "→ spline")
    with page.expect_download() as download:
        page.get_by_role("link", name="All curves as CSV").click()
    assert "driver_age" in download.value.path().read_text()
    page.get_by_label("Interact with").select_option(label="vehicle_group")
    expect_change(page, "A significant gain")
    expect(page.locator(".terms [aria-current]")).to_contain_text("driver_age × vehicle_group")
    page.get_by_role("button", name="Undo").click()
    expect_change(page, "Back to version 4")

    open_tab(page, "Versions")
    press(page, "Compare the ticked versions")
    expect(page.locator("main")).to_contain_text("v5")
    expect(page.locator(".chart").first).to_be_visible()
    expect(page.locator(".problem")).to_have_count(0)
