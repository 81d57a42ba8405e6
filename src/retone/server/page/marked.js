// A text with its edits marked, in which the writer's own words can be locked.

import { el } from "./dom.js";
import { interleave, words } from "./text.js";

const MOVES = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1, Home: -Infinity, End: Infinity };

export function change(edit, old = edit.old) {
  return [edit.old && el("del", {}, old), edit.new && el("ins", {}, edit.new)];
}

/** Each row is `{ text, edits, missed }`. `toggle(span)` is called for a clicked word. */
export function lockableText(rows, isLocked, toggle) {
  const paragraphs = rows.map(({ text, edits, missed }, row) => {
    const lockable = (stretch, start) =>
      words(stretch, start).map((part) => {
        if (!part.text) return part;
        const doubted = missed.some((span) => span.start <= part.start && part.end <= span.end);
        return word({ ...part, row }, isLocked({ ...part, row }), doubted);
      });
    const parts = interleave(text, edits).map(({ edit, text, start }) =>
      edit ? change(edit, lockable(edit.old, edit.start)) : lockable(text, start),
    );
    return el("p", { dir: "auto" }, parts);
  });
  const node = el("div", { class: "marked", role: "group", "aria-label": "The rewrite", "data-scroll": "text" }, paragraphs);
  const buttons = [...node.querySelectorAll(".word")];
  let current = buttons[0];
  current?.setAttribute("tabindex", 0); // the text is one tab stop, and arrows move within it

  function press(target) {
    const [row, start, end] = target.dataset.key.split("-").map(Number);
    toggle({ row, start, end });
  }

  node.addEventListener("focusin", ({ target }) => {
    current.setAttribute("tabindex", -1);
    (current = target).setAttribute("tabindex", 0);
  });
  node.addEventListener("click", ({ target }) => {
    if (target.matches(".word") && getSelection().isCollapsed) press(target);
  });
  node.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey) return;
    if (event.key === " " || event.key === "Enter") press(current);
    else if (event.key in MOVES) {
      const place = buttons.indexOf(current) + MOVES[event.key];
      buttons[Math.max(0, Math.min(buttons.length - 1, place))].focus();
    } else return;
    event.preventDefault();
  });
  return node;
}

function word({ text, row, start, end }, locked, doubted) {
  const attributes = { role: "button", tabindex: -1, "aria-pressed": locked, "data-key": `${row}-${start}-${end}` };
  return el("span", { class: doubted ? "word missed" : "word", ...attributes }, text);
}
