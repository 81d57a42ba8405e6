// The first view: rewrite a text, lock words, undo edits, and pick among alternatives.

import { call } from "./api.js";
import { announce, button, copyButton, el, percent, plural, redraw } from "./dom.js";
import { Draft } from "./draft.js";
import { setUpForm, spoken } from "./form.js";
import { change, lockableText } from "./marked.js";
import { meter } from "./meter.js";
import { Outcome } from "./outcome.js";
import { carriedOver, length } from "./text.js";

const ALTERNATIVES = 3;
const EDITS_PREVIEWED = 4;

export class RewriteView {
  locks = []; // spans of `draft.result.text`
  draft = null;

  constructor(view, { styles, limits }) {
    this.limits = limits;
    this.form = setUpForm(view, styles, (asked) => this.run(asked));
    this.outcome = new Outcome(view.querySelector(".outcome"));
    this.lockBar = el("div", { class: "locks" });
    this.form.elements.strength.addEventListener("change", () => this.draft && this.form.requestSubmit());
  }

  run({ text, ...aim }) {
    const locks = carriedOver(this.locks, this.draft?.result.text ?? "", text);
    const strength = this.form.elements.strength.valueAsNumber;
    const body = { texts: [text], ...aim, strength, samples: ALTERNATIVES, keep_spans: locks };
    this.outcome.run("Rewriting", async (signal) => {
      if (length(text) > this.limits.characters) {
        throw new Error(`The text is over this server's limit of ${this.limits.characters.toLocaleString()} characters.`);
      }
      const { results } = await call("transfer", body, signal);
      if (results[0].error) throw new Error(results[0].error);
      this.draft = new Draft(results, aim);
      this.locks = locks;
      this.draw();
      return `${verdict(this.draft).label}. ${plural(results[0].edits.length, "edit")}.`;
    });
  }

  draw() {
    const { draft } = this;
    const { result, score } = draft;
    const { label, kind, note } = verdict(draft);
    const badge = el("span", { class: `badge ${kind}` }, label);
    const isLocked = ({ start }) => this.locks.some((lock) => lock.start === start);
    redraw(
      this.outcome.content,
      el("div", { class: "heading" }, el("h2", {}, "Rewrite"), badge, copyButton(draft.output, { "data-key": "copy" })),
      lockableText(result.text, draft.edits, isLocked, (span) => this.toggleLock(span)),
      this.lockBar,
      [note, ...(result.warnings ?? [])].map((text) => text && el("p", { class: "note" }, text)),
      el(
        "section",
        {},
        el("h3", {}, `Probability of ${spoken(result.target)}`),
        meter("Before", result.probability_before, "before"),
        meter("After", score?.probability, "after"),
        result.windowed && el("p", { class: "hint" }, "Of the part furthest from the target: the classifier reads a long text in parts."),
      ),
      el(
        "div",
        { class: "pair" },
        result.edits.length > 0 && this.editList(),
        draft.results.length > 1 && this.alternatives(),
      ),
    );
    this.drawLocks();
  }

  toggleLock(span) {
    const others = this.locks.filter((lock) => lock.start !== span.start);
    const locking = others.length === this.locks.length && others.length < this.limits.list_entries;
    this.locks = locking ? [...others, span] : others;
    this.drawLocks();
    return locking;
  }

  drawLocks() {
    const count = this.locks.length;
    if (!count) {
      redraw(this.lockBar, el("span", { class: "hint" }, "Click a word of yours to lock it, even one that is struck out."));
      return;
    }
    const unlock = () => {
      this.locks = [];
      this.draw();
      this.outcome.content.focus();
    };
    redraw(
      this.lockBar,
      el("span", {}, `${plural(count, "word")} locked${count === this.limits.list_entries ? ", the limit" : ""}`),
      button("Run again", () => this.form.requestSubmit(), { class: "accent" }),
      button("Unlock all", unlock),
    );
  }

  editList() {
    const rows = this.draft.result.edits.map((edit, index) => {
      const undone = this.draft.undone.has(edit);
      const verb = undone ? "Redo" : "Undo";
      const attributes = { "data-key": `edit-${index}`, "aria-label": `${verb}: ${described(edit)}` };
      const words = el("span", { class: undone ? "undone" : undefined }, change(edit));
      return el("li", {}, words, button(verb, () => this.toggleEdit(edit), attributes));
    });
    return el("section", {}, el("h3", {}, "Edits"), el("ul", { class: "edits" }, rows));
  }

  async toggleEdit(edit) {
    const scored = this.draft.toggle(edit);
    this.draw();
    await scored;
    this.draw();
    announce(verdict(this.draft).label);
  }

  alternatives() {
    const rows = this.draft.results.map((result, index) => {
      const onchange = () => {
        this.draft.choose(result);
        this.draw();
      };
      const checked = result === this.draft.result ? "" : undefined;
      return el(
        "label",
        {},
        el("input", { type: "radio", name: "alternative", "data-key": `alternative-${index}`, checked, onchange }),
        el("span", {}, preview(result.edits)),
        el("span", { class: "hint" }, percent(result.probability_after)),
      );
    });
    return el("section", { class: "alternatives", role: "radiogroup", "aria-label": "Alternatives" }, el("h3", {}, "Alternatives"), rows);
  }
}

function verdict({ result, score, edits, undone }) {
  const target = spoken(result.target);
  if (result.status === "skipped") {
    return { label: "Nothing to edit", kind: "plain", note: "Every word is locked, or is of a kind that is never edited, such as a number or a link." };
  }
  if (!score) return { label: "Scoring", kind: "plain" };
  if (score.error) return { label: "Not scored", kind: "missed", note: score.error };
  if (result.status === "not_reached" && !undone.size) {
    return { label: "Target not reached", kind: "missed", note: `Why: ${result.reason}.` };
  }
  if (score.met) return { label: `${edits.length ? "Now" : "Already"} ${target}`, kind: "met" };
  return { label: "Target not reached", kind: "missed" };
}

function described(edit) {
  if (!edit.old) return `add ${edit.new.trim()}`;
  return edit.new ? `${edit.old} to ${edit.new}` : `remove ${edit.old.trim()}`;
}

function preview(edits) {
  const shown = edits.slice(0, EDITS_PREVIEWED).map((edit) => edit.new.trim() || el("del", {}, edit.old.trim()));
  if (edits.length > EDITS_PREVIEWED) shown.push(`${edits.length - EDITS_PREVIEWED} more`);
  return shown.length ? shown.map((part, index) => [index > 0 && ", ", part]) : "No edits";
}
