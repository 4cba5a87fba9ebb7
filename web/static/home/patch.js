// Makes an element like a newer copy of itself in place, so that focus, typing, ticks and
// selected text stay. Children with an id are matched by it, and the others in order.

export function patch(element, fresh) {
  if (element.nodeType !== Node.ELEMENT_NODE) {
    if (element.data !== fresh.data) element.data = fresh.data;
    return;
  }
  const isOpenList = element.matches("select:focus"); // Changing its options would close it.
  if (isOpenList || "own" in element.dataset) return;
  for (const { name } of [...element.attributes]) {
    if (!fresh.hasAttribute(name) && name !== "aria-busy") element.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (element.getAttribute(name) !== value) element.setAttribute(name, value);
  }
  if (element.options) replaceOptions(element, fresh);
  else patchChildren(element, fresh);
}

function replaceOptions(select, fresh) {
  if (select.innerHTML !== fresh.innerHTML) select.replaceChildren(...fresh.options);
}

function patchChildren(parent, fresh) {
  const candidates = new Map();
  for (const node of parent.childNodes) {
    candidates.set(keyOf(node), [...(candidates.get(keyOf(node)) ?? []), node]);
  }
  const pairs = [...fresh.childNodes].map((node) => [candidates.get(keyOf(node))?.shift(), node]);
  for (const node of [...candidates.values()].flat()) node.remove();
  let next = parent.firstChild;
  for (const [old, node] of pairs) {
    if (old) patch(old, node);
    // Moving an element would blur it, so the white space before it makes way.
    while (old?.nodeType === Node.ELEMENT_NODE && next?.nodeType === Node.TEXT_NODE) {
      const text = next;
      next = next.nextSibling;
      text.remove();
    }
    if (old && old === next) next = next.nextSibling;
    else parent.insertBefore(old ?? node, next);
  }
}

// A form's `id` property may be one of its fields.
const keyOf = (node) => `${node.nodeName}#${node.getAttribute?.("id") ?? ""}`;
