// The card that holds a view's result. Above the result it shows the work under way, what went wrong, whether the
// result is out of date, and Undo.

import { announce, button, el } from "./dom.js";
import { redo, state, undo, watch } from "./store.js";
import { update } from "./update.js";

const QUICK_MILLISECONDS = 400; // a side task that ends sooner shows no sign

export class Outcome {
  #running = null;
  #sideTasks = new Set();
  #failure = null;
  #stale = false;

  /** `again` sends the form as it then is. `view` names the state whose steps can be undone. */
  constructor(node, again, view) {
    Object.assign(this, { node, again, view });
    this.content = el("div", { class: "content", tabindex: -1 });
    this.empty = [...node.children];
    this.bars = el("div", { class: "state", tabindex: -1 });
    this.steps = el("div", { class: "steps" });
    node.replaceChildren(this.bars, this.steps, ...this.empty, this.content);
    if (!view) return;
    watch(view, () => this.#drawSteps());
    addEventListener("keydown", (event) => {
      if (!(event.ctrlKey || event.metaKey) || event.key.toLowerCase() !== "z") return;
      if (node.parentElement.hidden || event.target.matches("textarea, [type=text]")) return;
      event.preventDefault();
      this.#travel(event.shiftKey ? "Redo" : "Undo");
    });
  }

  /** Say whether `content` has a result, and whether the form has changed since it was made. */
  showing(hasResult, stale) {
    for (const node of this.empty) node.hidden = hasResult;
    this.content.hidden = !hasResult;
    this.#stale = hasResult && stale;
    this.#draw();
  }

  /** Run `work(signal)`, which returns what to announce. It replaces any run in progress. `ended(failure)` follows it. */
  async run(label, work, ended = () => {}) {
    this.#running?.control.abort();
    const running = (this.#running = { label: announce(label), control: new AbortController(), began: Date.now() });
    const { signal } = running.control;
    const ticking = setInterval(() => this.#draw(), 1000);
    this.#failure = null;
    this.#draw();
    let [said, failure] = ["Stopped.", undefined];
    try {
      said = await work(signal);
    } catch (error) {
      if (!signal.aborted) [said, failure] = ["", error];
    }
    clearInterval(ticking);
    if (running !== this.#running) return;
    this.#running = null;
    if (failure) this.#failure = { message: failure.message, mayRetry: true };
    announce(said);
    this.#draw();
    ended(failure);
  }

  stop() {
    this.#running?.control.abort();
  }

  /** Do `work()` beside any run, and show its failure. With a `label`, it is the user's own act, which clears the last failure. */
  async aside(label, work) {
    const task = { label };
    const slow = setTimeout(() => label && this.#sideTasks.add(task) && this.#draw(), QUICK_MILLISECONDS);
    try {
      const said = await work();
      if (said) announce(said);
      if (label) this.#failure = null;
    } catch (error) {
      this.#failure = { message: error.message };
    }
    clearTimeout(slow);
    this.#sideTasks.delete(task);
    this.#draw();
    if (label && this.#failure) this.reveal();
  }

  /** On a phone, the card lies below the form. */
  reveal() {
    this.bars.scrollIntoView({ block: "nearest" });
  }

  #draw() {
    const [running, failure] = [this.#running, this.#failure];
    const loading = (label, ...rest) => el("div", { class: "loading", "data-key": label }, el("span", { class: "spinner" }), label, rest);
    const seconds = running && Math.round((Date.now() - running.began) / 1000);
    const dismiss = () => {
      this.#failure = null;
      this.#draw();
    };
    const next = (label, onclick) => button(label, onclick, { "data-key": "next" });
    this.node.setAttribute("aria-busy", Boolean(running) || this.#sideTasks.size > 0);
    update(
      this.bars,
      running && loading(running.label, el("span", { class: "hint" }, seconds ? `${seconds} s` : ""), next("Stop", () => this.stop())),
      [...this.#sideTasks].map(({ label }) => loading(label)),
      failure && el("div", { class: "notice", role: "alert", "data-key": "failure" }, el("span", {}, failure.message), failure.mayRetry ? next("Try again", this.again) : next("Dismiss", dismiss)),
      this.#stale && el("div", { class: "note prompt", "data-key": "stale" }, el("span", {}, "This result is out of date."), next("Update", this.again)),
    );
  }

  #drawSteps() {
    const { past, future } = state[this.view];
    const step = (verb, steps) => button([verb, steps.at(-1)?.label].filter(Boolean).join(" "), () => this.#travel(verb), { "data-key": verb, "aria-disabled": !steps.length });
    update(this.steps, past.length + future.length > 0 ? [step("Undo", past), step("Redo", future)] : []);
  }

  #travel(verb) {
    const label = (verb === "Undo" ? undo : redo)(this.view);
    if (label) announce(`${verb}ne: ${label}.`);
  }
}
