// Opening a file by button or by dropping it, and saving one.

import { button, el, redraw } from "./dom.js";

/** `take(read)` is called for each file given, where `read(limit)` gives it. Returns a function that asks for one. */
export function takeFiles(view, suffixes, take) {
  const picker = view.appendChild(el("input", { type: "file", accept: suffixes.join(","), hidden: "" }));
  const taken = (file) => file && take((limit) => read(file, limit));
  picker.addEventListener("change", () => {
    taken(picker.files[0]);
    picker.value = "";
  });
  for (const kind of ["dragover", "dragleave", "drop"]) {
    view.addEventListener(kind, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      view.querySelector("form").classList.toggle("dropping", kind === "dragover");
      if (kind === "drop") taken(event.dataTransfer.files[0]);
    });
  }
  return () => picker.click();
}

function read(file, limit) {
  return new Promise((resolve, reject) => {
    if (file.size > limit) throw new Error(`${file.name} is over the limit of ${Math.round(limit / 1e6)} MB.`);
    const reader = new FileReader();
    reader.onload = () => resolve({ name: file.name, size: file.size, data: reader.result.split(",")[1] ?? "" });
    reader.onerror = () => reject(new Error(`${file.name} cannot be read.`));
    reader.readAsDataURL(file);
  });
}

/** The file as a request's field. */
export function upload({ name, data, column }) {
  if (data === null) throw new Error(`${name} was too large to keep through a reload. Open it again, and your choices stay.`);
  return { name, data, column };
}

/** An open file stands in for the typed text, which is kept. */
export function showFile(form, file, review, choose, set) {
  form.fields.text.hidden = Boolean(file);
  const columns = (review?.columns ?? []).map((name) => el("option", { selected: name === review.column ? "" : undefined, value: name }, name));
  const onchange = ({ target }) => set({ ...file, column: target.value });
  redraw(
    form.node.querySelector(".file"),
    file && el("strong", {}, file.name),
    button(file ? "Open another" : "Open a file", choose, { "data-key": "open" }),
    file ? button("Close", () => set(null), { "data-key": "open" }) : el("span", { class: "hint" }, "Markdown, Word, HTML or CSV"),
    file && columns.length > 1 && el("label", { class: "field" }, "Column", el("select", { onchange, "data-key": "column" }, columns)),
  );
}

export function save(blob, name) {
  const link = el("a", { href: URL.createObjectURL(blob), download: name.replace(/(\.\w+)?$/, "-retoned$1") });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
