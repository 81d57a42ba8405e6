// The second view: continue an opening in a style.

import { call } from "./api.js";
import { button, copyButton, el, plural, redraw } from "./dom.js";
import { setUpForm, spoken } from "./form.js";
import { meter } from "./meter.js";
import { Outcome } from "./outcome.js";

const SAMPLES = 3;

export class ContinueView {
  constructor(view, { styles, limits }) {
    view.querySelector("[name=tokens]").max = limits.tokens;
    this.form = setUpForm(view, styles, (asked) => this.run(this.body(asked)));
    this.form.elements.text.maxLength = limits.prompt_characters;
    this.outcome = new Outcome(view.querySelector(".outcome"));
  }

  body({ text, ...aim }) {
    const { tokens, whole, include } = this.form.elements;
    return {
      prompts: [text],
      ...aim,
      samples: SAMPLES,
      seed: 0,
      tokens: tokens.valueAsNumber,
      full_sentence: whole.checked,
      include: include.value.split(",").map((word) => word.trim()).filter(Boolean),
    };
  }

  run(body) {
    this.outcome.run("Writing", async (signal) => {
      const { results } = await call("generate", body, signal);
      if (results[0].error) throw new Error(results[0].error);
      const others = button("Write others", () => this.run({ ...body, seed: body.seed + 1 }));
      redraw(
        this.outcome.content,
        el("div", { class: "heading" }, el("h2", {}, "Continuations"), others),
        el("ol", { class: "continuations" }, results.map(continuation)),
      );
      return plural(results.length, "continuation");
    });
  }
}

function continuation(result) {
  return el(
    "li",
    {},
    el("p", { class: "marked", dir: "auto" }, result.text, result.edits.map((edit) => el("ins", {}, edit.new))),
    el(
      "div",
      { class: "actions" },
      meter(spoken(result.target), result.probability_after, "after"),
      result.status === "not_reached" && el("span", { class: "badge missed", title: result.reason }, "Not reached"),
      copyButton(result.output),
    ),
  );
}
