// Opening a file by button or by dropping it, choosing what of it to review, and saving one.

import { button, el, flag } from "./dom.js";
import { columnName } from "./marked.js";
import { state } from "./store.js";
import { update } from "./update.js";

/** `take(files)` is called for those that are picked, or dropped anywhere on the page. Returns a function that asks for one. */
export function takeFiles(view, suffixes, take) {
  const picker = view.appendChild(el("input", { type: "file", accept: suffixes.join(","), hidden: "" }));
  picker.addEventListener("change", () => {
    if (picker.files.length) take([...picker.files]);
    picker.value = "";
  });
  for (const kind of ["dragover", "dragleave", "drop"]) {
    addEventListener(kind, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      view.querySelector("form").classList.toggle("dropping", kind === "dragover");
      if (kind !== "drop") return;
      location.hash = view.dataset.view;
      take([...event.dataTransfer.files]);
    });
  }
  return () => picker.click();
}

/** The file's bytes in Base64, and an `id` that only a file with the same name and bytes has. */
export async function read(file, limit) {
  if (file.size > limit) throw new Error(`${file.name} has ${file.size.toLocaleString()} bytes, and the limit is ${limit.toLocaleString()}. Split it.`);
  const data = await new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.split(",")[1] ?? "");
    reader.onerror = () => reject(new Error(`${file.name} cannot be read.`));
    reader.readAsDataURL(file);
  });
  let hash = 0x811c9dc5; // FNV-1a, since browsers withhold their own hashes from pages served over plain HTTP
  for (let at = 0; at < data.length; at++) hash = Math.imul(hash ^ data.charCodeAt(at), 0x01000193);
  return { id: `${file.name} ${file.size} ${hash}`, name: file.name, data };
}

/** The file as a request's field. */
export function upload({ id, name, columns, header, data = state.rewrite.uploads[id] }) {
  if (data === undefined) throw new Error(`${name} was too large to keep through a reload. Open it again, and your choices stay.`);
  return { name, data, columns, header };
}

/** An open file stands in for the typed text, which is kept. */
export function showFile(form, review, { choose, close, reread }) {
  const file = review?.file;
  const check = (label, checked, onchange, disabled) => el("label", { class: "check" }, el("input", { type: "checkbox", checked: flag(checked), disabled: flag(disabled), onchange }), label);
  const column = (_, index) => {
    const chosen = file.columns.includes(index);
    const onchange = ({ target }) => {
      const boxes = [...target.closest("fieldset").querySelectorAll("input")];
      reread("choosing columns", { ...file, columns: boxes.flatMap((box, index) => (box.checked ? index : [])) });
    };
    return check(columnName(review, index), chosen, onchange, chosen && file.columns.length === 1);
  };
  form.fields.text.hidden = Boolean(file);
  update(
    form.node.querySelector(".file"),
    file && el("strong", {}, file.name),
    button(file ? "Open another" : "Open a file", choose, { "data-key": "open" }),
    file ? button("Close", close, { "data-key": "open" }) : el("span", { class: "hint" }, "Markdown, Word, HTML, CSV or text"),
    file && file.header !== null && check("The first row is a header", file.header, () => reread("the header", { ...file, header: !file.header })),
    file && review.names.length > 1 && el("fieldset", { class: "columns" }, el("legend", {}, "Columns to rewrite"), review.names.map(column)),
  );
}

export function save(blob, name) {
  const link = el("a", { href: URL.createObjectURL(blob), download: name.replace(/(\.\w+)?$/, "-retoned$1") });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
