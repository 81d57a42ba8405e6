"""Working the page as a person does, with a pointer or with the keyboard alone."""

import base64
import re
from contextlib import contextmanager, suppress
from pathlib import Path

from playwright.sync_api import expect
from waiting import wait_until

TEXT = "The soup was cold and the waiter was rude."
PHONE, DESKTOP = 320, 1100
OVERHANGING = """[...document.querySelectorAll(".card *")]
    .filter((node) => node.getBoundingClientRect().right > node.closest(".card").getBoundingClientRect().right)
    .map((node) => node.outerHTML.slice(0, 80))"""
_MOST_KEYS = 150
_WAY_TO = """(node) => {
    const now = document.activeElement;
    if (now === node || (node.type === "radio" && now.name === node.name)) return null;
    return now.compareDocumentPosition(node) & Node.DOCUMENT_POSITION_PRECEDING ? "Shift+Tab" : "Tab";
}"""
_PARAGRAPHS = """(node, without) => [...node.querySelectorAll("p")].map((paragraph) => {
    const copy = paragraph.cloneNode(true);
    for (const edit of copy.querySelectorAll(without)) edit.remove();
    return copy.textContent;
})"""
_DROP = """(node, files) => {
    const dataTransfer = new DataTransfer();
    for (const [name, data] of files) dataTransfer.items.add(new File([Uint8Array.from(atob(data), (c) => c.charCodeAt(0))], name));
    return !node.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""  # noqa: E501


@contextmanager
def visit(browser, url, width):
    """Fails the test if a script throws, anything is asked of another host, a flag shows, or the page is too wide."""
    viewport, permissions = {"width": width, "height": 700}, ["clipboard-read", "clipboard-write"]
    with browser.new_context(viewport=viewport, permissions=permissions, reduced_motion="reduce") as context:
        page, faults = context.new_page(), []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda sent: sent.url.removeprefix("blob:").startswith(url) or faults.append(sent.url))
        page.goto(url)
        yield page
        assert page.evaluate(OVERHANGING) == []
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert not re.search(r"\s--\w|undefined|\[object", page.inner_text("main"))
    assert faults == []


class User:
    def __init__(self, page, keyboard=False):
        self.page, self.keyboard, self.held = page, keyboard, []
        self.text = page.get_by_role("group", name="The rewrite")
        self.verdict, self.count, self.heard = (page.locator(f"#{name}") for name in ("verdict", "count", "announcer"))
        self.cards, self.alert = page.locator(".parts > li"), page.get_by_role("alert")

    def reach(self, control):
        """Move the focus to it by the Tab key."""
        for _ in range(_MOST_KEYS):
            if not (key := control.evaluate(_WAY_TO)):
                return
            self.page.keyboard.press(key)
        raise AssertionError(f"The Tab key does not reach {control}")

    def use(self, control):
        if not self.keyboard:
            return control.click()
        self.reach(control)
        return self.page.keyboard.press("Space")

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=isinstance(name, str))

    def press(self, name):
        self.use(self.button(name).first)

    def pick(self, name):
        radio = self.page.get_by_role("radio", name=name, exact=True)
        if not self.keyboard:
            return radio.click()
        self.reach(radio)
        return self._press_until("ArrowDown", radio.is_checked)

    def lock(self, text):
        word = self.text.get_by_role("button", name=text, exact=True).first
        if not self.keyboard:
            return word.click()
        self.reach(self.text)
        self._press_until("ArrowRight", lambda: word.evaluate("(node) => node === document.activeElement"))
        return self.page.keyboard.press("Enter")

    def type(self, text, label="Your text"):
        field = self.page.get_by_role("textbox", name=label, exact=True)
        self.reach(field) if self.keyboard else field.click()
        self.page.keyboard.press("ControlOrMeta+a")
        self.page.keyboard.insert_text(text)

    def start(self, text=None):
        if text is not None:
            self.type(text)
        self.press("Rewrite")

    def rewrite(self, text=None):
        self.start(text)
        self.wait()

    def wait(self):
        expect(self.page.locator("[aria-busy=true]")).to_have_count(0)

    def open(self, name, content):
        self.page.set_input_files("[type=file]", {"name": name, "mimeType": "application/x-any", "buffer": content})
        expect(self.page.locator(".file strong")).to_have_text(name)

    def drop(self, selector, **files):
        """Drop Markdown files. Returns whether the page took them, so that the browser would not open one itself."""
        named = [(f"{name}.md", base64.b64encode(data).decode()) for name, data in files.items()]
        return self.page.locator(selector).evaluate(_DROP, named)

    def shown(self, without="del"):
        """The paragraphs of the text as it is shown."""
        return self.text.evaluate(_PARAGRAPHS, without)

    def sees(self, *paragraphs):
        with suppress(AssertionError):
            wait_until(lambda: self.shown() == [*paragraphs], patience=20)
        assert self.shown() == [*paragraphs]

    def copied(self):
        self.page.evaluate("navigator.clipboard.writeText('nothing')")
        self.use(self.page.locator("[data-view=rewrite] [data-key=copy]"))
        wait_until(lambda: self.page.evaluate("navigator.clipboard.readText()") != "nothing", patience=20)
        return self.page.evaluate("navigator.clipboard.readText()")

    def downloaded(self):
        with self.page.expect_download() as download:
            self.use(self.page.get_by_role("button", name="Download"))
        return Path(download.value.path()).read_bytes()

    def hold_rewrites(self):
        """From now on a run's rewrites wait for `reply`. Other wordings do not."""

        def hold(route):
            self.held.append(route) if route.request.post_data_json["samples"] == 1 else route.fallback()

        self.page.route("**/v1/transfer", hold)

    def await_request(self):
        wait_until(lambda: self.page.evaluate("true") and self.held, patience=20)  # any call lets routes be handled

    def reply(self):
        self.await_request()
        self.held.pop(0).fallback()

    def _press_until(self, key, done):
        for _ in range(_MOST_KEYS):
            if done():
                return
            self.page.keyboard.press(key)
        raise AssertionError(f"{key} does not get there")
