"""Whatever the user does, the text, the list, the copy and the download agree, and locked words stay."""

import csv
import io
import random
import re
from collections import Counter

import pytest
from playwright.sync_api import expect
from waiting import wait_until

from retone.files import ReadOptions, open_bytes

STEPS = 33
SENTENCES = [
    *("Send me the damn file right now.", "The soup was cold and the waiter was rude.", "We paid by card."),
    *("The odd tea was cold and bad.", "The café was bad.", "So rude.", "So rude.", "Run the cold tap."),
]
SNAPSHOT = """() => {
    const all = (selector) => [...document.querySelectorAll(`[data-view=rewrite] ${selector}`)];
    const pieces = (selector) => all(selector).map((node) => `${node.tagName} ${node.textContent}`).sort();
    const place = (word) => [word.closest("p").dataset.key, word.dataset.start, word.textContent].join(" ");
    return {
        inText: pieces(".marked :is(del, ins)"),
        inList: pieces(".edit:has([data-key=Accept][aria-pressed=true]) :is(del, ins)"),
        accepted: all("[data-key=Accept][aria-pressed=true]").length,
        count: document.getElementById("count")?.textContent ?? "0 of 0",
        locked: all(".word[aria-pressed=true]").map(place),
        struck: all("del .word").map(place),
    };
}"""


class Session:
    """Each step is one act. `locked` and `ran` are kept here from those acts, and not read off the page."""

    def __init__(self, user, kind, seed):
        self.user, self.page, self.kind, self.rng = user, user.page, kind, random.Random(seed)
        self.paragraphs = [" ".join(self.rng.sample(SENTENCES, 2)) for _ in range(4)]
        self.style, self.locked = "polite", Counter()
        user.hold_rewrites()
        if kind == "typed":
            self.paragraphs[0] = f"😀 {self.paragraphs[0]}"
            user.type(self.typed)
        elif kind == "md":
            user.open("a.md", self.typed.encode())
        else:
            self.paragraphs[0] += " Our café is bad."  # an edit that this encoding cannot hold
            user.open("a.csv", "one,two\n{},{}\n{},{}\n".format(*self.paragraphs).encode("cp1252"))
            self.page.locator(".columns input:not(:checked)").click()
            expect(user.text.locator("p")).to_have_count(4)
        self.run()
        self.settle()

    @property
    def typed(self):
        return "\n\n".join(self.paragraphs)

    def run(self):
        earlier = len(self.user.held)
        self.user.start()
        del self.user.held[:earlier]  # the page has given those up
        self.ran = self.typed, self.style
        return True

    def reply(self):
        if waiting := bool(self.user.held):
            self.user.reply()
        return waiting

    def stop(self):
        stopped = self._any(self.user.button("Stop"))
        self.user.held.clear()
        return stopped

    def accept(self):
        return self._undoably(self.user.button(re.compile("^(Accept|Use this)")))

    def reject(self):
        return self._undoably(self.user.button(re.compile("^(Reject|Keep my)")))

    def pick(self):
        if self._any(self.user.button("Other wordings")):
            expect(self.user.button("Looking…")).to_have_count(0)
        return self._undoably(self.page.locator(".alternatives input:not(:checked)"))

    def lock(self):
        words = self.user.text.locator("del .word, [aria-pressed=true]")
        if not words.count():
            return False
        word = words.nth(self.rng.randrange(words.count()))
        self.locked[word.text_content()] += 1 if word.get_attribute("aria-pressed") == "false" else -1
        word.click()
        return True

    def edit(self):
        if self.kind != "typed":
            return False
        self.paragraphs[self.rng.randrange(4)] += f" {self.rng.choice(SENTENCES)}"
        self.user.type(self.typed)
        return True

    def restyle(self):
        self.style = self.rng.choice(["polite", "formal", "positive"])
        self.user.pick(self.style)
        return True

    def reload(self):
        if self.user.held:  # the run starts again, from the form
            self.ran = self.typed, self.style
        self.user.held.clear()
        self.page.reload()
        expect(self.user.verdict).to_be_visible()
        return True

    def settle(self):
        wait_until(lambda: not self.page.locator("[aria-busy=true]").count() or self.user.held, patience=20)

    def check(self):
        downloaded, shown, seen = self.user.downloaded(), self.user.shown(), self.page.evaluate(SNAPSHOT)
        if self.kind == "typed":
            assert shown == [downloaded.decode()] == [self.user.copied()]
        elif self.kind == "md":
            with open_bytes(downloaded, "a.md", ReadOptions(), paragraphs=True) as table:
                assert shown == [text for (text,) in table.texts("text")] == self.user.copied().split("\n\n")
        else:
            _, *rows = csv.reader(io.StringIO(downloaded.decode("cp1252")))
            assert shown == [cell for row in rows for cell in row] == re.split("[\t\n]", self.user.copied())
        assert "\n\n".join(self.user.shown(without="ins")) == self.ran[0]
        assert Counter(place.split()[-1] for place in seen["locked"]) == +self.locked
        assert not {*seen["locked"]} & {*seen["struck"]}
        assert seen["inText"] == seen["inList"]
        assert seen["count"].startswith(f"{seen['accepted']} of ")
        assert (self.user.verdict.text_content() == "Out of date") == (self.ran != (self.typed, self.style))

    def _any(self, controls):
        if count := controls.count():
            controls.nth(self.rng.randrange(count)).click()
        return bool(count)

    def _undoably(self, controls):
        """If the act changes the text, Undo brings back the text from before, and Redo the one after."""
        before = self.user.shown()
        if not self._any(controls):
            return False
        self.user.downloaded()  # which waits until the edits are placed
        if (after := self.user.shown()) != before:
            self.user.press(re.compile("^Undo"))
            self.user.sees(*before)
            self.user.press(re.compile("^Redo"))
            self.user.sees(*after)
        return True


@pytest.mark.parametrize(("kind", "seed"), [("typed", 0), ("md", 1), ("csv", 2)])
def test_any_sequence_of_acts_leaves_the_review_true(phone, kind, seed):
    session = Session(phone, kind, seed)
    acts = ["run", "reply", "reply", "stop", "accept", "reject", "lock", "pick", "edit", "restyle", "reload"]
    taken, due = [], []
    while len(taken) < STEPS:
        due = due or session.rng.sample(acts, len(acts))
        if getattr(session, act := due.pop())():
            taken.append(act)
            print(act)  # shown if the test fails
            session.settle()
            session.check()
    assert {*acts} - {*taken} == (set() if kind == "typed" else {"edit"})
