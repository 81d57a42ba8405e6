"""The page, in Chromium, on a narrow phone."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from waiting import PATIENCE, wait_until
from word_files import docx, run

from retone.files import open_table
from retone.progress import loading
from retone.results import Edit, Result, apply_edits

TEXT = "The soup was cold and the waiter was rude."
WORDS = {"cold": ("cool", "warm", "piping"), "rude": ("civil", "kind", "lovely")}  # by strength
WIDTH = 320
OVERHANGING = """[...document.querySelectorAll(".card *")]
    .filter((node) => node.getBoundingClientRect().right > node.closest(".card").getBoundingClientRect().right)
    .map((node) => node.outerHTML.slice(0, 80))"""
expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser, url):
    """Fails the test if a script throws, anything is asked of another host, a flag shows, or the page is too wide."""
    page, faults = browser.new_page(viewport={"width": WIDTH, "height": 700}), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda request: request.url.removeprefix("blob:").startswith(url) or faults.append(request.url))
    page.goto(url)
    yield page
    assert page.evaluate(OVERHANGING) == []
    assert page.evaluate("document.documentElement.scrollWidth") <= WIDTH
    assert " --" not in page.inner_text("main")
    page.close()
    assert faults == []


def answer(route):
    """In place of the tiny models, whose edits cannot be foretold. A text with "odd" in it fails a check."""
    body, results = route.request.post_data_json, []
    for row, text in enumerate(body["texts"]):
        kept = [span["start"] for span in body["keep_spans"] if span["row"] == row]
        places = [(text.index(old), old) for old in WORDS if old in text and text.index(old) not in kept]
        for sample in range(min(body["samples"], 2)):
            edits = [
                Edit(at, at + 4, old, WORDS[old][int(2 * body["strength"]) - sample]) for at, old in sorted(places)
            ]
            status = "not_reached" if "odd" in text else "changed" if edits else "already"
            fields = {"edits": edits, "reason": "it is odd" * ("odd" in text)}
            results.append(Result(text, "positive", apply_edits(text, edits), status, row, sample, 0.1, 0.9, **fields))
    route.fulfill(json={"results": [result.to_dict() for result in results]})


@pytest.fixture
def scripted(page):
    page.route("**/v1/transfer", answer)
    return page


def rewrite(page, text=TEXT):
    page.get_by_label("Your text").fill(text)
    page.keyboard.press("Control+Enter")
    return page.get_by_role("group", name="The rewrite")


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_edits_are_marked_by_more_than_colour_and_all_outlasts_a_reload(scripted):
    scripted.get_by_label("Strength").press("End")
    marked = rewrite(scripted)
    expect(scripted.locator("#verdict")).to_have_text("Now positive")
    expect(marked.locator("del").first).to_have_css("text-decoration-line", "line-through")
    expect(marked.locator("ins").first).to_have_css("text-decoration-line", "underline")
    press(scripted, "Reject: cold to piping")
    scripted.get_by_role("radio", name="sad").check()
    scripted.reload()
    expect(marked.locator("ins")).to_have_text(["lovely"])
    expect(scripted.get_by_label("Your text")).to_have_value(TEXT)
    expect(scripted.get_by_label("Strength")).to_have_value("1")
    expect(scripted.get_by_role("radio", name="sad")).to_be_checked()


def test_a_failed_attempt_says_why_and_stays_out_until_it_is_accepted(scripted):
    marked = rewrite(scripted, "The odd soup was cold and rude.")
    expect(scripted.locator(".note")).to_have_text(
        "Why: it is odd. Your words are unchanged. The closest attempt is below."
    )
    expect(marked.locator("ins")).to_have_count(0)
    press(scripted, "Accept: cold to warm")
    expect(marked.locator("ins")).to_have_text(["warm"])
    expect(scripted.locator(".note")).to_contain_text("did not pass")
    expect(scripted.locator("#verdict")).to_have_text("1 part not reached")


def test_a_lock_survives_edits_on_both_sides_of_it_and_ctrl_enter_leaves_it_alone(page):
    marked = rewrite(page)
    expect(marked.locator("del", has_text="cold")).to_have_count(1)
    marked.get_by_role("button", name="The", exact=True).focus()
    for key in ("ArrowRight", "ArrowRight", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    page.get_by_label("Your text").fill("😀 The room was cold and the bed was rude!")
    marked.get_by_role("button", name="cold").press("Control+Enter")
    expect(marked).to_contain_text("😀")
    expect(page.locator("#verdict")).not_to_contain_text("read")
    expect(marked.locator("del", has_text="cold")).to_have_count(0)
    expect(marked.get_by_role("button", name="cold")).to_have_attribute("aria-pressed", "true")


def test_a_rejected_edit_stays_rejected_and_copy_leaves_it_out(scripted):
    scripted.context.grant_permissions(["clipboard-read", "clipboard-write"])
    rewrite(scripted)
    press(scripted, "Reject: cold to warm")
    expect(rewrite(scripted, f"Well. {TEXT} Bye.")).to_contain_text("Well.")
    expect(scripted.locator("#verdict")).to_have_text("With your choices")
    press(scripted, "Copy")
    assert scripted.evaluate("navigator.clipboard.readText()") == f"Well. {TEXT.replace('rude', 'kind')} Bye."


def test_strength_and_other_wordings_change_the_rewrite(scripted):
    marked = rewrite(scripted)
    expect(marked.locator("ins")).to_have_text(["warm", "kind"])
    scripted.get_by_label("Strength").press("ArrowRight")
    expect(marked.locator("ins")).to_have_text(["piping", "lovely"])
    press(scripted, "Other wordings")
    scripted.get_by_role("radiogroup", name="Wordings").get_by_role("radio").nth(1).check()
    expect(marked.locator("ins")).to_have_text(["warm", "kind"])


def test_markup_stays_text(page):
    marked = rewrite(page, "<img src=x onerror=alert(1)><b>😀</b> The soup was cold.")
    expect(marked).to_contain_text("<img src=x onerror=alert(1)><b>😀</b>")
    expect(page.locator("#verdict")).not_to_contain_text("read")
    expect(page.locator("main").locator("img, b")).to_have_count(0)


def test_parts_appear_as_they_finish_and_stop_reaches_the_server(page, gate, client):
    page.route("**/v1/transfer", answer, times=1)
    page.get_by_label("<b>glad</b>").first.check()
    with gate.shut():
        marked = rewrite(page, "The tea was cold.\n\nThe waiter was rude.")
        expect(marked.locator("ins")).to_have_text(["warm"])
        assert gate.reached.wait(PATIENCE)
        press(page, "Stop")
        wait_until(lambda: client.get("/healthz").json()["requests"] == 0)
    expect(page.locator("#verdict")).to_have_text("1 of 2 parts read")


def test_trying_again_sends_the_form_as_it_now_is(scripted):
    scripted.route("**/v1/transfer", lambda route: route.fulfill(status=429, json={"detail": "Too many."}), times=1)
    marked = rewrite(scripted)
    expect(scripted.get_by_role("alert")).to_contain_text("Too many.")
    scripted.get_by_label("Your text").fill("The tea was cold.")
    press(scripted, "Try again")
    expect(marked).to_have_text("The tea was coldwarm.")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.md", b"# Hi\n\nSo **cold**, `cold`.\n\nSo rude.\n"),
        ("a.csv", b'n,body\n1,"So cold, cold."\n2,So rude.\n'),
        ("a.docx", docx(f"<w:p>{run('So co')}{run('ld, cold.')}</w:p><w:p>{run('So rude.')}</w:p>")),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_comes_back_with_the_accepted_edits(scripted, tmp_path, name, content):
    scripted.set_input_files("[type=file]", {"name": name, "mimeType": "application/octet-stream", "buffer": content})
    expect(scripted.locator("#verdict")).to_have_text("Not rewritten yet")
    press(scripted, "Rewrite")
    press(scripted, "Reject: rude to kind")
    with scripted.expect_download() as download:
        press(scripted, "Download")
    download.value.save_as(path := tmp_path / download.value.suggested_filename)
    if name == "a.docx":
        assert [*open_table(path).texts("text")] == [("So warm, cold.",), ("So rude.",)]
    else:
        assert path.read_bytes() == content.replace(b"cold", b"warm", 1)


def test_a_file_that_is_refused_is_explained_with_no_flag(page):
    page.set_input_files("[type=file]", {"name": "a.csv", "mimeType": "text/csv", "buffer": b"Cold soup\nRude staff\n"})
    expect(page.get_by_role("alert")).to_contain_text("could be the header or a row")


def test_a_file_leaves_the_typed_texts_review_as_it_was(scripted):
    marked = rewrite(scripted)
    press(scripted, "Reject: cold to warm")
    scripted.set_input_files("[type=file]", {"name": "a.md", "mimeType": "text/markdown", "buffer": b"Hello."})
    expect(marked).to_have_text("Hello.")
    press(scripted, "Close")
    expect(marked.locator("ins")).to_have_text(["kind"])


def test_a_lock_rejects_its_edit_at_once_and_the_question_mark_with_it(page):
    text, edits = (
        "Send the big file.",
        (Edit(0, 4, "Send", "Could you send"), Edit(9, 12, "big", "long"), Edit(17, 18, ".", "?")),
    )
    result = Result(text, "positive", apply_edits(text, edits), "changed", 0, 0, 0.1, 0.9, edits=edits)
    page.route("**/v1/transfer", lambda route: route.fulfill(json={"results": [result.to_dict()]}))
    marked = rewrite(page, text)
    marked.get_by_role("button", name="Send").click()
    expect(marked.locator("ins")).to_have_text(["long"])
    press(page, "Keep my words")
    expect(marked).to_have_text(text)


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
    page.get_by_role("slider", name="Step", exact=True).press("Home")
    expect(page.get_by_text("Step 0 of 10")).to_be_visible()
