// A probability as a labelled bar.

import { el, percent } from "./dom.js";

/** `probability` is undefined while it is not known. */
export function meter(label, probability, kind) {
  const fill = el("span");
  fill.style.width = `${100 * (probability ?? 0)}%`;
  return el(
    "div",
    { class: `meter ${kind}` },
    el("span", {}, label),
    el("span", { class: "bar", "aria-hidden": true }, fill),
    el("strong", {}, probability === undefined ? "…" : percent(probability)),
  );
}
