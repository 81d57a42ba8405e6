// The text with its accepted edits marked, in which the writer's own words can be locked.

import { el } from "./dom.js";
import { editsOf, hasFailed } from "./sheet.js";
import { interleave, overlap, shifted, wordsOf } from "./text.js";
import { lazily } from "./update.js";

const MOVES = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1, Home: -Infinity, End: Infinity };

export function change(edit, old = edit.old) {
  return [edit.old && el("del", {}, old), edit.new && el("ins", {}, edit.new)];
}

/** `toggle(row, start)` is called for a word that is pressed. The text is one tab stop, and arrows move within it. */
export function lockableText({ review, rows }, toggle) {
  const press = (word) => toggle(word.closest("p").dataset.key, Number(word.dataset.start));
  const onclick = ({ target }) => {
    if (target.matches(".word") && getSelection().isCollapsed) press(target);
  };
  const onkeydown = (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const words = [...event.currentTarget.querySelectorAll(".word")];
    const at = words.indexOf(event.target);
    if (at >= 0 && (event.key === " " || event.key === "Enter")) press(event.target);
    else if (event.key in MOVES) words[Math.max(0, Math.min(words.length - 1, at + MOVES[event.key]))]?.focus();
    else return;
    event.preventDefault();
  };
  const label = (row) => (review.file?.columns.length > 1 ? columnName(review, row.column) : undefined);
  const paragraphs = rows.filter(({ text }) => text).map((row) => el("p", { dir: "auto", "data-key": row.id, "data-label": label(row) }, blocks(row)));
  const attributes = { role: "group", "aria-label": "The rewrite", "aria-describedby": "lock-hint", tabindex: 0, onclick, onkeydown };
  return el("div", { class: "marked", "data-key": "text", ...attributes }, paragraphs);
}

export function columnName({ names, file }, column) {
  return file.header && names[column].trim() ? names[column] : `Column ${column + 1}`;
}

/** A row is drawn in a block for each of its parts, so that a reply redraws only its own. Where it can, a block ends a line. */
function blocks(row) {
  const ends = row.parts.slice(1).map(({ start }, index) => {
    const { end } = row.parts[index];
    return end + row.text.slice(end, start).lastIndexOf("\n") + 1;
  });
  const isLineEdge = (offset) => offset === 0 || offset === row.text.length || row.text[offset - 1] === "\n";
  return [...ends, row.text.length].map((end, index) => {
    const [block, sentences] = [{ start: ends[index - 1] ?? 0, end }, row.parts[index]?.sentences ?? []];
    const local = (spans) => spans.map((span) => shifted(span, -block.start));
    const text = row.text.slice(block.start, end);
    const edits = local(editsOf(sentences.flatMap(({ groups }) => groups).filter(({ state }) => state === "accepted")));
    const locks = local(row.locks.filter((lock) => overlap(lock, block)));
    const marks = local(sentences.filter((sentence) => !sentence.wording || hasFailed(sentence)).map(({ start, end, wording }) => ({ start, end, kind: wording ? "missed" : "flagged" })));
    const word = (piece, span) => {
      const kind = marks.find((mark) => overlap(mark, span))?.kind ?? "";
      const start = block.start + span.start;
      const attributes = { role: "button", tabindex: -1, "aria-pressed": locks.some((lock) => overlap(lock, span)), "data-start": start, "data-key": `${row.id}-${start}` };
      return el("span", { class: `word ${kind}`, ...attributes }, piece);
    };
    const lockable = (stretch, start) => interleave(stretch, wordsOf(stretch)).map(({ edit: found, text }) => (found ? word(found.word, shifted(found, start)) : text));
    const build = () => interleave(text, edits).map(({ edit, text, start }) => (edit ? change(edit, lockable(edit.old, edit.start)) : lockable(text, start)));
    return lazily(el("span", { class: isLineEdge(block.start) && isLineEdge(end) ? "lines" : undefined }), [block, text, edits, locks, marks], build);
  });
}
