// A text with its edits marked, in which the writer's own words can be locked.

import { el } from "./dom.js";
import { interleave, words } from "./text.js";

const MOVES = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1, Home: -Infinity, End: Infinity };

export function change(edit, old = edit.old) {
  return [edit.old && el("del", {}, old), edit.new && el("ins", {}, edit.new)];
}

/** `toggle(span)` is called for a clicked word, and returns whether that word is now locked. */
export function lockableText(text, edits, isLocked, toggle) {
  const lockable = (stretch, start) => words(stretch, start).map((part) => (part.text ? word(part, isLocked(part)) : part));
  const parts = interleave(text, edits).map(({ edit, text, start }) =>
    edit ? change(edit, lockable(edit.old, edit.start)) : lockable(text, start),
  );
  const node = el("p", { class: "marked", dir: "auto", role: "group", "aria-label": "The rewrite" }, parts);
  const buttons = [...node.querySelectorAll(".word")];
  let current = buttons[0];
  current?.setAttribute("tabindex", 0); // the text is one tab stop, and arrows move within it

  function press(target) {
    target.setAttribute("aria-pressed", toggle({ start: Number(target.dataset.start), end: Number(target.dataset.end) }));
  }

  node.addEventListener("focusin", ({ target }) => {
    current.setAttribute("tabindex", -1);
    (current = target).setAttribute("tabindex", 0);
  });
  node.addEventListener("click", ({ target }) => {
    if (target.matches(".word") && getSelection().isCollapsed) press(target);
  });
  node.addEventListener("keydown", (event) => {
    if (event.key === " " || event.key === "Enter") press(current);
    else if (event.key in MOVES) {
      const place = buttons.indexOf(current) + MOVES[event.key];
      buttons[Math.max(0, Math.min(buttons.length - 1, place))].focus();
    } else return;
    event.preventDefault();
  });
  return node;
}

function word({ text, start, end }, locked) {
  const place = { "data-start": start, "data-end": end };
  return el("span", { class: "word", role: "button", tabindex: -1, "aria-pressed": locked, ...place }, text);
}
