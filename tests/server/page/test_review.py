"""Reviewing a typed text: what is shown is true, and no work is lost."""

import re

import pytest
from playwright.sync_api import expect
from server.hosting import hosted
from server.page.user import PHONE, TEXT, User, visit

from retone import Style
from retone.results import Edit, Result, SentenceResult
from retone.server.styles import ServedStyle

KIND = "The soup was warm and the waiter was kind."
THREE = "The tea was cold.\n\nWe paid.\n\nThe waiter was rude."


def test_after_a_lock_and_another_run_each_listed_edit_is_in_the_text(user):
    user.rewrite("Send me the damn file right now.")
    user.sees("Could you send me the file soon?")
    user.lock("now")
    user.sees("Could you send me the file right now?")
    expect(user.count).to_have_text("2 of 3 edits accepted")
    user.press("Run again")
    expect(user.count).to_have_text("2 of 2 edits accepted")
    expect(user.cards.locator(".accepted ins")).to_have_text(["Could you send", "?"])
    assert user.copied() == "Could you send me the file right now?"


def test_a_locked_word_outlasts_accept_all_and_other_wordings_and_holds_back_its_question_mark(user):
    user.rewrite("Send the cold soup.")
    user.lock("Send")
    user.press("Accept all")
    user.sees("Send the warm soup.")
    user.press("Other wordings")
    user.pick("Send the cool soup.")
    user.sees("Send the cool soup.")
    user.press("Unlock all")
    user.sees("Would you send the cool soup?")


def test_wordings_that_a_lock_makes_alike_are_offered_once(phone):
    phone.rewrite("Send the damn file right now.")
    phone.lock("now")
    phone.press("Other wordings")
    expect(phone.cards.get_by_role("radio", name="Could you send the file right now?")).to_have_count(1)
    expect(phone.cards.get_by_role("radio", name="Could you send the file right now?")).to_be_checked()


def test_edits_outside_any_sentence_are_listed_and_a_question_is_one_choice(phone):
    text, edits = (
        "Send it now.\n\n1/5",
        [(0, 4, "Send", "Could you send"), (8, 12, "now.", "soon?"), (14, 15, "1", "5")],
    )
    sentences = (SentenceResult(0, 12, "changed", 0.9, ""),)
    result = Result(text, "polite", "", "changed", edits=tuple(Edit(*edit) for edit in edits), sentences=sentences)
    phone.page.route("**/v1/transfer", lambda route: route.fulfill(json={"results": [result.to_dict()]}))
    phone.rewrite(text)
    expect(phone.count).to_have_text("2 of 2 edits accepted")
    phone.press("Reject: Send to Could you send")
    phone.sees("Send it now.\n\n5/5")


def test_rejections_and_locks_stay_with_their_own_text_and_style(user):
    user.rewrite(TEXT)
    user.press("Reject all")
    user.pick("formal")
    user.rewrite()
    user.sees(KIND)
    user.pick("polite")
    user.rewrite()
    user.sees(TEXT)
    user.lock("rude")
    user.rewrite("The soup was cold and the waiter was crude.")
    user.sees("The soup was warm and the waiter was crude.")
    expect(user.text.locator("[aria-pressed=true]")).to_have_count(0)
    user.lock("cold")
    user.rewrite("My feet are cold.")
    user.sees("My feet are warm.")


def test_a_rejection_and_a_lock_outlast_edits_around_them(phone):
    phone.rewrite(f"{TEXT} The room was cold and dark.")
    phone.press("Reject: rude to kind")
    phone.text.get_by_role("button", name="cold").last.click()
    phone.rewrite(f"😀 Well. {TEXT} The big room was very cold and dark!")
    phone.sees("😀 Well. The soup was warm and the waiter was rude. The big room was very cold and dark!")


@pytest.mark.parametrize("changed", ["text", "style"])
def test_a_result_says_when_it_is_out_of_date(user, changed):
    user.rewrite(TEXT)
    expect(user.verdict).to_have_text("Now polite")
    user.type("The tea was cold.") if changed == "text" else user.pick("concise")
    expect(user.verdict).to_have_text("Out of date")
    expect(user.page.locator(".badge.met#verdict")).to_have_count(0)
    expect(user.button("Copy anyway")).to_be_visible()
    user.press("Update")
    expect(user.verdict).to_have_text("Now polite" if changed == "text" else "Now concise")


def test_a_sentence_that_was_left_says_why_and_its_closest_rewrite_takes_one_click(user):
    user.rewrite("The odd soup was cold. The waiter was rude.")
    user.sees("The odd soup was cold. The waiter was kind.")
    expect(user.verdict).to_have_text("1 sentence left unchanged")
    expect(user.cards.locator(".note")).to_have_text("It is still odd.")
    user.press("Accept all")
    user.sees("The odd soup was cold. The waiter was kind.")
    expect(user.count).to_have_text("1 of 1 edit accepted")
    user.press("Use this rewrite")
    user.sees("The odd soup was warm. The waiter was kind.")
    expect(user.cards.first.locator(".badge")).to_have_text("Did not pass")


def test_picking_a_wording_that_did_not_pass_changes_the_text(user):
    user.rewrite("The odd soup was cold.")
    user.press("Other wordings")
    expect(user.page.get_by_role("radio", name="As I wrote it")).to_be_checked()
    user.pick("The odd soup was cool. Did not pass")
    user.sees("The odd soup was cool.")


def test_a_picked_wording_is_there_again_when_the_strength_is(user):
    user.pick("positive")
    user.rewrite(TEXT)
    user.press("Other wordings")
    user.pick(cool := "The soup was cool and the waiter was civil.")
    strength = user.page.get_by_label("Strength")
    strength.press("ArrowRight")
    user.sees("The soup was piping and the waiter was lovely.")
    strength.press("ArrowLeft")
    user.sees(cool)


def test_an_example_is_offered_only_where_it_overwrites_nothing(user):
    user.type("My own text")
    expect(user.button("Try an example")).to_have_count(0)
    user.page.get_by_label("Your text").clear()
    user.press("Try an example")
    expect(user.text).to_contain_text("wrong file")


def test_sentences_are_marked_before_their_rewrites_come_and_whole_paragraphs_are_sent(phone):
    phone.hold_rewrites()
    phone.start("We paid.\n\nThe tea was cold. It came\nlate.\n```\nrude = 1\n```\nThe waiter was rude.")
    phone.await_request()
    expect(phone.cards.locator(".badge")).to_have_text(["Needs work"] * 2)
    expect(phone.text.locator(".flagged")).to_have_count(8)
    assert phone.held[0].request.post_data_json["texts"] == ["The tea was cold. It came\nlate."]
    phone.reply()
    expect(phone.cards.locator(".badge")).to_have_text(["Checked", "Needs work"])


def test_a_run_goes_on_through_other_wordings_and_a_reload(user):
    user.hold_rewrites()
    user.start(THREE)
    user.reply()
    user.press("Other wordings")
    user.pick("The tea was cool.")
    expect(user.button("Stop")).to_be_visible()
    user.await_request()
    user.held.clear()
    user.page.reload()
    user.reply()
    user.sees("The tea was cool.\n\nWe paid.\n\nThe waiter was kind.")


def test_a_stopped_run_says_that_it_is_unfinished_and_can_go_on(user):
    user.hold_rewrites()
    user.start(THREE)
    user.reply()
    user.await_request()
    user.press("Stop")
    user.held.clear()
    expect(user.heard).to_have_text("Stopped.")
    expect(user.page.get_by_text("Unfinished: 2 of 3 paragraphs")).to_be_visible()
    expect(user.button("Download anyway")).to_be_visible()
    assert user.downloaded().decode() == THREE.replace("cold", "warm")
    expect(user.heard).to_contain_text("Downloaded. Unfinished: 2 of 3")
    user.press("Go on")
    user.reply()
    user.reply()
    expect(user.verdict).to_have_text("Now polite")


def test_a_press_counts_though_a_reply_arrives_in_the_middle_of_it(user):
    user.page.evaluate("document.body.style.overflowAnchor = 'none'")  # not every browser makes up for a shift
    user.hold_rewrites()
    user.start("The tea was cold.\n\n" + "The waiter was rude. " * 9)
    user.reply()
    user.await_request()
    reject = user.button("Reject: cold to warm")
    user.reach(reject) if user.keyboard else reject.hover()
    user.page.keyboard.down("Space") if user.keyboard else user.page.mouse.down()
    with user.page.expect_request_finished():
        user.reply()
    user.page.evaluate("new Promise((drawn) => setTimeout(drawn, 100))")
    user.page.keyboard.up("Space") if user.keyboard else user.page.mouse.up()
    user.sees("The tea was cold.\n\n" + "The waiter was kind. " * 9)


def test_each_choice_and_each_run_can_be_undone_even_after_a_reload(user):
    user.rewrite(TEXT)
    user.press("Reject: cold to warm")
    user.press("Accept all")
    user.rewrite("The tea was cold.")
    user.page.reload()
    user.press("Undo the rewrite")
    user.sees(KIND)
    user.page.keyboard.press("ControlOrMeta+z")
    user.sees(TEXT.replace("rude", "kind"))
    user.press("Redo accepting all")
    user.sees(KIND)
    expect(user.page.get_by_label("Your text")).to_have_value("The tea was cold.")


@pytest.mark.parametrize("name", ["Other wordings", "Keep my words", "Unlock all"])
def test_the_focus_and_the_scrolling_stay_by_a_button_that_goes(user, name):
    user.rewrite("\n\n".join(f"Dish {number} was cold and bad." for number in range(12)))
    user.lock("Dish")
    button = user.button(name).last
    place = button.locator("xpath=ancestor::*[@tabindex][1]").element_handle()
    button.scroll_into_view_if_needed()
    button.focus()
    top = place.bounding_box()["y"]
    user.use(button)
    expect(user.button(name)).to_have_count(0 if name == "Unlock all" else 11)
    expect(user.button("Looking…")).to_have_count(0)
    assert place.evaluate("(node) => node.contains(document.activeElement)")
    assert place.bounding_box()["y"] == pytest.approx(top, abs=60)


def test_on_a_phone_accept_and_reject_share_a_line(phone):
    phone.rewrite("Send the cold soup to the rude waiter right now.")
    tops = [
        [one.bounding_box()["y"] for one in phone.button(re.compile(f"^{verb}")).all()] for verb in ("Accept", "Reject")
    ]
    assert tops[0] == tops[1]
    assert len(tops[0]) == 5


def test_a_screen_reader_hears_the_count_that_is_shown(user):
    user.rewrite("Send the cold soup.")
    expect(user.text.locator("ins")).to_have_count(3)
    expect(user.count).to_have_text("2 of 2 edits accepted")
    expect(user.heard).to_have_text("Now polite. 2 of 2 edits accepted.")


def test_a_text_in_another_language_is_named_with_no_code(phone):
    phone.rewrite("Das Essen war kalt und der Kellner war nicht sehr freundlich.")
    expect(phone.page.locator(".content .note")).to_have_text("The text looks like German, not English.")


def test_a_described_style_is_saved_by_name_for_other_tabs_and_can_be_removed_and_put_back(user):
    user.pick("in my own words")
    user.type("warm and encouraging", "Describe the style")
    user.type("Polite", "The style's name")
    user.press("Save style")
    expect(user.alert).to_contain_text("already a style called")
    user.type("<b>Coach</b>", "The style's name")
    user.press("Save style")
    user.page.evaluate("sessionStorage.clear(); Storage.prototype.setItem = () => {}")  # as a new tab has it
    user.page.reload()
    user.pick("<b>Coach</b>")
    user.press("Remove style")
    expect(user.page.get_by_role("radio", name="Coach")).to_have_count(0)
    user.press("Put it back")
    with user.page.expect_request("**/v1/transfer") as request:
        user.rewrite(TEXT)
    assert request.value.post_data_json["describe"] == "warm and encouraging"
    expect(user.verdict).to_have_text("Now warm and encouraging")


def test_edits_are_marked_by_more_than_colour_and_the_form_outlasts_a_reload(phone):
    phone.pick("positive")
    phone.page.get_by_label("Strength").press("End")
    phone.rewrite(TEXT)
    expect(phone.text.locator("del").first).to_have_css("text-decoration-line", "line-through")
    expect(phone.text.locator("ins").first).to_have_css("text-decoration-line", "underline")
    phone.press("Reject: cold to piping")
    phone.pick("negative")
    phone.page.reload()
    expect(phone.text.locator("ins")).to_have_text(["lovely"])
    expect(phone.page.get_by_label("Your text")).to_have_value(TEXT)
    expect(phone.page.get_by_label("Strength")).to_have_value("1")
    expect(phone.page.get_by_role("radio", name="negative")).to_be_checked()


def test_trying_again_sends_the_form_as_it_now_is(phone):
    phone.page.route("**/v1/transfer", lambda route: route.fulfill(status=429, json={"detail": "Too many."}), times=1)
    phone.rewrite(TEXT)
    expect(phone.alert).to_contain_text("Too many.")
    phone.type("The tea was cold.")
    phone.press("Try again")
    phone.sees("The tea was warm.")
    expect(phone.alert).to_have_count(0)


def test_a_glossary_is_used_even_in_a_sentence_whose_rewrite_fails(browser, script):
    with hosted({"tone": ServedStyle(Style(built_in="politeness"))}) as url, visit(browser, url, PHONE) as page:
        user = User(page, keyboard=True)
        user.use(page.locator("summary"))
        user.type("fix = patch\nusers", "Glossary")
        user.rewrite("Your stupid fix is late. Tell the users.")
        expect(user.alert).to_contain_text("line “users” needs one term and one replacement")
        user.type("fix = patch\n\nusers\tmembers", "Glossary")
        user.rewrite()
        user.sees("Your stupid patch is late. Tell the members.")
        expect(user.cards.locator(".badge")).to_have_text(["Glossary only", "Checked"])
        user.press("Use this rewrite")
        user.sees("Your patch is early. Tell the members.")
        user.type("users = people", "Glossary")
        expect(user.verdict).to_have_text("Out of date")
