// The third view: two samplers at work on one sentence, step by step.

import { call } from "./api.js";
import { chainPanel } from "./chain.js";
import { button, el, redraw } from "./dom.js";
import { setUpForm, spoken } from "./form.js";
import { Outcome } from "./outcome.js";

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

  constructor(view, { styles, limits }) {
    view.querySelector("[name=steps]").max = limits.trace_steps;
    this.form = setUpForm(view, styles, (asked) => this.run(asked));
    this.form.elements.text.maxLength = limits.trace_characters;
    this.outcome = new Outcome(view.querySelector(".outcome"));
  }

  run(asked) {
    const steps = this.form.elements.steps.valueAsNumber;
    this.outcome.run("Running both samplers", async (signal) => {
      const runs = await Promise.all(SAMPLERS.map(({ name }) => call("trace", { ...asked, steps, sampler: name }, signal)));
      const idle = runs.find(({ trace }) => !trace.length)?.result;
      if (idle?.error) throw new Error(idle.error);
      clearInterval(this.#playing);
      if (idle) {
        const why = idle.status === "already" ? `already reads as ${spoken(idle.target)}` : "has no word that can be edited";
        const message = `This sentence ${why}, so the samplers have nothing to do.`;
        redraw(this.outcome.content, el("div", { class: "empty" }, el("p", {}, message)));
        return message;
      }
      const panels = runs.map((run, index) => chainPanel(SAMPLERS[index], run));
      redraw(this.outcome.content, this.player(panels, steps), el("div", { class: "chains" }, panels.map(({ node }) => node)));
      return `Both samplers took ${steps} steps.`;
    });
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
