// The card that shows a view's empty, loading, error or finished state.

import { announce, button, el } from "./dom.js";

export class Outcome {
  #running;

  /** `again` sends the form as it then is. */
  constructor(node, again) {
    this.node = node;
    this.again = again;
    this.content = el("div", { class: "content", tabindex: -1 }, [...node.children]);
    this.state = el("div", { class: "state" });
    node.replaceChildren(this.state, this.content);
  }

  /** Run `work(signal)`, which fills `content` and returns what to announce. It replaces any run in progress. */
  async run(label, work, mayRetry = true) {
    this.#running?.abort();
    const running = (this.#running = new AbortController());
    const hadFocus = this.node.contains(document.activeElement);
    const clock = el("span", { class: "hint" });
    const began = Date.now();
    const ticking = setInterval(() => (clock.textContent = `${Math.round((Date.now() - began) / 1000)} s`), 1000);
    const stop = button("Stop", () => running.abort());
    this.#show(true, el("div", { class: "loading" }, el("span", { class: "spinner" }), announce(label), clock, stop));
    if (hadFocus) stop.focus();

    let failure;
    try {
      announce(await work(running.signal));
    } catch (error) {
      if (!running.signal.aborted) failure = error;
    }
    clearInterval(ticking);
    if (running !== this.#running) return;
    const keepFocus = document.activeElement === stop;
    const again = button("Try again", this.again);
    this.#show(false, failure && el("div", { class: "notice", role: "alert" }, el("span", {}, failure.message), mayRetry && again));
    if (keepFocus) (failure && mayRetry ? again : this.content).focus();
  }

  stop() {
    this.#running?.abort();
  }

  #show(busy, state) {
    this.state.replaceChildren(...(state ? [state] : []));
    this.node.setAttribute("aria-busy", busy);
    if (state) this.state.scrollIntoView({ block: "nearest" }); // on a phone, it lies below the form
  }
}
