// The second view: continue an opening in a style.

import { spoken } from "./aims.js";
import { call, checkLength, inOwnTerms } from "./api.js";
import { button, copyButton, el, plural, redraw } from "./dom.js";
import { Form } from "./form.js";
import { meter } from "./meter.js";
import { Outcome } from "./outcome.js";
import { act, change, same, state, watch } from "./store.js";

const SAMPLES = 3;

export class ContinueView {
  #drawn = null;

  constructor(view, server) {
    this.limits = server.limits;
    view.querySelector("[name=tokens]").max = this.limits.tokens;
    this.form = new Form(view, server, () => this.run());
    this.outcome = new Outcome(view.querySelector(".outcome"), () => this.form.send(), "continue");
    const others = () => {
      change("continue", { seed: state.continue.seed + 1 });
      this.form.send();
    };
    this.list = el("ol", { class: "continuations" });
    this.outcome.content.append(el("div", { class: "heading" }, el("h2", {}, "Continuations"), button("Write others", others)), this.list);
    watch("continue", () => this.draw(state.continue.written));
  }

  /** The form, as a request's fields. */
  get asked() {
    const { text, tokens, whole, include } = this.form.fields;
    const words = include.value.split(",").map((word) => word.trim()).filter(Boolean);
    return { prompts: [text.value], ...this.form.aims.fields, tokens: tokens.valueAsNumber, full_sentence: whole.checked, include: words };
  }

  run() {
    this.outcome.run("Writing", async (signal) => {
      const { asked } = this;
      this.form.aims.check();
      checkLength(asked.prompts[0], this.limits.prompt_characters, "The opening");
      checkLength(asked.include.join(""), this.limits.list_entries, "The list of words to include");
      const { results } = await call("generate", { ...asked, samples: SAMPLES, seed: state.continue.seed }, signal);
      if (results[0].error) throw new Error(inOwnTerms(results[0].error));
      act("continue", "the continuations", { written: { asked, results } });
      return plural(results.length, "continuation");
    });
    this.outcome.reveal();
  }

  draw(written) {
    this.outcome.showing(Boolean(written), !same(written?.asked, this.asked));
    if (written !== this.#drawn) redraw(this.list, written?.results.map(continuation));
    this.#drawn = written;
  }
}

function continuation(result) {
  return el(
    "li",
    {},
    el("p", { class: "marked", dir: "auto" }, result.text, result.edits.map((edit) => el("ins", {}, edit.new))),
    result.status === "not_reached" && el("p", { class: "note" }, `Not reached: ${inOwnTerms(result.reason)}.`),
    el("div", { class: "actions" }, meter(spoken(result.target), result.probability_after, "after"), copyButton(() => result.output)),
  );
}
