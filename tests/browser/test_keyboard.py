"""A rate review with no mouse."""

from playwright.sync_api import expect

from tests.browser.steps import settle
from tests.policies import policies

# Marked, and not behind the heading or anything else.
IS_PLAIN_TO_SEE = """() => {
    const at = document.activeElement, box = at.getBoundingClientRect();
    const top = document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2);
    return getComputedStyle(at.closest(".drop") ?? at).outlineStyle != "none" && at.contains(top);
}"""


def tab_to(page, control, key="Tab"):
    control = control.first.element_handle()
    for _ in range(150):
        if control.evaluate("control => control === document.activeElement"):
            assert page.evaluate(IS_PLAIN_TO_SEE)
            return
        page.keyboard.press(key)
    raise AssertionError("The keyboard cannot reach it.")


def named(page, name, role="button"):
    return page.locator("main").get_by_role(role, name=name, exact=True)


def go(page, control, key="Tab"):
    tab_to(page, control, key)
    with page.expect_navigation():
        page.keyboard.press("Enter")
    settle(page)


def retype(page, control, text, key="Tab"):
    tab_to(page, control, key)
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.type(text)


def test_from_a_file_to_a_quote_and_a_comparison_without_losing_the_place(page):
    keys, change = page.keyboard, page.locator(".change")
    file = {"name": "keys.csv", "mimeType": "text/csv", "buffer": policies().to_csv(index=False).encode()}
    page.on("filechooser", lambda chooser: chooser.set_files(file))
    page.goto("/datasets")
    go(page, page.locator("input[type=file]"))
    go(page, named(page, "Confirm roles"))
    go(page, named(page, "Pure premium", "link"))
    expect(named(page, "Pure premium", "link")).to_be_focused()
    go(page, named(page, "Fit the model"))

    tab_to(page, page.locator(".menu summary"))
    for key in ("Enter", "Tab", "Escape"):
        keys.press(key)
    expect(page.locator(".menu:not([open]) summary").first).to_be_focused()

    age = page.locator(".terms nav").get_by_role("link", name="age")
    go(page, age)
    expect(age).to_be_focused()
    retype(page, page.get_by_label("Cuts"), "30, 50\n")
    expect(page.locator("h1")).to_contain_text("version 2")
    expect(page.get_by_label("Cuts")).to_be_focused()

    tab_to(page, page.get_by_role("checkbox", name="<30"))
    keys.press("Space")
    retype(page, page.get_by_placeholder("Relativity"), "1.7\n", "Shift+Tab")
    expect(change).to_contain_text("fixed")
    expect(page.locator("#content")).to_be_focused()
    tab_to(page, named(page, "Undo"), "Shift+Tab")
    keys.press("Enter")
    expect(page.locator("h1")).to_contain_text("version 4")
    expect(named(page, "Undo")).to_be_focused()

    # Passing over the options refits nothing.
    tab_to(page, page.get_by_label("Treat as"))
    for key in ("ArrowDown", "ArrowDown", "ArrowDown", "Enter"):
        keys.press(key, delay=100)
    expect(change).to_contain_text("bands")
    expect(page.locator("h1")).to_contain_text("version 5")
    expect(page.get_by_label("Treat as")).to_be_focused()

    go(page, named(page, "Lift", "link"), "Shift+Tab")
    retype(page, page.get_by_label("Bins", exact=True), "40\n")
    tab_to(page, page.locator("section").get_by_label("Next rows"))
    keys.press("Enter")
    expect(page.locator("section .pager")).to_contain_text("21–40 of 40")
    expect(page.locator("section").get_by_label("Next rows")).to_be_focused()

    go(page, named(page, "Build a plan", "link"), "Shift+Tab")
    go(page, named(page, "Build the plan"))
    go(page, named(page, "Tables", "link"))
    retype(page, page.get_by_label("Selected for South"), "1.25")
    retype(page, page.get_by_label("Reason"), "Competitors charge less\n", "Shift+Tab")
    expect(change).to_contain_text("overrode South")
    expect(page.get_by_label("Reason")).to_be_focused()

    go(page, named(page, "Quote", "link"), "Shift+Tab")
    tab_to(page, named(page, "area", "combobox"))
    keys.press("S")
    expect(page.locator("#quoted")).to_contain_text("1.2500")
    expect(named(page, "area", "combobox")).to_be_focused()
    go(page, page.locator(".masthead").get_by_role("link", name="Compare"), "Shift+Tab")
