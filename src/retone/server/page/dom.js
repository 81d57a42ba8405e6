// Building the page. A string always becomes a text node, so nothing that a user types can become markup.

export function el(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

export function svg(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node[name] = value;
    else if (value !== undefined) node.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child) node.append(child);
  return node;
}

export function button(label, onclick, attributes = {}) {
  return el("button", { type: "button", onclick, ...attributes }, label);
}

/** `text()` gives what to copy. The button says for a moment whether that worked. */
export function copyButton(text, label = "Copy") {
  async function copy({ currentTarget: node }) {
    const said = announce((await toClipboard(text())) ? "Copied" : "Could not copy");
    node.textContent = said;
    setTimeout(() => node.textContent === said && (node.textContent = label), 2000);
    node.focus();
  }
  return button(label, copy, { "data-key": "copy" });
}

/** An attribute that is either there or not, such as `checked`. */
export function flag(on) {
  return on ? "" : undefined;
}

async function toClipboard(text) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    // Browsers withhold the clipboard API from pages served over plain HTTP by another machine.
    const holder = document.body.appendChild(el("textarea", { class: "unseen" }, text));
    holder.select();
    const copied = document.execCommand("copy");
    holder.remove();
    return copied;
  }
}

/** Say `message` to screen readers. */
export function announce(message) {
  document.getElementById("announcer").textContent = message;
  return message;
}

/** Replace a node's children. To keep the focus and the nodes that are unchanged, use `update`. */
export function redraw(node, ...children) {
  node.replaceChildren(...children.flat().filter(Boolean));
}

export function percent(share) {
  if (share > 0.995 && share < 1) return ">99%";
  return share > 0 && share < 0.005 ? "<1%" : `${Math.round(100 * share)}%`;
}

export function plural(count, noun) {
  return `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;
}
