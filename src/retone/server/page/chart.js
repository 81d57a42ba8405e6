// A small line chart against the step, with a cursor.

import { el, svg } from "./dom.js";

const [WIDTH, HEIGHT] = [100, 100]; // stretched to fit, so the labels are HTML and keep their size

/** `lines` are lists of values, one for each step. Returns the chart and a function that moves its cursor. */
export function chart(title, lines, { range = extent(lines.flat()), format = brief, tall = false } = {}) {
  const [low, high] = range;
  const x = (step) => (WIDTH * step) / Math.max(lines[0].length - 1, 1);
  const y = (value) => HEIGHT * (1 - (value - low) / (high - low));
  const paths = lines.map((values, index) => {
    const points = values.flatMap((value, step) => (Number.isFinite(value) ? [`${x(step)},${y(value)}`] : []));
    return svg("polyline", { class: pen(index), points: points.join(" ") });
  });
  const cursor = svg("line", { class: "cursor", y1: 0, y2: HEIGHT });
  const frame = { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, preserveAspectRatio: "none", role: "img", "aria-label": title };
  const reading = el("strong");
  const node = el(
    "figure",
    { class: tall ? "chart tall" : "chart" },
    el("figcaption", {}, title, reading),
    el("div", { class: "scale" }, el("span", {}, format(high)), el("span", {}, format(low))),
    svg("svg", frame, cursor, paths),
  );

  function show(step) {
    cursor.setAttribute("transform", `translate(${x(step)})`);
    if (lines.length === 1) reading.textContent = Number.isFinite(lines[0][step]) ? format(lines[0][step]) : "–";
  }

  return { node, show };
}

/** A sample of a line's colour and dashes, for a legend. */
export function swatch(index) {
  return svg("svg", { class: "swatch", viewBox: "0 0 24 8", "aria-hidden": true }, svg("path", { class: pen(index), d: "M0 4h24" }));
}

function pen(index) {
  return `pen pen-${index % 4}`;
}

function extent(values) {
  const finite = values.filter(Number.isFinite);
  const [low, high] = [Math.min(...finite), Math.max(...finite)];
  return low === high ? [low - 1, high + 1] : [low, high];
}

export function brief(value) {
  return Number(value.toPrecision(Math.abs(value) < 1000 ? 3 : 4)).toString().replace("-", "−");
}
