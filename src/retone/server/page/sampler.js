// The third view: how a rewrite came about, or the paper's two samplers at work, step by step.

import { call, checkLength, inOwnTerms } from "./api.js";
import { chainPanel } from "./chain.js";
import { button, el, redraw } from "./dom.js";
import { decisions } from "./decisions.js";
import { Form, spoken } from "./form.js";
import { Outcome } from "./outcome.js";
import { change, state, watch } from "./store.js";

const MILLISECONDS_A_STEP = 250;
const SAMPLERS = [
  {
    name: "paper",
    about: "Discrete Langevin. The energy's gradient points to the word pieces to change, up to four in a step.",
    hasStepSize: true,
  },
  {
    name: "mix-and-match",
    about: "Masks each word piece in turn, and lets the language model propose another, blind to the style.",
    hasStepSize: false,
  },
];

export class SamplerView {
  #playing;

  constructor(view, server) {
    this.limits = server.limits;
    view.querySelector("[name=steps]").max = this.limits.trace_steps;
    const offer = (form) => {
      view.querySelector(".paper").hidden = form.aim.tone; // the samplers need a classifier's gradient
      view.querySelector(".steps").hidden = !showsSamplers(form);
    };
    this.form = new Form(view, server, () => this.run(), offer);
    this.outcome = new Outcome(view.querySelector(".outcome"), () => this.form.send());
    watch("sampler", () => state.sampler.traced && this.draw(state.sampler.traced));
  }

  run() {
    this.outcome.run("Running", async (signal) => {
      const [text, steps, sampled] = [this.form.fields.text.value, this.form.fields.steps.valueAsNumber, showsSamplers(this.form)];
      checkLength(text, this.limits.trace_characters, "The text");
      const names = sampled ? SAMPLERS.map(({ name }) => name) : ["served"];
      const runs = await Promise.all(names.map((sampler) => call("trace", { text, ...this.form.asked(), steps, sampler }, signal)));
      for (const { result } of runs) if (result.error) throw new Error(inOwnTerms(result.error));
      change("sampler", { traced: { runs, steps, sampled } });
      return "Done.";
    });
  }

  draw({ runs, steps, sampled }) {
    clearInterval(this.#playing);
    const idle = runs.find(({ trace }) => !trace.length)?.result;
    if (idle) {
      const why = idle.status === "already" ? `already reads as ${spoken(idle.target)}` : "has nothing that can be changed toward that style";
      return redraw(this.outcome.content, el("div", { class: "empty" }, el("p", {}, `This text ${why}.`)));
    }
    if (!sampled) return redraw(this.outcome.content, decisions(runs[0]));
    const chains = runs.flatMap(({ result, trace }, index) =>
      [...Map.groupBy(trace, (step) => step.sentence)].map(([sentence, own]) => ({ sentence, ...chainPanel(SAMPLERS[index], result, own) })),
    );
    const about =
      "These run with the paper's own experts and weights, so their results are not Rewrite's. Each sentence has a chain of its own, and one that the target does not need is left alone.";
    const inOrder = chains.toSorted((one, other) => one.sentence - other.sentence).map(({ node }) => node);
    redraw(this.outcome.content, this.player(chains, steps), el("p", { class: "hint" }, about), el("div", { class: "chains" }, inOrder));
  }

  player(panels, last) {
    const slider = el("input", { type: "range", min: 0, max: last, value: last, "aria-label": "Step" });
    const reading = el("span", { class: "reading" });

    const show = (step) => {
      slider.value = step;
      reading.textContent = `Step ${step} of ${last}`;
      for (const panel of panels) panel.show(step);
    };
    const stop = () => {
      clearInterval(this.#playing);
      toggle.textContent = "Play";
    };
    const play = () => {
      if (slider.valueAsNumber === last) show(0);
      toggle.textContent = "Pause";
      this.#playing = setInterval(() => (slider.valueAsNumber < last ? show(slider.valueAsNumber + 1) : stop()), MILLISECONDS_A_STEP);
    };
    const toggle = button("Play", () => (toggle.textContent === "Play" ? play() : stop()), { class: "accent" });
    slider.addEventListener("input", () => {
      stop();
      show(slider.valueAsNumber);
    });
    show(last);
    return el("div", { class: "player" }, toggle, slider, reading);
  }
}

function showsSamplers(form) {
  return !form.aim.tone && form.fields.show.value === "paper";
}
