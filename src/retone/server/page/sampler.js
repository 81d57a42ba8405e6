// The third view: how a rewrite came about, or the paper's two samplers at work, step by step.

import { spoken } from "./aims.js";
import { call, checkLength, inOwnTerms } from "./api.js";
import { chainPanel } from "./chain.js";
import { button, el, redraw } from "./dom.js";
import { decisions } from "./decisions.js";
import { Form } from "./form.js";
import { Outcome } from "./outcome.js";
import { act, same, state, watch } from "./store.js";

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
  #drawn = null;

  constructor(view, server) {
    this.limits = server.limits;
    view.querySelector("[name=steps]").max = this.limits.trace_steps;
    this.form = new Form(view, server, () => this.run());
    this.outcome = new Outcome(view.querySelector(".outcome"), () => this.form.send(), "sampler");
    watch("sampler", () => {
      const { traced } = state.sampler;
      view.querySelector(".paper").hidden = this.form.aims.chosen.tone; // the samplers need a classifier's gradient
      view.querySelector(".length").hidden = !showsSamplers(this.form);
      this.outcome.showing(Boolean(traced), !same(traced?.asked, this.asked));
      if (traced && traced !== this.#drawn) this.draw(traced);
      this.#drawn = traced;
    });
  }

  /** The form, as a request's fields. It has `steps` only for the paper's samplers. */
  get asked() {
    const { text, steps } = this.form.fields;
    return { text: text.value, ...this.form.aims.fields, steps: showsSamplers(this.form) ? steps.valueAsNumber : undefined };
  }

  run() {
    this.outcome.run("Running", async (signal) => {
      const { asked } = this;
      this.form.aims.check();
      checkLength(asked.text, this.limits.trace_characters, "The text");
      const names = asked.steps ? SAMPLERS.map(({ name }) => name) : ["served"];
      const runs = await Promise.all(names.map((sampler) => call("trace", { ...asked, sampler }, signal)));
      for (const { result } of runs) if (result.error) throw new Error(inOwnTerms(result.error));
      act("sampler", "the run", { traced: { asked, runs } });
      return "Done.";
    });
    this.outcome.reveal();
  }

  draw({ runs, asked: { steps } }) {
    clearInterval(this.#playing);
    const idle = runs.find(({ trace }) => !trace.length)?.result;
    if (idle) {
      const why = idle.status === "already" ? `already reads as ${spoken(idle.target)}` : "has nothing that can be changed toward that style";
      return redraw(this.outcome.content, el("div", { class: "empty" }, el("p", {}, `This text ${why}.`)));
    }
    if (!steps) return redraw(this.outcome.content, decisions(runs[0]));
    const chains = runs.flatMap(({ result, trace }, index) =>
      [...Map.groupBy(trace, (step) => step.sentence)].map(([sentence, own]) => ({ sentence, ...chainPanel(SAMPLERS[index], result, own) })),
    );
    const about =
      "These run with the papers' own experts, so their results are not Rewrite's. The two samplers give the experts different weights, so an energy of one cannot be compared with an energy of the other. Each sentence has a chain of its own, and one that the target does not need is left alone.";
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
  return !form.aims.chosen.tone && form.fields.show.value === "paper";
}
