// Changing the page under the user's hands. Nodes are changed in place, so the focus, the scrolling and a click survive.

const HANDLERS = ["onclick", "onchange", "onkeydown"];
const PRESS_ENDS = ["pointerup", "pointercancel", "contextmenu", "blur"];

/** Make the node's children like these. A child is matched by its `data-key`, or else by its tag and its order. */
export function update(node, ...children) {
  const focused = document.activeElement;
  const around = [];
  for (let one = focused; node.contains(one); one = one.parentElement) around.push(one);
  updateChildren(node, children.flat().filter(Boolean));
  if (!around.length || document.activeElement === focused) return;
  // The focus goes to the control with the same key, or else to the nearest thing around it that can take the focus.
  const box = around.find((one) => one.isConnected && one.hasAttribute("tabindex")) ?? node;
  (box.querySelector(`[data-key="${CSS.escape(focused.dataset.key ?? "")}"]`) ?? box).focus({ preventScroll: true });
}

/** Have `update` fill the element with `build()`, and only when `data` has changed. A long text has many such parts. */
export function lazily(element, data, build) {
  return Object.assign(element, { signature: JSON.stringify(data), build });
}

function updateChildren(parent, children) {
  const kind = (node) => `${node.nodeName} ${node.dataset?.key ?? ""}`;
  const spare = Map.groupBy(parent.childNodes, kind);
  const wanted = children.map((child) => patched(spare.get(kind(child))?.shift() ?? child.cloneNode(), child));
  for (const node of [...spare.values()].flat()) node.remove();
  let next = parent.firstChild;
  for (const node of wanted) {
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}

function patched(node, fresh) {
  if (node instanceof Text) return node.data === fresh.data ? node : Object.assign(node, { data: fresh.data });
  if (fresh.build && node.signature === fresh.signature) return node;
  node.signature = fresh.signature;
  for (const name of node.getAttributeNames()) if (!fresh.hasAttribute(name)) node.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  for (const name of HANDLERS) if (node[name] !== fresh[name]) node[name] = fresh[name];
  if (fresh.build) fresh.append(...fresh.build().flat(Infinity).filter(Boolean));
  updateChildren(node, [...fresh.childNodes]);
  if (node instanceof HTMLInputElement) node.checked = fresh.hasAttribute("checked");
  return node;
}

let press = Promise.resolve();

/** Resolves once no control is held down. A reply that was drawn sooner could move it, and the click would miss. */
export function pressEnded() {
  return press;
}

addEventListener("pointerdown", ({ target }) => {
  if (!target.closest("button, .word, label:not(:has(select))")) return;
  const listening = new AbortController();
  press = new Promise((resolve) => {
    const end = () => {
      listening.abort();
      setTimeout(resolve); // after the click
    };
    for (const kind of PRESS_ENDS) addEventListener(kind, end, { signal: listening.signal });
  });
});
