"""The three views, with the tiny models."""

import pytest
from playwright.sync_api import expect
from server.page.user import TEXT, User
from waiting import PATIENCE, wait_until

from retone.progress import loading


def press(page, name):
    User(page).press(name)


def test_a_lock_reaches_the_model_and_ctrl_enter_on_a_word_leaves_it_alone(page):
    user = User(page)
    user.rewrite(TEXT)
    expect(user.text.locator("del", has_text="cold")).to_have_count(1)
    user.lock("cold")
    user.type("😀 The room was cold and the bed was rude!")
    user.text.get_by_role("button", name="cold").press("Control+Enter")
    expect(user.text).to_contain_text("😀")
    user.wait()
    expect(user.cards.locator("del", has_text="rude")).to_have_count(1)
    expect(user.cards.locator("del", has_text="cold")).to_have_count(0)
    expect(user.text.get_by_role("button", name="cold")).to_have_attribute("aria-pressed", "true")


def test_markup_stays_text(page):
    user = User(page)
    user.rewrite("<img src=x onerror=alert(1)><b>😀</b> The soup was cold.")
    expect(user.text).to_contain_text("<img src=x onerror=alert(1)><b>😀</b>")
    expect(page.locator("main").locator("img, b")).to_have_count(0)


def test_stop_reaches_the_server(page, gate, client):
    user = User(page)
    user.pick("<b>glad</b>")
    with gate.shut():
        user.start("The waiter was rude.")
        assert gate.reached.wait(PATIENCE)
        user.press("Stop")
        wait_until(lambda: client.get("/healthz").json()["requests"] == 0)
    expect(user.verdict).to_have_text("0 of 1 paragraph done")


def test_a_first_visit_shows_the_model_that_is_loading(page):
    with loading("org/model"):
        page.reload()
        expect(page.locator("#activity")).to_have_text("Getting model ready.")
    expect(page.locator("#activity")).to_be_hidden()


@pytest.mark.parametrize(("view", "field"), [("Continue", "Your opening"), ("Sampler", "A short text")])
def test_a_text_over_the_limit_is_kept_whole_and_refused(page, view, field):
    page.get_by_role("link", name=view).click()
    page.get_by_label(field).click()  # unlike focus, this waits for the view to show
    page.keyboard.insert_text(text := "cold " * 300)
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("alert")).to_contain_text("has 1,500 characters")
    expect(page.get_by_label(field)).to_have_value(text)


def test_a_prompt_is_continued_and_others_follow_the_form(page):
    page.get_by_role("link", name="Continue").click()
    page.get_by_label("Your opening").fill("The soup")
    page.get_by_label("Words to include").fill("hotel")
    press(page, "Continue")
    expect(page.locator(".continuations ins")).to_contain_text(["hotel"] * 3)
    page.get_by_label("Length").fill("2")
    expect(page.get_by_text("This result is out of date")).to_be_visible()
    page.get_by_label("Words to include").fill("soup, bed, room, hotel, waiter")
    press(page, "Write others")
    expect(page.get_by_role("alert")).to_contain_text("Raise the length")


def test_the_sampler_view_shows_a_rewrites_making_and_each_sentences_chains(page):
    page.get_by_role("link", name="Sampler").click()
    page.get_by_label("A short text").fill("The soup was cold. The waiter was rude.")
    press(page, "Run")
    expect(page.locator(".decisions .badge", has_text="Taken")).to_have_count(2)
    page.get_by_label("Show").select_option("paper")
    page.get_by_label("Steps").fill("10")
    press(page, "Run")
    expect(page.locator(".chain h2")).to_have_text(["paper", "mix-and-match"] * 2)
    expect(page.get_by_text("give the experts different weights")).to_be_visible()
    page.get_by_role("slider", name="Step", exact=True).press("Home")
    expect(page.get_by_text("Step 0 of 10")).to_be_visible()
