// The second view: continue an opening in a style.

import { call, checkLength, inOwnTerms } from "./api.js";
import { button, copyButton, el, plural, redraw } from "./dom.js";
import { Form, spoken } from "./form.js";
import { meter } from "./meter.js";
import { Outcome } from "./outcome.js";
import { change, state, watch } from "./store.js";

const SAMPLES = 3;

export class ContinueView {
  constructor(view, server) {
    this.limits = server.limits;
    view.querySelector("[name=tokens]").max = this.limits.tokens;
    this.form = new Form(view, server, () => this.run());
    this.outcome = new Outcome(view.querySelector(".outcome"), () => this.form.send());
    watch("continue", () => state.continue.results && this.draw(state.continue.results));
  }

  run() {
    this.outcome.run("Writing", async (signal) => {
      const { text, tokens, whole, include } = this.form.fields;
      const words = include.value.split(",").map((word) => word.trim()).filter(Boolean);
      checkLength(text.value, this.limits.prompt_characters, "The opening");
      checkLength(words.join(""), this.limits.list_entries, "The list of words to include");
      const asked = { samples: SAMPLES, seed: state.continue.seed, tokens: tokens.valueAsNumber, full_sentence: whole.checked, include: words };
      const { results } = await call("generate", { prompts: [text.value], ...this.form.asked(), ...asked }, signal);
      if (results[0].error) throw new Error(inOwnTerms(results[0].error));
      change("continue", { results });
      return plural(results.length, "continuation");
    });
  }

  draw(results) {
    const others = () => {
      change("continue", { seed: state.continue.seed + 1 });
      this.form.send();
    };
    redraw(
      this.outcome.content,
      el("div", { class: "heading" }, el("h2", {}, "Continuations"), button("Write others", others, { "data-key": "others" })),
      el("ol", { class: "continuations" }, results.map(continuation)),
    );
  }
}

function continuation(result) {
  return el(
    "li",
    {},
    el("p", { class: "marked", dir: "auto" }, result.text, result.edits.map((edit) => el("ins", {}, edit.new))),
    result.status === "not_reached" && el("p", { class: "note" }, `Not reached: ${inOwnTerms(result.reason)}.`),
    el("div", { class: "actions" }, meter(spoken(result.target), result.probability_after, "after"), copyButton(result.output)),
  );
}
