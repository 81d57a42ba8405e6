"""The page, in Chromium."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from retone.results import AimResult, Edit, Result, apply_edits

TEXT = "The soup was cold and the waiter was rude."
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser, url):
    """Fails the test if a script throws, or if anything is asked of another host."""
    page, faults = browser.new_page(viewport={"width": 360, "height": 700}), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda request: request.url.startswith(url) or faults.append(request.url))
    page.goto(url)
    yield page
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.close()
    assert faults == []


def rewrite(page, text=TEXT):
    page.get_by_label("Your text").fill(text)
    page.keyboard.press("Control+Enter")
    return page.get_by_role("group", name="The rewrite")


def test_edits_are_marked_by_more_than_colour(page):
    expect(page.get_by_text("The rewrite appears here")).to_be_visible()
    edit = Edit(TEXT.index("cold"), TEXT.index(" and"), "cold", "warm")  # the tiny models might only delete
    aim = AimResult("mood", "positive", 0.1, 0.9, met=True)
    result = Result(TEXT, "positive", apply_edits(TEXT, [edit]), "changed", 0, 0, 0.1, 0.9, (aim,), (edit,))
    page.route("**/v1/transfer", lambda route: route.fulfill(json={"results": [result.to_dict()]}))
    marked = rewrite(page)
    expect(page.locator(".badge")).to_have_text("Now positive")
    expect(marked.locator("del").first).to_have_css("text-decoration-line", "line-through")
    expect(marked.locator("ins").first).to_have_css("text-decoration-line", "underline")


def test_a_rewrite_that_meets_the_aim_but_fails_a_check_says_so(page):
    edits, aims = (Edit(13, 17, "cold", "tall"),), (AimResult("mood", "positive", 0.1, 0.9, met=True),)
    result = Result(
        TEXT, "positive", apply_edits(TEXT, edits), "not_reached", 0, 0, 0.1, 0.9, aims, edits, reason="odd"
    )
    page.route("**/v1/transfer", lambda route: route.fulfill(json={"results": [result.to_dict()]}))
    rewrite(page)
    expect(page.locator(".badge")).to_have_text("Target not reached")
    expect(page.get_by_text("Why: odd.")).to_be_visible()


def test_a_word_locked_by_keyboard_survives_the_next_run(page):
    marked = rewrite(page)
    expect(marked.locator("del", has_text="cold")).to_have_count(1)
    marked.get_by_role("button", name="The", exact=True).focus()
    for key in ("ArrowRight", "ArrowRight", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    page.get_by_role("button", name="Run again").click()
    expect(marked.locator("del", has_text="cold")).to_have_count(0)
    expect(marked.get_by_role("button", name="cold")).to_have_attribute("aria-pressed", "true")


def test_undoing_an_edit_scores_the_text_again_and_copy_gives_it(page):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    rewrite(page, "The soup was cold.")
    page.get_by_role("button", name="Undo").click()
    expect(page.locator(".badge")).to_have_text("Target not reached")
    page.get_by_role("button", name="Copy").click()
    assert page.evaluate("navigator.clipboard.readText()") == "The soup was cold."


def test_another_alternative_changes_the_rewrite_and_the_strength_runs_again(page):
    marked = rewrite(page)
    first = marked.inner_text()
    page.get_by_role("radiogroup", name="Alternatives").get_by_role("radio").nth(1).check()
    expect(marked).not_to_have_text(first)
    with page.expect_request("**/v1/transfer") as sent:
        page.get_by_label("Strength").press("End")
    assert sent.value.post_data_json["strength"] == 1


def test_markup_stays_text(page):
    text = "<img src=x onerror=alert(1)><b>😀</b> The soup was cold."
    marked = rewrite(page, text)
    expect(marked).to_contain_text("<img src=x onerror=alert(1)><b>😀</b>")
    expect(marked.locator("img, b")).to_have_count(0)


def test_loading_shows_and_an_error_can_be_tried_again(page):
    held = []
    page.route("**/v1/transfer", lambda route: held.append(route), times=1)
    marked = rewrite(page)
    expect(page.get_by_role("button", name="Stop")).to_be_visible()
    held[0].fulfill(status=429, json={"detail": "Too many."})
    expect(page.get_by_role("alert")).to_contain_text("Too many.")
    page.get_by_role("button", name="Try again").click()
    expect(marked).to_be_visible()


def test_a_prompt_is_continued(page):
    page.get_by_role("link", name="Continue").click()
    page.get_by_label("Your opening").fill("The soup")
    page.get_by_label("Words to include").fill("hotel")
    page.get_by_role("button", name="Continue").click()
    expect(page.locator(".continuations ins")).to_contain_text(["hotel"] * 3)


def test_both_samplers_can_be_stepped_through(page):
    page.get_by_role("link", name="Sampler").click()
    page.get_by_label("A short sentence").fill("The soup was cold.")
    page.get_by_label("Steps").fill("10")
    page.get_by_role("button", name="Run both").click()
    expect(page.locator(".chains")).to_contain_text("mix-and-match")
    page.get_by_role("slider", name="Step", exact=True).press("Home")
    expect(page.get_by_text("Step 0 of 10")).to_be_visible()
